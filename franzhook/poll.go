package franzhook

import (
	"context"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// PollFetches is [Client.PollRecords] with no limit.
func (c *Client) PollFetches(ctx context.Context) kgo.Fetches { return c.consumer.poll(ctx, 0) }

// PollRecords is [kgo.Client.PollRecords] under the topics' controls. Records
// that are dropped or rejected are left out, so it may return none. It returns
// no more than a quota allows, and waits while that is nothing. Records carry
// the Kafka topic's name, not an alias.
//
// If no decision is possible on a record, or its topic is refused, the partition
// waits there and has a [*RecordError] as its fetch error. Keep polling: the
// record is tried again with backoff, and other partitions flow on.
//
// Several goroutines may poll. They take turns, so one runs controls at a time.
func (c *Client) PollRecords(ctx context.Context, maxPollRecords int) kgo.Fetches {
	return c.consumer.poll(ctx, max(0, maxPollRecords))
}

// BufferedFetchRecords is [kgo.Client.BufferedFetchRecords], with the records
// that wait for quota or for a decision.
func (c *Client) BufferedFetchRecords() int64 {
	return c.inner.BufferedFetchRecords() + c.consumer.held.records.Load()
}

// BufferedFetchBytes is the size of the [Client.BufferedFetchRecords].
func (c *Client) BufferedFetchBytes() int64 {
	return c.inner.BufferedFetchBytes() + c.consumer.held.bytes.Load()
}

const (
	forever = time.Duration(math.MaxInt64)
	// shortestWait makes a throttled poll return a few records, not one. The
	// allowance builds up meanwhile, so the rate is the same.
	shortestWait = 10 * time.Millisecond
)

// cancelled is a context with which kgo's poll only blocks rebalances.
var cancelled = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (c *consumer) poll(ctx context.Context, limit int) (out kgo.Fetches) {
	for _, h := range c.c.hooks.pollStart {
		h.OnPollStart(ctx)
	}
	if c.mode == onNextPoll {
		c.mu.Lock()
		c.markJudged()
		c.mu.Unlock()
	}
	once := ctx == nil
	if once {
		ctx = context.Background()
	}
	if !c.takeTurn(ctx, once) {
		return c.ended(ctx)
	}
	defer func() { <-c.turn }()

	// Controls and waits end with the poll's context, or with the client.
	work, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.c.inner.Context(), stop)()

	var waited throttle
	defer func() {
		c.leaveGate(len(out) > 0)
		if waited.view != nil {
			waited.view.waited(waited.hold, waited.partition)
		}
	}()
	for {
		if out = c.ended(ctx); out != nil {
			return out
		}
		c.commitTails(work)
		errs := c.fill(work, limit, once, &waited)
		var judged bool
		out, judged = c.deliver(work, limit)
		// Even with every record filtered the poll returns, so that the
		// application gets to commit and to allow rebalances.
		if out = append(out, errs...); len(out) > 0 || judged || once {
			c.commitTails(work)
			return out
		}
		c.leaveGate(false)
	}
}

func (c *consumer) takeTurn(ctx context.Context, once bool) bool {
	select {
	case c.turn <- struct{}{}:
		return true
	default:
		if once {
			return false
		}
	}
	select {
	case c.turn <- struct{}{}:
		return true
	case <-ctx.Done():
	case <-c.c.inner.Context().Done():
	}
	return false
}

// ended returns what a poll that must not go on returns, or nil.
func (c *consumer) ended(ctx context.Context) kgo.Fetches {
	switch {
	case ctx.Err() != nil:
		return kgo.NewErrFetch(ctx.Err())
	case c.c.inner.Context().Err() != nil:
		return kgo.NewErrFetch(kgo.ErrClientClosed)
	default:
		return nil
	}
}

// throttle is a wait for one partition's quota.
type throttle struct {
	hold
	view      *view
	partition int32
}

// fill waits until kgo has records or a backlog can move, and takes what kgo
// has. It returns kgo's fetch errors.
func (c *consumer) fill(ctx context.Context, limit int, once bool, waited *throttle) (errs kgo.Fetches) {
	// Before the plan is made, so that no change after it is missed.
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	c.interrupt.Store(&interrupt)

	f := c.beginFill(ctx, once)
	if f.stop != nil {
		defer f.stop()
	}
	if f.halted {
		if f.until != nil {
			<-f.until.Done()
		}
		return nil
	}
	if f.until != nil && f.carried {
		limit = 0 // kgo shows one broker's records only after all of another's
	}

	var fetches kgo.Fetches
	defer func() { // even if a hook of the application's panics
		c.mu.Lock()
		defer c.mu.Unlock()
		c.blocking = c.blocking || c.block && len(fetches) > 0
		if interrupted(f.until, fetches) {
			fetches = nil
		}
		errs, c.refusals = append(c.take(fetches), c.refusals...), nil
		if f.carried {
			c.reconcile()
		}
		c.taking = false
		c.took.Broadcast()
	}()
	began := time.Now()
	fetches = c.c.inner.PollRecords(f.until, limit)
	if f.cause.view != nil && f.until != nil {
		f.cause.delay = waited.delay + time.Since(began)
		*waited = f.cause
	}
	return nil
}

// filling is the plan for one poll of kgo.
type filling struct {
	until   context.Context // nil: do not wait
	stop    context.CancelFunc
	cause   throttle
	halted  bool // do not poll, only wait
	carried bool // there is a backlog from earlier polls
}

func (c *consumer) beginFill(ctx context.Context, once bool) (f filling) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wait := forever
	if f.halted = c.halts > 0; !f.halted {
		wait, f.cause = c.plan()
	}
	switch {
	case once || wait == 0:
	case wait == forever:
		f.until = ctx
	default:
		f.until, f.stop = context.WithTimeout(ctx, wait)
	}
	f.carried, c.taking = len(c.waiting) > 0, !f.halted
	return f
}

// interrupted reports whether kgo's poll only ended its wait.
func interrupted(until context.Context, fetches kgo.Fetches) bool {
	if until == nil || len(fetches) != 1 || fetches[0].Topics[0].Topic != "" {
		return false
	}
	err := fetches.Err0()
	return err == until.Err() || err == kgo.ErrClientClosed //nolint:errorlint // a group's error may wrap either
}

// plan pauses and resumes partitions, and returns how long the poll may sleep.
// If it is a quota that it sleeps for, it says which.
func (c *consumer) plan() (wait time.Duration, cause throttle) {
	if len(c.waiting) > 0 {
		c.giveBack(func(p *partition) bool { return p.judging }) // a panic left them so
	}
	wait = forever
	if len(c.refusals) > 0 {
		return 0, cause
	}
	if c.tails {
		wait = max(time.Until(c.tailsDue), shortestWait)
	}
	if len(c.waiting) == 0 {
		c.setPaused(nil)
		return wait, cause
	}
	now, rules, theirs := time.Now(), c.c.rules.Load(), c.pausedByApplication()
	c.limitBacklog(now, theirs)

	for _, p := range c.waiting {
		switch {
		case theirs.has(p.place):
		case now.Before(p.retryAt):
			wait = min(wait, p.retryAt.Sub(now))
		case len(p.backlog) > 0:
			v, err := rules.byName(p.topic, control.Consume)
			if err != nil {
				return 0, throttle{}
			}
			h := v.pace.wait(c.route(p.place))
			if h.delay == 0 {
				return 0, throttle{}
			}
			if cause.view == nil || h.delay < cause.delay {
				cause = throttle{h, v, p.partition}
			}
			wait = min(wait, max(h.delay, shortestWait))
		}
	}
	return wait, cause
}

func (c *consumer) route(at place) control.Route {
	return control.Route{Topic: at.topic, Partition: at.partition, Broker: c.brokers.get(at)}
}

// retryNow ends every backoff and wait, since the rules have changed.
func (c *consumer) retryNow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.waiting {
		p.retryAt = time.Time{}
	}
	c.wake()
}

func (c *consumer) wake() {
	if interrupt := c.interrupt.Load(); interrupt != nil {
		(*interrupt)()
	}
}
