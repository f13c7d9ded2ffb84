package slogcontrol_test

import (
	"log"
	"log/slog"
	"os"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/control/slogcontrol"
)

func Example() {
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	observer := slogcontrol.New(logger) // for a client, this is franzhook.Config.Observer

	rejectAll := control.Func(func(*control.Record, control.Subject) (control.Decision, error) {
		return control.Decision{Verdict: control.Reject, Reason: control.ErrUnreadable}, nil
	})
	rec := control.Record{Observer: observer, Direction: control.Consume, Topic: "orders", Partition: 2, Offset: 41}
	if _, err := control.Chain(rejectAll).Apply(&rec, control.Subject{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level=WARN msg="record rejected" topic=orders direction=consume partition=2 offset=41 control=custom cause=unreadable
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
