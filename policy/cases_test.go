package policy

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/control/controltest"
	"github.com/sluice/sluice/redact"
)

// A sample is a record and what must become of it.
type sample struct {
	Name string

	// Either a topic entry of its own, with one open direction,
	Topic json.RawMessage
	Env   map[string]string
	// or a direction of a topic in a given policy.
	Alias, Direction string

	Value             *sampleBytes
	Key               *string
	Headers           map[string]string
	Partition, Broker int32
	Subject           control.Subject

	Want        string // pass, blank, drop, reject, error, closed or load-error
	WantValue   *sampleBytes
	WantKey     *string
	WantHeaders map[string]string
	WantDelay   string
	Mention     string // in the load error
	Secret      string // in no output, reason, error or event
}

type sampleBytes struct{ Text, Hex string }

func (b *sampleBytes) bytes(t *testing.T) []byte {
	if b == nil {
		return nil
	}
	decoded, err := hex.AppendDecode(append([]byte{}, b.Text...), []byte(b.Hex))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func readSamples(t testing.TB, path string) (samples []sample) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(readFile(t, path)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&samples); err != nil || len(samples) == 0 {
		t.Fatalf("%d samples in %s: %v", len(samples), path, err)
	}
	return samples
}

func (s sample) policy() []byte { return fmt.Appendf(nil, `{"version": 1, "topics": [%s]}`, s.Topic) }

func (s sample) record(t *testing.T) control.Record {
	rec := control.Record{Context: t.Context(), Topic: "t", Partition: s.Partition, Broker: s.Broker, Value: s.Value.bytes(t)}
	if s.Key != nil {
		rec.Key = []byte(*s.Key)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		rec.Headers = append(rec.Headers, control.Header{Key: name, Value: []byte(s.Headers[name])})
	}
	return rec
}

type eventText struct{ strings.Builder }

func (e *eventText) Observe(event control.Event) { fmt.Fprintf(e, "%+v\n", event) }

func (s sample) check(t *testing.T, c control.Control) {
	t.Helper()
	if (c == nil) != (s.Want == "closed") {
		t.Fatalf("the control is %v, want %s", c, s.Want)
	} else if c == nil {
		return
	}
	var said eventText
	rec := s.record(t)
	rec.Observer = &said
	d, err := c.Apply(&rec, s.Subject)

	headers := map[string]string{}
	for _, h := range rec.Headers {
		headers[h.Key] = string(h.Value)
	}
	got := d.Verdict.String()
	if err != nil {
		got = "error"
	} else if d.Verdict == control.Pass && headers[redact.Header] != "" && rec.Value != nil && len(rec.Value) == 0 {
		got = "blank"
	}
	if got != s.Want {
		t.Fatalf("got %s with %q, %v, %v; want %s", got, rec.Value, d.Reason, err, s.Want)
	}
	if want := cmp.Or(s.WantDelay, "0s"); d.Delay.String() != want {
		t.Errorf("delay %v, want %s", d.Delay, want)
	}

	if got == "pass" {
		if want := s.WantValue.bytes(t); !bytes.Equal(rec.Value, want) || (rec.Value == nil) != (want == nil) {
			t.Errorf("value %q, want %q", rec.Value, want)
		}
		if want := cmp.Or(s.WantKey, s.Key); (want == nil) != (rec.Key == nil) || (want != nil && *want != string(rec.Key)) {
			t.Errorf("wrong key %q", rec.Key)
		}
		want := s.WantHeaders
		if want == nil {
			want = s.Headers
		}
		if !maps.Equal(headers, want) {
			t.Errorf("headers %v, want %v", headers, want)
		}
	}
	fmt.Fprintln(&said, d.Reason, err)
	if d.Verdict == control.Pass {
		fmt.Fprintln(&said, string(rec.Key), string(rec.Value), headers)
	}
	if s.Secret != "" && strings.Contains(said.String(), s.Secret) {
		t.Errorf("the secret is in %s", &said)
	}
}

func TestCases(t *testing.T) {
	for _, s := range readSamples(t, "testdata/cases.json") {
		t.Run(s.Name, func(t *testing.T) {
			for name, value := range s.Env {
				t.Setenv(name, value)
			}
			p, err := Parse(s.policy(), "")
			if s.Want == "load-error" {
				if _, typed := errors.AsType[*Error](err); !typed || !strings.Contains(err.Error(), s.Mention) {
					t.Fatalf("got %v, want a fault that mentions %s", err, s.Mention)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			topic := p.Topics()[0]
			c := cmp.Or(topic.Produce, topic.Consume)
			s.check(t, c)
			if err := controltest.Check(c, controltest.Case{Record: s.record(t), Subject: s.Subject, Secret: s.Secret}); err != nil {
				t.Error(err)
			}
		})
	}
}
