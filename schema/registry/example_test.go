package registry_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/redact"
	"github.com/sluice/sluice/schema"
	"github.com/sluice/sluice/schema/registry"
)

// A field that only the latest version tags, and renames, is redacted in older records too.
func Example() {
	embedded := srfake.New()
	defer embedded.Close()
	embedded.SeedSchema("users-value", 1, 1, sr.Schema{Schema: `{"type": "record", "name": "User", "fields": [
		{"name": "ssn", "type": "string"}]}`})
	embedded.SeedSchema("users-value", 2, 2, sr.Schema{Schema: `{"type": "record", "name": "User", "fields": [
		{"name": "taxId", "aliases": ["ssn"], "type": "string", "confluent:tags": ["PII"]}]}`})

	users, err := registry.Load(context.Background(), registry.Config{URL: embedded.URL(), Subject: "users-value"})
	if err != nil {
		log.Panic(err)
	}
	hide, err := redact.New(redact.Config{
		Payload: schema.Payload{Format: schema.AvroBinary, Framing: schema.Confluent, Schema: users},
		Rules:   []redact.Rule{{Tag: "PII", Action: redact.Replace("***")}},
	})
	if err != nil {
		log.Panic(err)
	}

	rec := control.Record{Value: []byte("\x00\x00\x00\x00\x01\x16900-18-6252")} // written with version 1
	d, err := hide.Apply(&rec, control.Subject{})
	fmt.Printf("%v %v %q\n", d.Verdict, err, rec.Value)
	// Output: pass <nil> "\x00\x00\x00\x00\x01\x06***"
}
