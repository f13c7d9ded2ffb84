// Command hello is the README's program: one topic, filtered and redacted on consume.
package main

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/filter"
	"github.com/sluice/sluice/franzhook"
	"github.com/sluice/sluice/redact"
)

func main() {
	kafka := must(kfake.NewCluster(kfake.SeedTopics(1, "orders"))) // stands in for your cluster
	defer kafka.Close()

	orders := control.Topic{Name: "orders", Produce: control.Chain(), Consume: control.Chain(
		must(filter.New(filter.Config{Keep: filter.Path("$.region", filter.Equals("EU"))})),
		must(redact.New(redact.Config{Rules: []redact.Rule{{Path: "$.card", Action: redact.Mask{KeepLast: 4}}}})),
	)}
	cl := must(franzhook.NewClient(franzhook.Config{Topics: []control.Topic{orders}}, // was kgo.NewClient(
		kgo.SeedBrokers(kafka.ListenAddrs()...), kgo.DefaultProduceTopic("orders"), kgo.ConsumeTopics("orders")))
	defer cl.Close()

	ctx := context.Background()
	must(cl.ProduceSync(ctx,
		kgo.StringRecord(`{"region": "EU", "card": "4111111111111111", "total": 7.50}`),
		kgo.StringRecord(`{"region": "US", "card": "5555555555554444", "total": 9.00}`)).First())
	cl.PollFetches(ctx).EachRecord(func(r *kgo.Record) { fmt.Println(string(r.Value)) })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
