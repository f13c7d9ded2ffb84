package quota_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/quota"
)

func Example() {
	// One record a minute, however many brokers and partitions there are.
	q, err := quota.New(quota.Config{MessagesPerSecond: 1.0 / 60, Per: quota.PerClient})
	if err != nil {
		log.Fatal(err)
	}

	d, err := q.Apply(&control.Record{Topic: "alerts", Value: []byte("disk full")}, control.Subject{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Verdict, "and pause for", d.Delay.Round(time.Second))
	// Output: pass and pause for 1m0s
}
