package control_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/filter"
	"github.com/sluice/sluice/quota"
	"github.com/sluice/sluice/redact"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	orders := control.Topic{Name: "orders", Consume: control.Chain(
		must(filter.New(filter.Config{Keep: filter.Path("$.region", filter.Equals("EU"))})),
		must(redact.New(redact.Config{Rules: []redact.Rule{{Path: "$.ssn", Action: redact.Replace("***")}}})),
		must(quota.New(quota.Config{MessagesPerSecond: 500})),
	)}

	rec := control.Record{Value: []byte(`{"region": "EU", "ssn": "900-18-6252"}`)}
	d := must(orders.Consume.Apply(&rec, control.Subject{}))
	fmt.Println(d.Verdict, string(rec.Value))
	// Output: pass {"region": "EU", "ssn": "***"}
}
