package redact_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/redact"
)

func Example() {
	hide, err := redact.New(redact.Config{Rules: []redact.Rule{
		{Path: "$.ssn", Action: redact.Replace("***")},
		{Path: "$.cards[*]", Action: redact.Mask{KeepLast: 4}},
		{Path: "$..note", Action: redact.Remove()},
	}})
	if err != nil {
		log.Fatal(err)
	}

	rec := control.Record{Value: []byte(`{"ssn": "900-18-6252", "cards": ["0000114710497465"], "note": "VIP", "total": 7.50}`)}
	d, err := hide.Apply(&rec, control.Subject{})
	fmt.Println(d.Verdict, err, string(rec.Value))
	// Output: pass <nil> {"ssn": "***", "cards": ["************7465"], "total": 7.50}
}

// A record that cannot be redacted passes with an empty value.
func Example_unredactable() {
	hide, err := redact.New(redact.Config{Rules: []redact.Rule{{Path: "$.ssn", Action: redact.Hash(redact.SHA256)}}})
	if err != nil {
		log.Fatal(err)
	}

	rec := control.Record{Value: []byte(`{"ssn": 900186252}`)}
	d, _ := hide.Apply(&rec, control.Subject{})
	fmt.Printf("%v %q %s\n", d.Verdict, rec.Value, rec.Headers)
	fmt.Println(d.Reason)
	// Output:
	// pass "" [{sluice-redacted wrong-type}]
	// redact: $.ssn: wrong-type: the action does not fit the type of a selected value
}
