package franzhook

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// consumer governs records on their way from kgo.
//
// It takes what kgo has fetched into a backlog for each partition, and judges a
// record only when a poll can return it. kgo counts every record it has handed
// over as consumed, so the consumer keeps each way of committing away from the
// backlog:
//
//   - Autocommit always runs on marks. In kgo's default and greedy modes the
//     consumer does the marking, at the moments when kgo would.
//   - The wrapper's own commit methods, and a transaction's end, use the
//     position up to which records have been judged.
//   - A rebalance callback is handed the inner client, so the backlog is given
//     back to kgo before one runs.
type consumer struct {
	c       *Client
	mode    commitMode
	block   bool // kgo.BlockRebalanceOnPoll
	session bool // of a GroupTransactSession
	// horizon is how long a resumed partition may go unfetched: kgo does not
	// interrupt a fetch that is waiting on idle partitions.
	horizon time.Duration
	brokers brokers

	// turn is held for the length of a poll, and guards scratch.
	turn    chan struct{}
	scratch scratch
	// committing is held for the length of a CommitRecords.
	committing chan struct{}

	// A seek holds mu while kgo waits for its fetch hooks. So that those may
	// count and pause, as they may with kgo, the next four do without mu.
	held      held
	interrupt atomic.Pointer[context.CancelFunc] // ends the poll's present wait
	pausing   sync.Mutex                         // guards paused; taken after mu
	paused    places                             // by the consumer, not the application

	mu         sync.Mutex
	partitions map[place]*partition
	waiting    []*partition // those with a backlog or a failure, next to be served first
	unmarked   []*partition // those that have moved since the consumer last marked
	refusals   kgo.Fetches  // errors for the next poll
	tails      bool         // some partition may end in filtered records that are not committed
	tailsDue   time.Time    // when to look at those next

	taking    bool      // kgo may have handed over records that are in no backlog yet
	took      sync.Cond // taking, or callbacks, has changed
	halts     int       // while positive, nothing is taken or judged
	callbacks int       // rebalance callbacks that are running

	// kgo can go on fetching a partition for a moment after saying that it is
	// gone. Those records would skip the backlog that was forgotten, so they are
	// ignored until the next assignment.
	revoked places
	lost    bool // all of them

	// Under BlockRebalanceOnPoll: whether kgo is blocking rebalances, and
	// whether that is for records that the application has.
	blocking, appBlocking bool
}

type commitMode uint8

const (
	noGroup    commitMode = iota
	onNextPoll            // kgo's default
	onPoll                // kgo.GreedyAutoCommit
	onMark                // kgo.AutoCommitMarks
	byHand                // kgo.DisableAutoCommit, and transactions
)

// marksItself reports whether the consumer does the marking.
func (m commitMode) marksItself() bool { return m == onNextPoll || m == onPoll }

func (m commitMode) autocommits() bool { return m.marksItself() || m == onMark }

func (c *consumer) init(client *Client, session bool) {
	given := client.given
	c.c, c.session = client, session
	switch {
	case value[string](given, kgo.ConsumerGroup) == "":
		c.mode = noGroup
	case value[bool](given, kgo.DisableAutoCommit) || given.transactional():
		c.mode = byHand
	case value[bool](given, kgo.AutoCommitMarks):
		c.mode = onMark
	case value[bool](given, kgo.GreedyAutoCommit):
		c.mode = onPoll
	default:
		c.mode = onNextPoll
	}
	c.block = value[bool](given, kgo.BlockRebalanceOnPoll)
	c.horizon = value[time.Duration](given, kgo.FetchMaxWait) + time.Second
	c.turn, c.committing = make(chan struct{}, 1), make(chan struct{}, 1)
	c.partitions = make(map[place]*partition)
	c.paused, c.revoked = make(places), make(places)
	c.took.L = &c.mu
}

// place is a partition, or with wholeTopic all of a topic's.
type place struct {
	topic     string
	partition int32
}

const wholeTopic = -1

// offsets is the shape in which kgo takes and gives positions.
type offsets map[string]map[int32]kgo.EpochOffset

func (o *offsets) set(at place, to kgo.EpochOffset) {
	if *o == nil {
		*o = make(offsets)
	}
	if (*o)[at.topic] == nil {
		(*o)[at.topic] = make(map[int32]kgo.EpochOffset)
	}
	(*o)[at.topic][at.partition] = to
}

func (o offsets) get(at place) (kgo.EpochOffset, bool) {
	found, ok := o[at.topic][at.partition]
	return found, ok
}

func before(r *kgo.Record) kgo.EpochOffset {
	return kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset}
}

func after(r *kgo.Record) kgo.EpochOffset {
	return kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
}

// brokers knows which broker each partition was last fetched from, which with
// follower fetching is not its leader.
type brokers struct {
	mu sync.Mutex
	of map[place]int32
}

func (b *brokers) set(at place, broker int32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.of == nil {
		b.of = make(map[place]int32)
	}
	b.of[at] = broker
}

func (b *brokers) get(at place) int32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.of[at]
}
