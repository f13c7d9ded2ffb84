package policy

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

const pinSchema = `{"type":"record","name":"Pin","fields":[{"name":"pin","type":"string"}]}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t testing.TB, path string, text []byte) {
	t.Helper()
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

// frozenFiles copies the frozen policy's folder, and adds a certificate that
// serves the loopback address as its own authority.
func frozenFiles(t testing.TB) (dir string, pair tls.Certificate) {
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	writeFile(t, filepath.Join(dir, "cert.pem"), certPEM)
	writeFile(t, filepath.Join(dir, "key.pem"), keyPEM)
	return dir, must(tls.X509KeyPair(certPEM, keyPEM))
}

// strictRegistry wants that certificate, and a password or a token.
func strictRegistry(t *testing.T, pair tls.Certificate) (url string) {
	fake := srfake.NewRegistry()
	fake.SeedSchema("pins-value", 1, 7, sr.Schema{Schema: pinSchema})
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		refused := user+":"+password != "app:open sesame" && r.Header.Get("Authorization") != "Bearer a-token"
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	server := httptest.NewUnstartedServer(fake.Handler())
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AddCert(pair.Leaf)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestVersion1KeepsItsMeaning(t *testing.T) {
	t.Setenv("SLUICE_V1_KEY", strings.Repeat("k", 32))
	t.Setenv("SLUICE_V1_PASSWORD", "open sesame")
	t.Setenv("SLUICE_V1_TOKEN", "a-token")
	dir, pair := frozenFiles(t)
	path := filepath.Join(dir, "policy.yaml")
	writeFile(t, path, bytes.ReplaceAll(readFile(t, path), []byte("REGISTRY_URL"), []byte(strictRegistry(t, pair))))
	p, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}

	for _, s := range readSamples(t, "testdata/v1/outcomes.json") {
		t.Run(s.Name, func(t *testing.T) {
			topic := must(p.Topic(s.Alias))
			c := topic.Consume
			if s.Direction == "produce" {
				c = topic.Produce
			}
			if topic.Name == "metered" { // every bubble starts at the same instant
				synctest.Test(t, func(t *testing.T) { s.check(t, c) })
			} else {
				s.check(t, c)
			}
		})
	}
}
