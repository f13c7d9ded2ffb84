package franzhook

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// pace is everything that slows one direction of one topic: its meters, and any
// delay that another control asked for. It outlives a swap.
type pace struct {
	topic  string
	meters atomic.Pointer[[]control.Meter]
	resume atomic.Pointer[time.Time]
	// latest are the last meters that were in force, even if none is now, so
	// that removing a quota and putting it back does not refill it.
	latest []control.Meter

	// The rest is for producing, where a record's route is known only once it
	// is too late to wait.
	metered  atomic.Bool   // there are, or were, meters
	turn     chan struct{} // held by the first of the waiting producers
	waiters  atomic.Int32
	mu       sync.Mutex
	charged  map[control.Route]struct{} // routes that may be in debt
	unplaced map[*kgo.Record]int64      // sizes of records let in but not yet charged
	promised int64                      // their sum
	lastIn   time.Time                  // when the latest of them was let in
}

func newPace(topic string) *pace {
	p := &pace{
		topic:    topic,
		turn:     make(chan struct{}, 1),
		charged:  make(map[control.Route]struct{}),
		unplaced: make(map[*kgo.Record]int64),
	}
	p.meters.Store(new([]control.Meter))
	return p
}

// use puts meters in force. Each takes over from the one that was in its place.
func (p *pace) use(meters []control.Meter) {
	for i, m := range meters {
		if heir, ok := m.(interface{ Inherit(old control.Meter) }); ok && i < len(p.latest) {
			heir.Inherit(p.latest[i])
		}
	}
	if len(meters) > 0 {
		p.latest = meters
		p.metered.Store(true)
	}
	p.meters.Store(&meters)
}

// hold is a wait, and the name of the control that asks for it.
type hold struct {
	delay   time.Duration
	control string
}

func (h hold) orLonger(other hold) hold {
	if other.delay > h.delay {
		return other
	}
	return h
}

func nameOf(m control.Meter) string {
	if named, ok := m.(interface{ Name() string }); ok {
		return named.Name()
	}
	return "custom"
}

// pause honours the delay in a decision.
func (p *pace) pause(d time.Duration) {
	until := time.Now().Add(d)
	for {
		old := p.resume.Load()
		if old != nil && old.After(until) || p.resume.CompareAndSwap(old, &until) {
			return
		}
	}
}

// wait is how long until the route may carry a record. A nil pace never waits.
func (p *pace) wait(r control.Route) (h hold) {
	if p == nil {
		return h
	}
	if until := p.resume.Load(); until != nil {
		h = hold{max(0, time.Until(*until)), "custom"}
	}
	for _, m := range *p.meters.Load() {
		if d := m.Delay(r); d > h.delay {
			h = hold{d, nameOf(m)}
		}
	}
	return h
}

var unlimited = control.Amount{Messages: math.MaxInt64, Bytes: math.MaxInt64}

// left is what the route may carry now.
func (p *pace) left(r control.Route) control.Amount {
	if p == nil {
		return unlimited
	}
	if until := p.resume.Load(); until != nil && time.Until(*until) > 0 {
		return control.Amount{}
	}
	least := unlimited
	for _, m := range *p.meters.Load() {
		left := m.Left(r)
		least = control.Amount{Messages: min(least.Messages, left.Messages), Bytes: min(least.Bytes, left.Bytes)}
	}
	return least
}

func (p *pace) charge(r control.Route, used control.Amount) {
	if p == nil || used.Messages == 0 {
		return
	}
	for _, m := range *p.meters.Load() {
		m.Charge(r, used)
	}
}

// waited tells the observer of a wait.
func (v *view) waited(h hold, partition int32) {
	if v.observer != nil && h.delay > 0 {
		v.observer.Observe(control.Event{
			Kind: control.Waited, Topic: v.topic, Direction: v.direction,
			Partition: partition, Offset: -1, Control: h.control, Delay: h.delay,
		})
	}
}

// nowhere is the route of a record that has not been partitioned. It shares an
// allowance that is for the whole client, and otherwise has an untouched one.
func nowhere(topic string) control.Route {
	return control.Route{Topic: topic, Partition: -1, Broker: -1}
}

// placingTime is how long a producer waits for earlier records to be partitioned
// before it looks again.
const placingTime = 5 * time.Millisecond

// longestPlacing is how long those records can hold up each later one. They may
// have failed already, with their promises queued behind the one that is producing.
const longestPlacing = time.Second

// waitToProduce is how long until a record may be produced, whichever route it takes.
func (p *pace) waitToProduce() hold {
	h := p.wait(nowhere(p.topic))
	meters := *p.meters.Load()
	if len(meters) == 0 {
		return h
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := range p.charged {
		debt := p.wait(r)
		if h = h.orLonger(debt); debt.delay == 0 {
			delete(p.charged, r)
		}
	}
	// Until a topic's metadata arrives nothing is charged, and kgo would take
	// in its whole buffer at once.
	if len(p.unplaced) > 0 && time.Since(p.lastIn) < longestPlacing {
		if left := p.left(nowhere(p.topic)); int64(len(p.unplaced)) >= left.Messages || p.promised >= left.Bytes {
			h = h.orLonger(hold{placingTime, nameOf(meters[0])})
		}
	}
	return h
}

// letIn counts r against the allowance until it is placed or has failed.
func (p *pace) letIn(r *kgo.Record) {
	if p == nil || !p.metered.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	n := size(r)
	p.unplaced[r] = n
	p.promised += n
	p.lastIn = time.Now()
}

// place charges for r, which kgo has put in a batch for the broker.
func (p *pace) place(r *kgo.Record, broker int32) {
	if p == nil || !p.metered.Load() {
		return
	}
	route := control.Route{Topic: p.topic, Partition: r.Partition, Broker: broker}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.charge(route, control.Amount{Messages: 1, Bytes: size(r)})
	p.charged[route] = struct{}{}
	p.promised -= p.unplaced[r]
	delete(p.unplaced, r)
}

// fail forgets r, if it was never placed.
func (p *pace) fail(r *kgo.Record) {
	if p == nil || !p.metered.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.promised -= p.unplaced[r]
	delete(p.unplaced, r)
}
