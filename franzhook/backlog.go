package franzhook

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// partition is where one partition's records stand. Its positions, in order:
//
//	start <= returned <= judged <= backlog < taken
//
// After a seek, returned can be before start.
type partition struct {
	place
	topicID [16]byte
	fetched kgo.FetchPartition // the latest watermarks

	start    kgo.EpochOffset // where consuming began
	returned int64           // after the last record that a poll returned; zero if none has
	judged   kgo.EpochOffset // after the last record that was returned, dropped or rejected
	moved    bool            // judged is worth committing
	taken    int64           // after the last record that kgo handed over
	// replay is set when kgo was sent back to before judged: the records up
	// to there will come again, and are to be skipped.
	replay bool

	backlog []*kgo.Record
	count   int64  // of the backlog, even while a poll has it
	bytes   int64  // likewise
	all     *held  // the consumer's, of which those two are a part
	judging bool   // a poll has the backlog, outside the lock
	version uint32 // changes when what that poll has becomes void

	failures int // in a row, at the first record of the backlog
	retryAt  time.Time

	recent   float64 // about how many records were judged in the last second
	recentAt time.Time

	isWaiting, isUnmarked bool // it is in the consumer's list of that name
}

// held is the sum of the backlogs. It can be read without the consumer's lock.
type held struct{ records, bytes atomic.Int64 }

func (c *consumer) newPartition(at place, start kgo.EpochOffset) *partition {
	p := &partition{place: at, start: start, judged: start, taken: start.Offset, all: &c.held}
	c.partitions[at] = p
	return p
}

// sought begins a forgotten partition again where a seek has put it. Records
// that were returned from before there may still be uncommitted, and no tail may
// be committed past them.
func (c *consumer) sought(at place, to kgo.EpochOffset, returned int64) *partition {
	p := c.newPartition(at, to)
	p.returned = min(returned, to.Offset)
	return p
}

func (p *partition) setBacklog(records []*kgo.Record, bytes int64) {
	count := int64(len(records))
	p.all.records.Add(count - p.count)
	p.all.bytes.Add(bytes - p.bytes)
	p.backlog, p.count, p.bytes = records, count, bytes
}

func (p *partition) holdsRecords() bool { return p.judging || len(p.backlog) > 0 }

func (p *partition) dropBacklog() {
	recycle(p.backlog)
	p.setBacklog(nil, 0)
	p.judging = false
	p.version++
}

func (p *partition) rate(now time.Time) float64 {
	return p.recent * math.Exp(-now.Sub(p.recentAt).Seconds())
}

func recycle(records []*kgo.Record) {
	for _, r := range records {
		r.Recycle()
	}
}

func totalSize(records []*kgo.Record) (n int64) {
	for _, r := range records {
		n += size(r)
	}
	return n
}

// take adds the records that kgo handed over to the backlogs, and returns the errors.
func (c *consumer) take(fetches kgo.Fetches) (errs kgo.Fetches) {
	var (
		marks    = sync.OnceValue(c.marksOrCommits)
		restarts offsets
	)
	for _, f := range fetches {
		for _, t := range f.Topics {
			for _, fp := range t.Partitions {
				records := fp.Records
				if fp.Records = nil; fp.Err != nil {
					errs = append(errs, errorFetch(t.Topic, t.TopicID, fp))
				}
				at := place{t.Topic, fp.Partition}
				if len(records) == 0 || c.lost || c.revoked[at] {
					recycle(records)
					continue
				}
				p, first := c.partitions[at], before(records[0])
				if p == nil {
					p = c.newPartition(at, first)
				}
				var behindMarks bool
				switch {
				case first.Offset < p.taken:
					behindMarks = p.jumpBack(first) && c.mode.marksItself()
				case p.taken == p.start.Offset && p.judged == p.start:
					// It begins after a commit or a seek, which may have left the log, and
					// whose epoch may be later than the record's.
					p.start, p.judged = first, first
					if c.mode.marksItself() {
						mark, ok := marks().get(at)
						behindMarks = ok && after(records[0]).Less(mark)
					}
				}
				// Marks never go backwards, but the commits they stand in for do.
				if behindMarks {
					restarts.set(at, first)
					p.start, p.judged, p.taken = first, first, first.Offset
					recycle(records)
					continue
				}
				p.topicID, p.fetched = t.TopicID, fp
				p.fetched.Err = nil
				c.add(p, records)
			}
		}
	}
	c.c.inner.SetOffsets(restarts)
	return errs
}

// jumpBack follows kgo to an earlier offset, as when a log was truncated. It
// reports whether that is before records that were already judged.
func (p *partition) jumpBack(to kgo.EpochOffset) bool {
	p.replay = false
	if to.Offset >= p.judged.Offset {
		keep, _ := slices.BinarySearchFunc(p.backlog, to.Offset, byOffset)
		recycle(p.backlog[keep:])
		p.setBacklog(p.backlog[:keep:keep], totalSize(p.backlog[:keep]))
		return false
	}
	p.dropBacklog()
	p.start, p.judged, p.returned = to, to, min(p.returned, to.Offset)
	return true
}

func byOffset(r *kgo.Record, offset int64) int { return cmp.Compare(r.Offset, offset) }

func (c *consumer) add(p *partition, records []*kgo.Record) {
	p.taken = records[len(records)-1].Offset + 1
	if p.replay {
		seen, _ := slices.BinarySearchFunc(records, p.judged.Offset, byOffset)
		recycle(records[:seen])
		records, p.replay = records[seen:], p.taken < p.judged.Offset
	}
	if len(records) == 0 {
		return
	}
	if bytes := p.bytes + totalSize(records); len(p.backlog) == 0 {
		p.setBacklog(slices.Clip(records), bytes)
	} else {
		p.setBacklog(append(p.backlog, records...), bytes)
	}
	if !p.isWaiting {
		p.isWaiting, c.waiting = true, append(c.waiting, p)
	}
}

func errorFetch(topic string, id [16]byte, fp kgo.FetchPartition) kgo.Fetch {
	return kgo.Fetch{Topics: []kgo.FetchTopic{{Topic: topic, TopicID: id, Partitions: []kgo.FetchPartition{fp}}}}
}

// forgetIf drops all that is known of some partitions. That is safe only where
// kgo will not go on from where it was.
func (c *consumer) forgetIf(gone func(*partition) bool) {
	for at, p := range c.partitions {
		if gone(p) {
			p.dropBacklog()
			delete(c.partitions, at)
		}
	}
	forgotten := func(p *partition) bool { return c.partitions[p.place] != p }
	c.waiting = slices.DeleteFunc(c.waiting, forgotten)
	c.unmarked = slices.DeleteFunc(c.unmarked, forgotten)
}

func (c *consumer) forgetAll() { c.forgetIf(func(*partition) bool { return true }) }

// reconcile forgets the partitions that kgo has let go of, and follows those that
// it has moved without the wrapper, as by a seek in a callback. No poll may be
// taking records.
func (c *consumer) reconcile() {
	if c.mode == noGroup {
		return
	}
	uncommitted := offsets(c.c.inner.UncommittedOffsets())
	committed := sync.OnceValue(c.c.inner.CommittedOffsets)
	seeks := make(map[*partition]kgo.EpochOffset)
	c.forgetIf(func(p *partition) bool {
		at, ok := uncommitted.get(p.place)
		if !ok {
			at, ok = offsets(committed()).get(p.place)
		}
		if ok && at.Offset != p.taken {
			seeks[p] = at
		}
		return !ok || at.Offset != p.taken
	})
	for old, to := range seeks {
		c.sought(old.place, to, old.returned)
	}
}

// giveBack empties some partitions' backlogs and has kgo fetch them again, so
// that kgo no longer counts them as consumed.
func (c *consumer) giveBack(which func(*partition) bool) {
	var (
		marks = sync.OnceValue(c.marksOrCommits)
		seeks offsets
	)
	for _, p := range c.waiting {
		if !p.holdsRecords() || !which(p) {
			continue
		}
		to := p.judged
		// A seek also sets the mark, which must not pass a record that the
		// application is still working on. A commit from before the start may
		// have left the log, and seeking to it would reset the partition.
		if c.mode.autocommits() {
			if mark, ok := marks().get(p.place); !ok || mark.Offset < p.start.Offset {
				to = p.start
			} else if mark.Offset < to.Offset {
				to = mark
			}
		}
		p.dropBacklog()
		p.taken, p.replay = to.Offset, to.Offset < p.judged.Offset
		seeks.set(p.place, to)
	}
	c.c.inner.SetOffsets(seeks)
}
