package franzhook

import (
	"context"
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

// tally is a count whose return to zero can be waited for in a select.
type tally struct {
	mu   sync.Mutex
	n    int
	zero chan struct{}
}

func (t *tally) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.n += n; t.n == 0 && t.zero != nil {
		close(t.zero)
		t.zero = nil
	}
}

// idle returns nil if the count is zero, or else a channel that closes when it next is.
func (t *tally) idle() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.n > 0 && t.zero == nil {
		t.zero = make(chan struct{})
	}
	return t.zero
}
