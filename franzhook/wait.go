package franzhook

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// longestSleep bounds one sleep of a producer, so that it notices a swap.
const longestSleep = 250 * time.Millisecond

// waitForQuota returns when o may be produced. Producers go in the order they came.
func (p *producer) waitForQuota(ctx context.Context, o *outgoing, block bool) (err error) {
	pace := o.view.pace
	if pace == nil {
		return nil
	}
	h := pace.waitToProduce()
	if h.delay == 0 && pace.waiters.Load() == 0 {
		return nil
	}
	if !block {
		return ErrOverQuota
	}

	began, cause := time.Now(), h.control
	pace.waiters.Add(1)
	defer func() {
		pace.waiters.Add(-1)
		if cause != "" {
			o.view.waited(hold{time.Since(began), cause}, -1)
		}
		if err != nil {
			p.spoil(err)
		}
	}()

	turn := pace.turn
	var wake <-chan time.Time
	for {
		select {
		case turn <- struct{}{}:
			turn = nil
			defer func() { <-pace.turn }()
		case <-wake:
		case <-ctx.Done():
			return ctx.Err()
		case <-p.c.inner.Context().Done():
			return kgo.ErrClientClosed
		case <-o.aborted:
			return kgo.ErrAborting
		}
		if h = pace.waitToProduce(); h.delay == 0 {
			return nil
		}
		cause, wake = h.control, time.After(min(h.delay, longestSleep))
	}
}

func (p *producer) abortWaits() { close(*p.aborted.Swap(new(make(chan struct{})))) }

// drainEvery is how often drain starts kgo again. Under kgo.ManualFlushing, a
// ProduceSync that has had its wait for quota would not end otherwise.
const drainEvery = 50 * time.Millisecond

// drain runs kgo's Flush or AbortBufferedRecords so that it covers the records
// that have not reached kgo's buffer yet, or never will.
func (p *producer) drain(ctx context.Context, inner func(context.Context) error) error {
	unsent := p.unsent.sofar()
	if err := inner(ctx); err != nil || len(unsent) == 0 {
		return err
	}
	for len(unsent) > 0 {
		select {
		case <-unsent[0].done:
			unsent = unsent[1:]
		case <-time.After(drainEvery):
			if err := inner(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return inner(ctx)
}

// tally counts work in progress, so that what has begun can be waited for while
// more begins.
type tally struct {
	mu      sync.Mutex
	current *cohort
	earlier []*cohort
}

// cohort is the work that began between two calls of sofar.
type cohort struct {
	tally *tally
	n     int
	done  chan struct{} // made when the cohort takes no more work
}

func (t *tally) begin() *cohort {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil {
		t.current = &cohort{tally: t}
	}
	t.current.n++
	return t.current
}

// extend makes work that has not ended need one more end.
func (c *cohort) extend() {
	c.tally.mu.Lock()
	defer c.tally.mu.Unlock()
	c.n++
}

func (c *cohort) end() {
	t := c.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.n--; c.n == 0 && c.done != nil {
		close(c.done)
		t.earlier = slices.DeleteFunc(t.earlier, func(other *cohort) bool { return other == c })
	}
}

// sofar returns the cohorts that have not ended.
func (t *tally) sofar() []*cohort {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current != nil && t.current.n > 0 {
		t.current.done = make(chan struct{})
		t.earlier, t.current = append(t.earlier, t.current), nil
	}
	return slices.Clone(t.earlier)
}
