package franzhook

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// SetOffsets is [kgo.Client.SetOffsets]. It is also the way to skip a record at
// which a partition is waiting. As in kgo, autocommit takes the new position for
// done, so first finish the records that were returned before it.
func (c *Client) SetOffsets(setOffsets map[string]map[int32]kgo.EpochOffset) {
	con := &c.consumer
	con.pauseFor(func() {
		returned := make(map[place]int64)
		con.forgetIf(func(p *partition) bool {
			returned[p.place] = p.returned
			to, ok := offsets(setOffsets).get(p.place)
			return ok && to.Offset >= 0
		})
		c.inner.SetOffsets(setOffsets)
		if con.mode == noGroup {
			return
		}
		// As in kgo, the new position counts as uncommitted.
		accepted := offsets(c.inner.UncommittedOffsets())
		for topic, partitions := range setOffsets {
			for id, to := range partitions {
				at := place{topic, id}
				if now, ok := accepted.get(at); ok && now == to {
					con.sought(at, to, returned[at]).moved = true
				}
			}
		}
	})
}

// AddConsumeTopics is [kgo.Client.AddConsumeTopics], and takes aliases too. A
// topic that is refused is not added, and is a fetch error in the next poll.
func (c *Client) AddConsumeTopics(topics ...string) {
	rules := c.rules.Load()
	var open []string
	for _, alias := range topics {
		if topic, ok := c.consumer.open(rules, alias); ok {
			open = append(open, topic)
		}
	}
	c.inner.AddConsumeTopics(open...)
}

// AddConsumePartitions is [kgo.Client.AddConsumePartitions]. It treats aliases
// and refused topics as [Client.AddConsumeTopics] does.
func (c *Client) AddConsumePartitions(partitions map[string]map[int32]kgo.Offset) {
	rules := c.rules.Load()
	named := make(map[string]map[int32]kgo.Offset, len(partitions))
	for alias, starts := range partitions {
		topic, ok := c.consumer.open(rules, alias)
		if !ok {
			continue
		}
		if named[topic] == nil {
			named[topic] = make(map[int32]kgo.Offset, len(starts))
		}
		maps.Copy(named[topic], starts)
	}
	c.inner.AddConsumePartitions(named)
}

// open returns the Kafka topic to consume, or leaves its refusal for the next poll.
func (c *consumer) open(rules *rules, alias string) (topic string, ok bool) {
	_, topic, err := rules.byAlias(alias, control.Consume)
	if err == nil {
		return topic, true
	}
	err = &RecordError{Direction: control.Consume, Topic: alias, Partition: -1, Offset: -1, Err: err}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusals = append(c.refusals, errorFetch(alias, [16]byte{}, kgo.FetchPartition{Partition: -1, Err: err}))
	c.wake()
	return "", false
}

// RemoveConsumePartitions is [kgo.Client.RemoveConsumePartitions].
func (c *Client) RemoveConsumePartitions(partitions map[string][]int32) {
	if c.consumer.mode != noGroup || value[bool](c.given, kgo.ConsumeRegex) {
		return // as kgo does
	}
	partitions = c.rules.Load().byKafkaName(partitions)
	gone := placesOf(nil, partitions)
	c.consumer.pauseFor(func() {
		c.consumer.forgetIf(func(p *partition) bool { return gone[p.place] })
		c.inner.RemoveConsumePartitions(partitions)
	})
}

// PurgeTopicsFromConsuming is [kgo.Client.PurgeTopicsFromConsuming].
func (c *Client) PurgeTopicsFromConsuming(topics ...string) {
	c.consumer.purge(topics, c.inner.PurgeTopicsFromConsuming)
}

// PurgeTopicsFromClient is [kgo.Client.PurgeTopicsFromClient].
func (c *Client) PurgeTopicsFromClient(topics ...string) {
	c.consumer.purge(topics, c.inner.PurgeTopicsFromClient)
}

func (c *consumer) purge(topics []string, purge func(...string)) {
	topics = c.c.rules.Load().kafkaNames(topics)
	purged := func(p *partition) bool { return slices.Contains(topics, p.topic) }
	c.mu.Lock()
	c.halt()
	if c.mode != noGroup {
		// kgo keeps a purged partition's position until it is revoked.
		if !c.taking {
			c.reconcile()
		}
		c.giveBack(purged)
	}
	c.mu.Unlock()

	purge(topics...) // it waits for any metadata update, so not under the lock

	c.mu.Lock()
	defer c.mu.Unlock()
	// In a group, what was judged can be committed until the revocation. But if
	// the topic is added again, no replay may skip what kgo would repeat.
	c.forgetIf(func(p *partition) bool { return purged(p) && (c.mode == noGroup || p.replay) })
	c.goOn()
}
