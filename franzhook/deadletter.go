package franzhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// DeadLetterHeader names the last header of every dead letter. Its value is a
// JSON object:
//
//	{"version":1,"topic":"orders","partition":2,"offset":41,"original":false,
//	 "control":"filterSchema","rule":"","cause":"nonconforming","detail":"..."}
//
// The last four members are those of the [control.Reason]. Members may be added
// within a version; the version changes if one is removed or changes meaning.
const DeadLetterHeader = "sluice-dead-letter"

// DeadLetter writes rejected records to a topic. Set [Config.OnReject] to its
// Write method. A record can be written more than once; its topic, partition
// and offset tell the copies.
type DeadLetter struct {
	// Producer writes the letters: a *kgo.Client, or a [*Client] on which Topic is open.
	Producer interface {
		ProduceSync(ctx context.Context, rs ...*kgo.Record) kgo.ProduceResults
	}
	// Topic is the dead-letter topic.
	Topic string
	// IncludeOriginal gives each letter the rejected record's key, value and
	// headers, with nothing redacted. By default a letter has no key, an empty
	// value and only the [DeadLetterHeader].
	IncludeOriginal bool
}

// deadLetterTimeout bounds how long one letter holds up a poll.
const deadLetterTimeout = 10 * time.Second

type letter struct {
	Version   int           `json:"version"`
	Topic     string        `json:"topic"`
	Partition int32         `json:"partition"`
	Offset    int64         `json:"offset"`
	Original  bool          `json:"original"`
	Control   string        `json:"control"`
	Rule      string        `json:"rule"`
	Cause     control.Cause `json:"cause"`
	Detail    string        `json:"detail"`
}

// Write writes one dead letter and waits for the broker to acknowledge it. It
// gives up after ten seconds, or when ctx is cancelled. It outlasts a deadline
// on ctx, or an application that polls with a short one would write the same
// letter for ever.
func (d DeadLetter) Write(ctx context.Context, rec *kgo.Record, reason error) error {
	switch {
	case d.Producer == nil || d.Topic == "":
		return errors.New("franzhook: a DeadLetter needs a Producer and a Topic")
	case d.Topic == rec.Topic:
		return fmt.Errorf("franzhook: dead letters from %q cannot go to the same topic", d.Topic)
	}
	out, err := d.compose(rec, reason)
	if err != nil {
		return err
	}

	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), deadLetterTimeout)
	defer cancel()
	// Once kgo has sent a record, it waits for the answer whatever the context says.
	written := make(chan error, 1)
	go func() { written <- d.Producer.ProduceSync(sending, out).FirstErr() }()
	for ended := ctx.Done(); ; ended = nil {
		select {
		case err = <-written:
		case <-sending.Done():
			err = sending.Err()
		case <-ended:
			if err = ctx.Err(); errors.Is(err, context.DeadlineExceeded) {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("writing a dead letter to %q (does the topic exist, and may this client write to it?): %w", d.Topic, err)
		}
		return nil
	}
}

func (d DeadLetter) compose(rec *kgo.Record, reason error) (*kgo.Record, error) {
	l := letter{Version: 1, Topic: rec.Topic, Partition: rec.Partition, Offset: rec.Offset, Original: d.IncludeOriginal}
	// Any other error's text is not known to be free of record data.
	if r, ok := errors.AsType[*control.Reason](reason); ok {
		l.Control, l.Rule, l.Cause, l.Detail = r.Control, r.Rule, r.Cause, r.Detail
	} else if l.Cause, ok = errors.AsType[control.Cause](reason); !ok {
		l.Cause = control.ErrUnspecified
	}
	header, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	out := &kgo.Record{Topic: d.Topic, Value: []byte{}}
	if d.IncludeOriginal {
		// Copied, since rec may go back to a pool while the letter is still being sent.
		out.Key, out.Value = bytes.Clone(rec.Key), bytes.Clone(rec.Value)
		for _, h := range rec.Headers {
			out.Headers = append(out.Headers, kgo.RecordHeader{Key: strings.Clone(h.Key), Value: bytes.Clone(h.Value)})
		}
	}
	out.Headers = append(out.Headers, kgo.RecordHeader{Key: DeadLetterHeader, Value: header})
	return out, nil
}
