package franzhook

import (
	"context"
	"math"
	"slices"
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
	return c.inner.BufferedFetchRecords() + c.consumer.backlog().Messages
}

// BufferedFetchBytes is the size of the [Client.BufferedFetchRecords].
func (c *Client) BufferedFetchBytes() int64 {
	return c.inner.BufferedFetchBytes() + c.consumer.backlog().Bytes
}

func (c *consumer) backlog() (all control.Amount) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.waiting {
		all.Messages += int64(len(p.backlog))
		all.Bytes += p.bytes
	}
	return all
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
		records, judged := c.deliver(work, limit)
		// Even with every record filtered the poll returns, so that the
		// application gets to commit and to allow rebalances.
		if out = append(records, errs...); len(out) > 0 || judged || once {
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
func (c *consumer) fill(ctx context.Context, limit int, once bool, waited *throttle) kgo.Fetches {
	c.mu.Lock()
	halted := c.halts > 0
	wait, cause := forever, throttle{}
	if !halted {
		wait, cause = c.plan()
	}
	if once {
		wait = 0
	}
	if wait > 0 && len(c.waiting) > 0 {
		limit = 0 // kgo shows one broker's records only after all of another's
	}
	var until context.Context // nil: kgo does not wait
	if wait > 0 {
		if wait == forever {
			until, c.interrupt = context.WithCancel(ctx)
		} else {
			until, c.interrupt = context.WithTimeout(ctx, wait)
		}
		defer c.interrupt()
	}
	carried := len(c.waiting) > 0
	c.taking = !halted
	c.mu.Unlock()

	if halted {
		if until != nil {
			<-until.Done()
		}
		return nil
	}

	var fetches kgo.Fetches
	began := time.Now()
	func() {
		defer func() { // even if a hook of the application's panics
			c.mu.Lock()
			defer c.mu.Unlock()
			c.blocking = c.blocking || c.block && len(fetches) > 0
			if interrupted(fetches, until) {
				fetches = nil
			}
			if fetches = c.take(fetches); carried {
				c.reconcile()
			}
			c.taking = false
			c.took.Broadcast()
		}()
		fetches = c.c.inner.PollRecords(until, limit)
	}()
	if cause.view != nil && wait > 0 {
		cause.delay = waited.delay + time.Since(began)
		*waited = cause
	}
	return fetches
}

// interrupted reports whether kgo's poll only ended its wait.
func interrupted(fetches kgo.Fetches, until context.Context) bool {
	if until == nil || len(fetches) != 1 || fetches[0].Topics[0].Topic != "" {
		return false
	}
	err := fetches.Err0()
	return err == until.Err() || err == kgo.ErrClientClosed //nolint:errorlint // a group's error may wrap either
}

// plan pauses and resumes partitions, and returns how long the poll may sleep.
// If it is a quota that it sleeps for, it says which.
func (c *consumer) plan() (wait time.Duration, cause throttle) {
	wait = forever
	if c.tails {
		wait = max(time.Until(c.tailsDue), shortestWait)
	}
	if len(c.waiting) == 0 && len(c.paused) == 0 {
		return wait, cause
	}
	c.giveBack(func(p *partition) bool { return p.judging }) // a panic left them so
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

// deliver judges what it may of the backlogs. It returns the records that pass
// with the errors of partitions that must wait, and whether it judged any.
func (c *consumer) deliver(ctx context.Context, limit int) (kgo.Fetches, bool) {
	runs := c.checkOut()
	if len(runs) == 0 {
		return nil, false
	}
	room := limit
	if limit == 0 {
		room = math.MaxInt
	}
	rules := c.c.rules.Load()
	for i := range runs {
		if room == 0 || ctx.Err() != nil {
			break
		}
		c.judge(ctx, rules, &runs[i], room)
		room -= runs[i].passed
	}
	c.scratch.rec = control.Record{}
	clear(c.scratch.headers[:cap(c.scratch.headers)])

	if slices.ContainsFunc(runs, func(r run) bool { return r.passed > 0 || r.err != nil }) {
		c.enterGate()
	}
	return c.checkIn(runs)
}

// checkOut takes the backlogs that may move out from under the lock.
func (c *consumer) checkOut() []run {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.halts > 0 || len(c.waiting) == 0 {
		return nil
	}
	now, theirs := time.Now(), c.pausedByApplication()
	runs := make([]run, 0, len(c.waiting))
	for _, p := range c.waiting {
		if len(p.backlog) > 0 && !now.Before(p.retryAt) && !theirs.has(p.place) {
			runs = append(runs, run{p: p, version: p.version, records: p.backlog})
			p.backlog, p.judging = nil, true
		}
	}
	return runs
}

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 5 * time.Second
)

// checkIn moves each partition past what was judged, all at once, as the poll
// is about to return. A partition that was revoked or moved meanwhile gives nothing.
func (c *consumer) checkIn(runs []run) (out kgo.Fetches, judged bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var (
		now     = time.Now()
		passed  kgo.Fetch
		topics  = make(map[string]int)
		errs    kgo.Fetches
		toQueue []*partition
	)
	for i := range runs {
		r := &runs[i]
		p, rest := r.p, r.records[r.judged:]
		if p.version != r.version {
			recycle(r.records[:r.passed])
			recycle(rest)
			continue
		}
		p.judging = false
		if len(rest) == 0 {
			p.bytes = 0
		} else {
			p.backlog, p.bytes = rest, p.bytes-r.bytes
		}
		if r.judged > 0 {
			judged = true
			c.advance(r, now)
			p.isWaiting, toQueue = false, append(toQueue, p)
		}
		if r.passed > 0 {
			t, ok := topics[p.topic]
			if !ok {
				t, topics[p.topic] = len(passed.Topics), len(passed.Topics)
				passed.Topics = append(passed.Topics, kgo.FetchTopic{Topic: p.topic, TopicID: p.topicID})
			}
			fp := p.fetched
			fp.Records = r.records[:r.passed:r.passed]
			passed.Topics[t].Partitions = append(passed.Topics[t].Partitions, fp)
		}
		if r.err != nil {
			p.retryAt = now.Add(min(lastBackoff, firstBackoff<<min(p.failures, 10)))
			p.failures++
			fp := p.fetched
			fp.Err = &RecordError{Direction: control.Consume, Topic: p.topic, Partition: p.partition, Offset: rest[0].Offset, Err: r.err}
			errs = append(errs, errorFetch(p.topic, p.topicID, fp))
		}
	}

	// Those that were served go to the back, so that all get a turn at a shared quota.
	c.waiting = slices.DeleteFunc(c.waiting, func(p *partition) bool { return !p.isWaiting })
	for _, p := range toQueue {
		if p.isWaiting = len(p.backlog) > 0; p.isWaiting {
			c.waiting = append(c.waiting, p)
		}
	}
	if c.mode == onPoll {
		c.markJudged()
	}
	if len(passed.Topics) > 0 {
		out = append(out, passed)
	}
	return append(out, errs...), judged
}

func (c *consumer) advance(r *run, now time.Time) {
	p := r.p
	p.judged, p.moved, p.failures = r.end, true, 0
	p.recent, p.recentAt = p.rate(now)+float64(r.judged), now
	if r.passed > 0 {
		p.returned = r.records[r.passed-1].Offset + 1
	}
	switch {
	case c.mode.marksItself() && !p.isUnmarked:
		p.isUnmarked, c.unmarked = true, append(c.unmarked, p)
	case c.mode == onMark || c.mode == byHand && c.c.cfg.CommitFiltered:
		c.tails = c.tails || p.hasTail()
	}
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
	if c.interrupt != nil {
		c.interrupt()
	}
}
