package franzhook

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// markJudged marks every partition up to where it has been judged.
func (c *consumer) markJudged() {
	if len(c.unmarked) == 0 {
		return
	}
	var marks offsets
	for _, p := range c.unmarked {
		marks.set(p.place, p.judged)
		p.isUnmarked = false
	}
	clear(c.unmarked)
	c.unmarked = c.unmarked[:0]
	c.c.inner.MarkCommitOffsets(marks)
}

// hasTail reports whether the last records judged were dropped or rejected. The
// application never sees those, so it cannot mark or commit them.
func (p *partition) hasTail() bool { return p.judged.Offset > max(p.returned, p.start.Offset) }

// stretch moves a position just after the last returned record over the tail.
func (c *consumer) stretch(at place, to kgo.EpochOffset) kgo.EpochOffset {
	if p := c.partitions[at]; p != nil && p.returned > 0 && p.returned == to.Offset && p.hasTail() {
		return p.judged
	}
	return to
}

func (c *consumer) stretchAll(given offsets) (stretched offsets) {
	for topic, partitions := range given {
		for partition, to := range partitions {
			at := place{topic, partition}
			stretched.set(at, c.stretch(at, to))
		}
	}
	return stretched
}

// marksOrCommits is how far the application has said it is done, by whatever
// client it said so.
func (c *consumer) marksOrCommits() offsets {
	// In this order, a commit that ends between the two calls is not missed.
	marked := c.c.inner.MarkedOffsets()
	done := offsets(c.c.inner.CommittedOffsets())
	for topic, partitions := range marked {
		for partition, to := range partitions {
			done.set(place{topic, partition}, to)
		}
	}
	return done
}

// freeTails returns the ends of the tails that are not committed though all
// before them is done, and whether there are others that are not committed.
func (c *consumer) freeTails() (free offsets, more bool) {
	done := c.marksOrCommits()
	for _, p := range c.partitions {
		switch at, _ := done.get(p.place); {
		case !p.hasTail() || at.Offset >= p.judged.Offset:
		case at.Offset >= p.returned:
			free.set(p.place, p.judged)
		default:
			more = true
		}
	}
	return free, more
}

// markTails marks the tails that no unmarked record comes before.
func (c *consumer) markTails() {
	if c.mode == onMark && c.tails {
		var free offsets
		free, c.tails = c.freeTails()
		c.c.inner.MarkCommitOffsets(free)
	}
}

const (
	// How often a poll looks for tails to mark, and to commit.
	markTailsEvery   = 100 * time.Millisecond
	commitTailsEvery = time.Second
)

// commitTails marks or commits the free tails, now and then.
func (c *consumer) commitTails(ctx context.Context) {
	if c.mode != onMark && c.mode != byHand {
		return
	}
	var free offsets
	c.mu.Lock()
	switch now := time.Now(); {
	case !c.tails || now.Before(c.tailsDue):
	case c.mode == onMark:
		c.markTails()
		c.tailsDue = now.Add(markTailsEvery)
	default:
		free, c.tails = c.freeTails()
		c.tails = c.tails || len(free) > 0 // until the commit is seen to have worked
		c.tailsDue = now.Add(commitTailsEvery)
	}
	c.mu.Unlock()
	if len(free) > 0 {
		c.c.inner.CommitOffsetsSync(ctx, free, nil)
	}
}

func ends(rs []*kgo.Record) (all offsets) {
	for _, r := range rs {
		at := place{r.Topic, r.Partition}
		if old, ok := all.get(at); !ok || old.Less(after(r)) {
			all.set(at, after(r))
		}
	}
	return all
}

// MarkCommitRecords is [kgo.Client.MarkCommitRecords]. Marking the last record
// returned from a partition also marks the dropped and rejected ones behind it.
func (c *Client) MarkCommitRecords(rs ...*kgo.Record) {
	if c.consumer.mode != onMark {
		return
	}
	c.consumer.mu.Lock()
	defer c.consumer.mu.Unlock()
	c.inner.MarkCommitRecords(rs...)
	if !c.consumer.tails {
		return
	}
	var further offsets
	for _, r := range rs {
		at := place{r.Topic, r.Partition}
		if to := c.consumer.stretch(at, after(r)); to != after(r) {
			further.set(at, to)
		}
	}
	c.inner.MarkCommitOffsets(further)
}

// MarkCommitOffsets is [Client.MarkCommitRecords] for offsets.
func (c *Client) MarkCommitOffsets(unmarked map[string]map[int32]kgo.EpochOffset) {
	if c.consumer.mode != onMark {
		return
	}
	c.consumer.mu.Lock()
	defer c.consumer.mu.Unlock()
	c.inner.MarkCommitOffsets(c.consumer.stretchAll(unmarked))
}

// MarkedOffsets is [kgo.Client.MarkedOffsets].
func (c *Client) MarkedOffsets() map[string]map[int32]kgo.EpochOffset {
	if c.consumer.mode != onMark {
		return nil
	}
	c.consumer.mu.Lock()
	defer c.consumer.mu.Unlock()
	c.consumer.markTails()
	return c.inner.MarkedOffsets()
}

// CommitMarkedOffsets is [kgo.Client.CommitMarkedOffsets].
func (c *Client) CommitMarkedOffsets(ctx context.Context) error {
	if len(c.MarkedOffsets()) == 0 {
		return nil
	}
	return c.inner.CommitMarkedOffsets(ctx)
}

// UncommittedOffsets is [kgo.Client.UncommittedOffsets]. It counts the records
// that polls have returned, dropped or rejected, and none that is still waiting.
func (c *Client) UncommittedOffsets() map[string]map[int32]kgo.EpochOffset {
	c.consumer.mu.Lock()
	defer c.consumer.mu.Unlock()
	var (
		all       offsets
		handed    = offsets(c.inner.UncommittedOffsets())
		committed = offsets(c.inner.CommittedOffsets())
	)
	for _, p := range c.consumer.partitions {
		commit, hasCommit := committed.get(p.place)
		_, ahead := handed.get(p.place)
		// After going back, kgo can be level with the commit when judged is not.
		level := hasCommit && commit.Offset == p.taken && commit.Offset != p.judged.Offset
		if p.moved && (ahead || level) && (!hasCommit || commit != p.judged) {
			all.set(p.place, p.judged)
		}
	}
	return all
}

// CommitUncommittedOffsets commits the [Client.UncommittedOffsets], as
// [kgo.Client.CommitUncommittedOffsets] does.
func (c *Client) CommitUncommittedOffsets(ctx context.Context) error {
	return c.commit(ctx, c.UncommittedOffsets())
}

// CommitRecords is [kgo.Client.CommitRecords]. It also commits, in any
// partition, the dropped and rejected records that no uncommitted one comes
// before, so call it even after a poll that returned nothing.
func (c *Client) CommitRecords(ctx context.Context, rs ...*kgo.Record) error {
	// In turn, or one call's tail could be sent after another's later commit.
	select {
	case c.consumer.committing <- struct{}{}:
		defer func() { <-c.consumer.committing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c.consumer.mu.Lock()
	all, _ := c.consumer.freeTails()
	for topic, partitions := range ends(rs) {
		for partition, to := range partitions {
			at := place{topic, partition}
			all.set(at, c.consumer.stretch(at, to))
		}
	}
	c.consumer.mu.Unlock()
	return c.commit(ctx, all)
}

func (c *Client) commit(ctx context.Context, all offsets) (err error) {
	c.inner.CommitOffsetsSync(ctx, all, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, failed error) {
		if err = failed; err != nil {
			return
		}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if err = kerr.ErrorForCode(p.ErrorCode); err != nil {
					return
				}
			}
		}
	})
	return err
}

// CommitOffsets is [kgo.Client.CommitOffsets]. An offset just after the last
// record returned from a partition moves past the dropped and rejected ones behind it.
func (c *Client) CommitOffsets(ctx context.Context, uncommitted map[string]map[int32]kgo.EpochOffset, onDone func(*kgo.Client, *kmsg.OffsetCommitRequest, *kmsg.OffsetCommitResponse, error)) {
	c.inner.CommitOffsets(ctx, c.stretched(uncommitted), onDone)
}

// CommitOffsetsSync is [Client.CommitOffsets], but waits as [kgo.Client.CommitOffsetsSync] does.
func (c *Client) CommitOffsetsSync(ctx context.Context, uncommitted map[string]map[int32]kgo.EpochOffset, onDone func(*kgo.Client, *kmsg.OffsetCommitRequest, *kmsg.OffsetCommitResponse, error)) {
	c.inner.CommitOffsetsSync(ctx, c.stretched(uncommitted), onDone)
}

func (c *Client) stretched(given offsets) offsets {
	c.consumer.mu.Lock()
	defer c.consumer.mu.Unlock()
	return c.consumer.stretchAll(given)
}
