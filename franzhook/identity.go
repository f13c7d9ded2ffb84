package franzhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/sluice/sluice/control"
)

var (
	errSecondUser = &control.Reason{
		Control: "identity", Cause: control.ErrNoIdentity,
		Detail: "the client has authenticated as two different users; make a new client, or set Config.Subject",
	}
	// The callback's own error could quote a secret.
	errNoCredentials = &control.Reason{
		Control: "identity", Cause: control.ErrNoIdentity,
		Detail: "the SASL mechanism gave no credentials",
	}
)

// identity is who the client is. It learns that from the first message of each
// SASL exchange, of which it keeps only the user and the claims.
type identity struct {
	stated control.Subject
	ask    sasl.Mechanism // the first whose messages can be read
	host   string

	mu    sync.Mutex
	known atomic.Pointer[knowledge] // nil until a message has been seen
}

type knowledge struct {
	subject control.Subject
	err     error
}

// newIdentity also returns the application's mechanisms, watched.
func newIdentity(stated control.Subject, given options) (*identity, []sasl.Mechanism) {
	id := &identity{stated: stated, host: value[[]string](given, kgo.SeedBrokers)[0]}
	if clientID := value[string](given, kgo.ClientID); clientID != "kgo" { // kgo's default
		id.stated.ClientID = cmp.Or(stated.ClientID, clientID)
	}
	if stated.Claims != nil {
		id.stated.Claims = make(map[string][]string, len(stated.Claims))
		for name, values := range stated.Claims {
			id.stated.Claims[name] = slices.Clone(values)
		}
	}
	var watched []sasl.Mechanism
	for _, m := range value[[]sasl.Mechanism](given, kgo.SASL) {
		watched = append(watched, watchedMechanism{m, id})
		if id.ask == nil && readerFor(m.Name()) != nil {
			id.ask = watched[len(watched)-1]
		}
	}
	if id.ask == nil || stated.UserID != "" {
		id.known.Store(&knowledge{subject: id.stated})
		return id, nil
	}
	return id, watched
}

// subjectFor is subject, except that an audit, which stops nothing, goes on
// with the user unknown.
func (id *identity) subjectFor(ctx context.Context, v *view) (control.Subject, error) {
	sub, err := id.subject(ctx)
	if err != nil && v.audits {
		return id.stated, nil
	}
	return sub, err
}

// subject returns who the client is, or why that cannot be said.
func (id *identity) subject(ctx context.Context) (control.Subject, error) {
	// A producer's first record comes before its first connection.
	if id.known.Load() == nil {
		if _, _, err := id.ask.Authenticate(ctx, id.host); err != nil {
			return control.Subject{}, errNoCredentials
		}
	}
	k := id.known.Load()
	return k.subject, k.err
}

func (id *identity) learn(user string, claims map[string][]string) {
	id.mu.Lock()
	defer id.mu.Unlock()
	// Connections of both users now carry records, so neither can be assumed.
	if old := id.known.Load(); old != nil && (old.err != nil || old.subject.UserID != user) {
		id.known.Store(&knowledge{err: errSecondUser})
		return
	}
	sub := id.stated
	if sub.UserID = user; sub.Claims == nil {
		sub.Claims = claims
	}
	id.known.Store(&knowledge{subject: sub})
}

type watchedMechanism struct {
	sasl.Mechanism
	id *identity
}

func (w watchedMechanism) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	session, first, err := w.Mechanism.Authenticate(ctx, host)
	if err != nil {
		return nil, nil, err
	}
	if read := readerFor(w.Name()); read != nil {
		w.id.learn(read(first))
	} else {
		w.id.learn("", nil)
	}
	return session, first, nil
}

// readerFor returns what reads a mechanism's first message, or nil.
func readerFor(mechanism string) func(first []byte) (user string, claims map[string][]string) {
	switch {
	case mechanism == "PLAIN":
		return readPlain
	case strings.HasPrefix(mechanism, "SCRAM-"):
		return readSCRAM
	case mechanism == "OAUTHBEARER":
		return readOAuth
	default:
		return nil
	}
}

// readPlain reads RFC 4616's "authzid NUL authcid NUL password".
func readPlain(first []byte) (string, map[string][]string) {
	if parts := bytes.Split(first, []byte{0}); len(parts) == 3 {
		return string(parts[1]), nil
	}
	return "", nil
}

var saslName = strings.NewReplacer("=2C", ",", "=3D", "=")

// readSCRAM reads RFC 5802's "n,[a=authzid],n=user,r=nonce[,extensions]". With
// a delegation token the name is the token's id, which is not a user.
func readSCRAM(first []byte) (string, map[string][]string) {
	parts := strings.Split(string(first), ",")
	if len(parts) < 4 || !strings.HasPrefix(parts[2], "n=") || slices.Contains(parts[4:], "tokenauth=true") {
		return "", nil
	}
	return saslName.Replace(parts[2][len("n="):]), nil
}

// readOAuth reads RFC 7628's "n,[a=authzid],^Aauth=Bearer token^A...". The
// broker checks the token, so its signature is not checked here.
func readOAuth(first []byte) (string, map[string][]string) {
	_, token, _ := bytes.Cut(first, []byte("\x01auth=Bearer "))
	token, _, _ = bytes.Cut(token, []byte{1})
	parts := bytes.Split(token, []byte("."))
	if len(parts) != 3 {
		return "", nil // opaque, or encrypted
	}
	payload, err := base64.RawURLEncoding.AppendDecode(nil, bytes.TrimRight(parts[1], "="))
	if err != nil {
		return "", nil
	}
	var members map[string]any
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	if decoder.Decode(&members) != nil {
		return "", nil
	}
	claims := make(map[string][]string, len(members))
	for name, member := range members {
		values, isList := member.([]any)
		if !isList {
			values = []any{member}
		}
		for _, v := range values {
			switch v := v.(type) {
			case string:
				claims[name] = append(claims[name], v)
			case json.Number:
				claims[name] = append(claims[name], v.String())
			case bool:
				claims[name] = append(claims[name], strconv.FormatBool(v))
			}
		}
	}
	user, _ := members["sub"].(string)
	return user, claims
}
