// Custom shows a control of your own, which keeps stale records from a consumer,
// in one chain with a built-in control. Its test checks it with controltest.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/redact"
)

// errStale becomes a metric label, so it is a constant.
const errStale control.Cause = "stale"

// maxAge drops records that are older than it.
type maxAge time.Duration

func (maxAge) Name() string { return "maxAge" }

func (m maxAge) Apply(rec *control.Record, _ control.Subject) (control.Decision, error) {
	// A tombstone passes at any age, or a consumer's table would miss the delete.
	if rec.Value != nil && time.Since(rec.Timestamp) > time.Duration(m) {
		return control.Decision{Verdict: control.Drop, Reason: &control.Reason{Control: m.Name(), Cause: errStale}}, nil
	}
	return control.Decision{Verdict: control.Pass}, nil
}

func main() {
	hideDriver, err := redact.New(redact.Config{Rules: []redact.Rule{{Path: "$.driver", Action: redact.Remove()}}})
	if err != nil {
		log.Fatal(err)
	}
	// For a client, this topic goes in franzhook.Config.Topics.
	topic := control.Topic{Name: "positions", Consume: control.Chain(maxAge(time.Hour), hideDriver)}

	for _, age := range []time.Duration{time.Minute, 3 * time.Hour} {
		rec := control.Record{Timestamp: time.Now().Add(-age), Value: []byte(`{"van":7,"driver":"d-204"}`)}
		switch d, err := topic.Consume.Apply(&rec, control.Subject{}); {
		case err != nil:
			log.Fatal(err)
		case d.Verdict == control.Pass:
			fmt.Printf("%v old: pass %s\n", age, rec.Value)
		default:
			fmt.Printf("%v old: %v (%v)\n", age, d.Verdict, d.Reason)
		}
	}
}
