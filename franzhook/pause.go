package franzhook

import (
	"maps"
	"slices"
	"time"
)

// backlogLimit is how many bytes of waiting records make the consumer stop
// reading ahead. One fetch from each broker can come on top.
const backlogLimit = 64 << 20

// limitBacklog keeps the backlogs long enough that a quota is never left unused
// while a resumed partition waits for its fetch, and otherwise short.
func (c *consumer) limitBacklog(now time.Time, theirs places) {
	stuck := func(p *partition) bool { return p.failures > 0 || theirs.has(p.place) }
	var stuckBytes, movingBytes int64
	for _, p := range c.waiting {
		if stuck(p) {
			stuckBytes += p.bytes
		} else {
			movingBytes += p.bytes
		}
	}
	if stuckBytes > backlogLimit {
		c.reconcile()
		c.giveBack(stuck)
	}

	c.pausing.Lock()
	ours := maps.Clone(c.paused)
	c.pausing.Unlock()
	want := make(places)
	for _, p := range c.waiting {
		if stuck(p) {
			want[p.place] = len(p.backlog) > 0 || now.Before(p.retryAt)
			continue
		}
		enough := p.rate(now) * c.horizon.Seconds()
		if !ours[p.place] {
			enough *= 2 // each pause can waste a fetch, so let them be few
		}
		want[p.place] = float64(len(p.backlog)) > enough
		if movingBytes > backlogLimit && len(p.backlog) > 0 {
			want[place{p.topic, wholeTopic}] = true
		}
	}
	maps.DeleteFunc(want, func(_ place, pause bool) bool { return !pause })
	c.setPaused(want)
}

// places is a set of partitions and whole topics.
type places map[place]bool

func (s places) has(at place) bool { return s[at] || s[place{at.topic, wholeTopic}] }

// setPaused makes want the consumer's own pauses, less any that are the application's.
func (c *consumer) setPaused(want places) {
	c.pausing.Lock()
	defer c.pausing.Unlock()
	if len(want) == 0 && len(c.paused) == 0 {
		return
	}
	theirs := c.otherPauses()
	maps.DeleteFunc(want, func(at place, _ bool) bool { return theirs[at] })
	if topics, partitions := want.without(c.paused); len(topics)+len(partitions) > 0 {
		c.c.inner.PauseFetchTopics(topics...)
		c.c.inner.PauseFetchPartitions(partitions)
	}
	if topics, partitions := c.paused.without(want); len(topics)+len(partitions) > 0 {
		c.c.inner.ResumeFetchTopics(topics...)
		c.c.inner.ResumeFetchPartitions(partitions)
	}
	c.paused = want
}

// without returns the places that are not in other, as kgo takes them.
func (s places) without(other places) (topics []string, partitions map[string][]int32) {
	partitions = make(map[string][]int32)
	for at := range s {
		switch {
		case other[at]:
		case at.partition == wholeTopic:
			topics = append(topics, at.topic)
		default:
			partitions[at.topic] = append(partitions[at.topic], at.partition)
		}
	}
	return topics, partitions
}

func placesOf(topics []string, partitions map[string][]int32) places {
	s := make(places)
	for _, topic := range topics {
		s[place{topic, wholeTopic}] = true
	}
	for topic, ids := range partitions {
		for _, id := range ids {
			s[place{topic, id}] = true
		}
	}
	return s
}

func (c *consumer) pausedByApplication() places {
	c.pausing.Lock()
	defer c.pausing.Unlock()
	return c.otherPauses()
}

// otherPauses asks kgo, since callbacks pause through the inner client.
func (c *consumer) otherPauses() places {
	all := placesOf(c.c.inner.PauseFetchTopics(), c.c.inner.PauseFetchPartitions(nil))
	maps.DeleteFunc(all, func(at place, _ bool) bool { return c.paused[at] })
	return all
}

// pause pauses for the application, and returns all that it has paused.
func (c *consumer) pause(topics []string, partitions map[string][]int32) ([]string, map[string][]int32) {
	c.pausing.Lock()
	defer c.pausing.Unlock()
	rules := c.c.rules.Load()
	topics, partitions = rules.kafkaNames(topics), rules.byKafkaName(partitions)
	for at := range placesOf(topics, partitions) {
		delete(c.paused, at)
	}
	return placesOf(c.c.inner.PauseFetchTopics(topics...), c.c.inner.PauseFetchPartitions(partitions)).without(c.paused)
}

// resume ends the application's pauses, and none of the consumer's.
func (c *consumer) resume(topics []string, partitions map[string][]int32) {
	c.pausing.Lock()
	defer c.pausing.Unlock()
	rules := c.c.rules.Load()
	topics, partitions = placesOf(rules.kafkaNames(topics), rules.byKafkaName(partitions)).without(c.paused)
	c.c.inner.ResumeFetchTopics(topics...)
	c.c.inner.ResumeFetchPartitions(partitions)
	c.wake()
}

// PauseFetchTopics is [kgo.Client.PauseFetchTopics]. The pauses with which the
// client holds back a throttled topic are not listed, and are kept apart.
func (c *Client) PauseFetchTopics(topics ...string) []string {
	paused, _ := c.consumer.pause(topics, nil)
	slices.Sort(paused)
	return paused
}

// PauseFetchPartitions is [kgo.Client.PauseFetchPartitions]. The pauses with
// which the client holds back a partition are not listed, and are kept apart.
func (c *Client) PauseFetchPartitions(topicPartitions map[string][]int32) map[string][]int32 {
	_, paused := c.consumer.pause(nil, topicPartitions)
	return paused
}

// ResumeFetchTopics is [kgo.Client.ResumeFetchTopics].
func (c *Client) ResumeFetchTopics(topics ...string) { c.consumer.resume(topics, nil) }

// ResumeFetchPartitions is [kgo.Client.ResumeFetchPartitions].
func (c *Client) ResumeFetchPartitions(topicPartitions map[string][]int32) {
	c.consumer.resume(nil, topicPartitions)
}
