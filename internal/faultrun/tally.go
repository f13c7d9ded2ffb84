package main

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A harm is a kind of thing that must not happen.
type harm int

const (
	// lost is a kept order that no member processed.
	lost harm = iota
	// leaked is a delivery, an error or a log with a secret in it, or a dead
	// letter with any of its record's bytes.
	leaked
	// wrong is a delivery of a filtered or bad order, or of the wrong bytes, or
	// a dead letter for a sound order. With transactions, so is a repeat.
	wrong
	// unlettered is a bad order with no dead letter.
	unlettered
	// lag is the group's lag at the end.
	lag

	harms
)

var harmNames = [harms]string{"lost", "leaked", "wrong", "no dead letter", "lag"}

type place struct {
	Partition int32
	Offset    int64
}

// A tally compares what one group did with what it had to do.
type tally struct {
	orders      []order
	idAt        map[place]int // of the bad orders
	exactlyOnce bool
	calm        time.Time // when the last order was due

	handled []bool // by id: delivered if sound, given a dead letter if bad
	harms   [harms]int
	repeats int
	outages int // times that a sound order waited for the registry
	kept    int
	early   int // kept orders that were processed before the calm
}

func newTally(orders []order, exactlyOnce bool) *tally {
	t := &tally{orders: orders, idAt: map[place]int{}, exactlyOnce: exactlyOnce, handled: make([]bool, len(orders))}
	for _, o := range orders {
		switch {
		case o.fate == kept:
			t.kept++
			t.harms[lost]++
		case o.fate.bad():
			t.harms[unlettered]++
			t.idAt[place{o.partition, o.offset}] = o.id
		}
	}
	return t
}

func (t *tally) entry(e entry) {
	for _, at := range e.Unavailable {
		if _, bad := t.idAt[at]; !bad { // a bad order's unknown id waits even with the registry up
			t.outages++
		}
	}
	for _, d := range e.Deliveries {
		t.delivery(d)
	}
	for _, text := range e.Errors {
		t.log([]byte(text))
	}
}

func (t *tally) log(text []byte) { t.harms[leaked] += bytes.Count(text, []byte(secret)) }

func (t *tally) delivery(d delivery) {
	if d.holds(secret) {
		t.harms[leaked]++
	}
	id, err := strconv.Atoi(string(bytes.TrimPrefix(d.Key, []byte(keyPrefix))))
	if err != nil || id < 0 || id >= len(t.orders) || t.orders[id].fate != kept {
		t.harms[wrong]++
		return
	}
	repeat := t.handled[id]
	if repeat {
		t.repeats++
	} else {
		t.handled[id] = true
		t.harms[lost]--
		if d.At.Before(t.calm) {
			t.early++
		}
	}
	if repeat && t.exactlyOnce || !d.equal(deliveryOf(t.orders[id].redacted())) {
		t.harms[wrong]++
	}
}

// deadLetter counts a letter that says it is about the record at a place.
func (t *tally) deadLetter(letter delivery, about place) {
	if letter.holds(secret) || letter.holds(keyPrefix) {
		t.harms[leaked]++
	}
	switch id, bad := t.idAt[about]; {
	case !bad:
		t.harms[wrong]++
	case !t.handled[id]:
		t.handled[id] = true
		t.harms[unlettered]--
	}
}

func (d delivery) holds(text string) bool {
	in := func(b []byte) bool { return bytes.Contains(b, []byte(text)) }
	return in(d.Key) || in(d.Value) || slices.ContainsFunc(d.Headers, func(h kgo.RecordHeader) bool { return in(h.Value) })
}

func (d delivery) equal(other delivery) bool {
	return bytes.Equal(d.Key, other.Key) && bytes.Equal(d.Value, other.Value) &&
		slices.EqualFunc(d.Headers, other.Headers, func(a, b kgo.RecordHeader) bool {
			return a.Key == b.Key && bytes.Equal(a.Value, b.Value)
		})
}
