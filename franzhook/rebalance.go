package franzhook

import (
	"context"
	"maps"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	rebalanceFunc = func(context.Context, *kgo.Client, map[string][]int32)
	fetchedFunc   = func(context.Context, *kgo.Client, *kmsg.OffsetFetchResponse) error
	commitFunc    = func(*kgo.Client, *kmsg.OffsetCommitRequest, *kmsg.OffsetCommitResponse, error)
)

// groupOptions returns the options with which the consumer follows its group.
// Each callback takes the place of the application's, and calls it.
func (c *consumer) groupOptions() []kgo.Opt {
	if c.mode == noGroup {
		return nil
	}
	var (
		assigned = value[rebalanceFunc](c.c.given, kgo.OnPartitionsAssigned)
		revoked  = value[rebalanceFunc](c.c.given, kgo.OnPartitionsRevoked)
		lost     = value[rebalanceFunc](c.c.given, kgo.OnPartitionsLost)
		fetched  = value[fetchedFunc](c.c.given, kgo.OnOffsetsFetched)
	)
	if c.session && lost == nil {
		lost = revoked // as kgo's session has it
	}
	opts := []kgo.Opt{
		kgo.OnPartitionsRevoked(func(ctx context.Context, cl *kgo.Client, gone map[string][]int32) {
			c.rebalance(ctx, revoked, gone, placesOf(nil, gone), false)
			if revoked == nil && c.mode.autocommits() { // what kgo does when there is no callback
				cl.CommitOffsetsSync(ctx, cl.MarkedOffsets(), cl.OptValue(kgo.AutoCommitCallback).(commitFunc))
			}
		}),
		kgo.OnPartitionsLost(func(ctx context.Context, _ *kgo.Client, gone map[string][]int32) {
			c.rebalance(ctx, lost, gone, nil, true)
		}),
		kgo.OnOffsetsFetched(func(ctx context.Context, cl *kgo.Client, resp *kmsg.OffsetFetchResponse) error {
			c.rejoined()
			if fetched == nil {
				return nil
			}
			return fetched(ctx, cl, resp)
		}),
	}
	// Not otherwise: having one makes an assignment wait for AllowRebalance.
	if assigned != nil {
		opts = append(opts, kgo.OnPartitionsAssigned(func(ctx context.Context, _ *kgo.Client, added map[string][]int32) {
			c.rebalance(ctx, assigned, added, nil, false)
		}))
	}
	if c.mode.marksItself() {
		opts = append(opts, kgo.AutoCommitMarks())
	}
	return opts
}

// rebalance runs the application's callback, if it has one, at a time when kgo
// counts no waiting record as consumed. Then it forgets the partitions that are gone.
func (c *consumer) rebalance(ctx context.Context, theirs rebalanceFunc, arg map[string][]int32, gone places, lost bool) {
	c.mu.Lock()
	c.callbacks++
	c.took.Broadcast()
	c.halt()
	c.markTails()
	// A session's callbacks do not commit, and a seek could undo that of an abort.
	if theirs != nil && !c.session {
		if !c.taking {
			c.reconcile()
		}
		c.giveBack(func(*partition) bool { return true })
	}
	c.setPaused(nil) // so that the callback sees, and undoes, only its own
	c.mu.Unlock()

	if theirs != nil {
		theirs(ctx, c.c.inner, arg)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetIf(func(p *partition) bool { return lost || gone[p.place] })
	if theirs != nil && !c.taking {
		c.reconcile() // it may have moved a partition
	}
	c.lost = c.lost || lost
	maps.Copy(c.revoked, gone)
	c.callbacks--
	c.goOn()
}

// rejoined is called before kgo fetches from a new assignment.
func (c *consumer) rejoined() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lost && !c.block { // with block, nothing was taken after the loss
		c.halt()
		defer c.goOn()
	}
	c.lost = false
	clear(c.revoked)
}

// halt stops polls from taking records until goOn, and waits until all that
// kgo has handed over is in a backlog. It may release the lock meanwhile.
func (c *consumer) halt() {
	c.halts++
	c.wake()
	// A poll that kgo holds back for a callback has nothing, and would never end.
	for c.taking && (!c.block || c.callbacks == 0) {
		c.took.Wait()
	}
}

func (c *consumer) goOn() {
	c.halts--
	c.wake()
}

// pauseFor runs fn under the lock, while no poll is taking records.
func (c *consumer) pauseFor(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.halt()
	defer c.goOn()
	fn()
}

// AllowRebalance is [kgo.Client.AllowRebalance]. A poll that waits for quota,
// or returns nothing, does not block rebalances.
func (c *Client) AllowRebalance() {
	if !c.consumer.block {
		return
	}
	c.consumer.pauseFor(func() {
		c.consumer.blocking, c.consumer.appBlocking = false, false
		c.inner.AllowRebalance()
	})
}

// enterGate blocks rebalances before a poll returns records that kgo handed
// over earlier. It first waits for any rebalance that is under way.
func (c *consumer) enterGate() {
	if !c.block {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocking {
		return
	}
	c.taking = true
	c.mu.Unlock()
	c.c.inner.PollRecords(cancelled, 1)
	c.mu.Lock()
	c.blocking, c.taking = true, false
	c.took.Broadcast()
	c.reconcile()
}

// leaveGate hands the block on rebalances to the application, or else lifts it
// unless the application still has it from an earlier poll.
func (c *consumer) leaveGate(handOver bool) {
	if !c.block {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if handOver {
		c.appBlocking = c.blocking
	} else if c.blocking && !c.appBlocking {
		c.blocking = false
		c.c.inner.AllowRebalance()
	}
}
