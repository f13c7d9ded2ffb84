package franzhook

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// run is one poll's work on one partition's backlog.
type run struct {
	p       *partition
	version uint32
	// records[:passed] are to be returned, and records[judged:] are untouched.
	records        []*kgo.Record
	passed, judged int
	end            kgo.EpochOffset // after the last one judged
	bytes          int64           // of those judged, as fetched; not counted if that is all
	err            error           // why records[judged] must wait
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
	rules, began := c.c.rules.Load(), time.Now()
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
	return c.checkIn(runs, time.Since(began), ctx.Err())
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
	// longestBackoff is for a control that is slow to fail: the other
	// partitions get as much time as it took, up to this.
	longestBackoff = 30 * time.Second
)

// checkIn moves each partition past what was judged, all at once, as the poll
// is about to return. A partition that was revoked or moved meanwhile gives nothing.
func (c *consumer) checkIn(runs []run, took time.Duration, ended error) (out kgo.Fetches, judged bool) {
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
			p.setBacklog(nil, 0)
		} else {
			p.setBacklog(rest, p.bytes-r.bytes)
		}
		if r.judged > 0 {
			judged = true
			c.advance(r, now)
		}
		if r.judged > 0 || r.err != nil {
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
		if r.err == nil || errors.Is(ended, context.Canceled) {
			continue
		}
		p.retryAt = now.Add(max(min(firstBackoff<<min(p.failures, 10), lastBackoff), min(took, longestBackoff)))
		// That the poll's deadline cut one try short is no news.
		if p.failures++; ended == nil || p.failures > 1 {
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

// judge applies the controls to r's records in order, until one has no verdict,
// room have passed, or the quota is spent. It charges for those that pass.
func (c *consumer) judge(ctx context.Context, rules *rules, r *run, room int) {
	v, err := rules.byName(r.p.topic, control.Consume)
	if err != nil {
		r.err = err
		return
	}
	route := c.route(r.p.place)
	left := v.pace.left(route)
	if v.control == nil && left == unlimited {
		r.judged = min(room, len(r.records))
		r.passed, r.end = r.judged, after(r.records[r.judged-1])
		if r.judged < len(r.records) {
			r.bytes = totalSize(r.records[:r.judged])
		}
		if len(v.meters) > 0 { // they may count what they do not limit
			v.pace.charge(route, control.Amount{Messages: int64(r.passed), Bytes: totalSize(r.records[:r.passed])})
		}
		return
	}

	var (
		sub  control.Subject
		used control.Amount
	)
	if v.control != nil {
		if sub, r.err = c.c.identity.subjectFor(ctx, v); r.err != nil {
			return
		}
	}
	for _, rec := range r.records {
		if r.passed == room || used.Messages >= left.Messages || used.Bytes >= left.Bytes {
			break
		}
		fetched, end := size(rec), after(rec)
		d := control.Decision{Verdict: control.Pass}
		// A transaction's marker, under kgo.KeepControlRecords, holds nothing to govern.
		if v.control != nil && !rec.Attrs.IsControl() {
			d, err = v.apply(ctx, &c.scratch, rec, route, rec.Offset, sub)
		}
		if d.Verdict == control.Reject && c.c.cfg.OnReject != nil {
			if err = c.c.cfg.OnReject(ctx, rec, d.Reason); err != nil {
				err = fmt.Errorf("it was rejected, and Config.OnReject failed: %w", err)
			}
		}
		if err != nil {
			r.err = err
			break
		}

		r.judged, r.end, r.bytes = r.judged+1, end, r.bytes+fetched
		if d.Verdict == control.Pass {
			r.records[r.passed] = rec
			r.passed++
			used.Messages, used.Bytes = used.Messages+1, used.Bytes+size(rec)
		} else {
			rec.Recycle()
		}
		if d.Delay > 0 {
			v.pace.pause(d.Delay)
			break
		}
		if d.Verdict == control.Reject && ctx.Err() != nil {
			break // OnReject can be slow
		}
	}
	v.pace.charge(route, used)
}
