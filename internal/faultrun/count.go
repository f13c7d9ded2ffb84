package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/franzhook"
)

// count reads what each group processed, logged and wrote to Kafka.
func (r *run) count(ctx context.Context) ([]result, error) {
	if err := r.checkProtocols(ctx); err != nil {
		return nil, err
	}
	var results []result
	for _, g := range r.groups {
		cfg := g.config
		t := newTally(r.orders, cfg.Group.Mode == transaction)
		t.calm, t.harms[lag] = r.began.Add(r.duration), int(g.lag)
		log, logErr := os.ReadFile(filepath.Join(cfg.Dir, logName))
		t.log(log)
		err := errors.Join(logErr,
			readJournals(cfg.Dir, t.entry),
			r.readTopic(ctx, cfg.DeadLetters, func(rec *kgo.Record) { t.deadLetter(deliveryOf(rec), r.placeIn(rec)) }),
		)
		if cfg.Output != "" {
			err = errors.Join(err, r.readTopic(ctx, cfg.Output, func(rec *kgo.Record) { t.delivery(deliveryOf(rec)) }))
		}
		if err != nil {
			return nil, g.explain(err)
		}
		results = append(results, result{cfg.Group, t.harms, g.kills, t.outages, 100 * t.early / t.kept, t.repeats})
	}
	return results, nil
}

// placeIn returns the place in the orders' topic that a dead letter names, or one
// that no record has.
func (r *run) placeIn(letter *kgo.Record) place {
	for _, h := range letter.Headers {
		var about struct {
			Topic, Cause string
			Partition    int32
			Offset       int64
		}
		if h.Key == franzhook.DeadLetterHeader && json.Unmarshal(h.Value, &about) == nil && about.Topic == r.topic && about.Cause != "" {
			return place{about.Partition, about.Offset}
		}
	}
	return place{-1, -1}
}

// checkProtocols asks the brokers, since kgo falls back to the classic protocol unasked.
func (r *run) checkProtocols(ctx context.Context) error {
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, r.client)
	if err != nil {
		return err
	}
	used := map[string]protocol{}
	for _, g := range listed.Groups {
		used[g.Group] = protocol(strings.ToLower(g.GroupType))
	}
	for _, g := range r.groups {
		if got := used[g.config.ID]; got != g.config.Group.Protocol {
			return g.explain(fmt.Errorf("the group used the protocol %q", got))
		}
	}
	return nil
}

// readTopic gives visit the committed records of a topic with one partition. It
// appends a record of its own, to know the end by.
func (r *run) readTopic(ctx context.Context, topic string, visit func(*kgo.Record)) error {
	end, err := r.client.ProduceSync(ctx, &kgo.Record{Topic: topic}).First()
	if err != nil {
		return err
	}
	reader, err := kgo.NewClient(kgo.SeedBrokers(r.cluster.Brokers()...), kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for rec := range fetches.RecordsAll() {
			if rec.Offset == end.Offset {
				return nil
			}
			visit(rec)
		}
	}
}
