package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/filter"
	"github.com/sluice/sluice/franzhook"
	"github.com/sluice/sluice/quota"
	"github.com/sluice/sluice/redact"
	"github.com/sluice/sluice/schema"
	"github.com/sluice/sluice/schema/registry"
)

// policy returns the member's controls and dead-letter writer, with its group's
// plant, if any. It waits for the registry.
func (m *member) policy(ctx context.Context, letters *kgo.Client) (franzhook.Config, error) {
	orders := schema.Payload{Format: schema.AvroBinary, Framing: schema.Confluent}
	for ; orders.Schema == nil; sleep(ctx, 300*time.Millisecond) {
		var err error
		orders.Schema, err = registry.Load(ctx, registry.Config{
			URL: m.Registry, Subject: registrySubject, Grace: time.Second, Timeout: 2 * time.Second,
		})
		if ctx.Err() != nil {
			return franzhook.Config{}, ctx.Err()
		} else if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	consume, err := m.controls(orders)
	cfg := franzhook.Config{
		Topics:         []control.Topic{{Name: m.Topic, Consume: consume}},
		CommitFiltered: m.Group.Mode == commitRecords && m.Group.Protocol == kip848,
	}
	if m.Output != "" {
		cfg.Topics = append(cfg.Topics, control.Topic{Name: m.Output, Produce: control.Chain()})
	}
	if m.Group.Plant != skipsDeadLetters {
		cfg.OnReject = franzhook.DeadLetter{Producer: letters, Topic: m.DeadLetters, IncludeOriginal: m.Group.Plant == keepsOriginals}.Write
	}
	return cfg, err
}

func (m *member) controls(orders schema.Payload) (control.Control, error) {
	rules := []redact.Rule{
		{Path: "$.ssn", Action: redact.Replace("***")},
		{Tag: "PII", Action: redact.Hash(redact.SHA256)},
		{Header: customerHeader, Action: redact.Hash(redact.SHA256)},
		{Path: "$.cards[*]", Action: redact.Mask{KeepLast: 4}},
	}
	if m.Group.Plant == missesARule {
		rules = rules[:len(rules)-1]
	}
	conforming, schemaErr := schema.Filter(orders)
	european, filterErr := filter.New(filter.Config{Payload: orders, Keep: filter.Path("$.region", filter.Equals("EU"))})
	redaction, redactErr := redact.New(redact.Config{Payload: orders, Rules: rules})
	limit, quotaErr := quota.New(quota.Config{MessagesPerSecond: 800})
	if err := errors.Join(schemaErr, filterErr, redactErr, quotaErr); err != nil {
		return nil, err
	}
	if m.Group.Plant == missesTheFilter {
		european = control.Chain()
	}
	all := control.Chain(conforming, european, redaction)
	if m.Group.Plant == dropsInOutage {
		all = droppingOnError(all)
	}
	// One member in three has a quota, which it reaches when it catches up.
	if m.Member == 0 {
		return control.Chain(all, limit), nil
	}
	return all, nil
}

func droppingOnError(c control.Control) control.Control {
	return control.Func(func(rec *control.Record, sub control.Subject) (control.Decision, error) {
		d, err := c.Apply(rec, sub)
		if err != nil {
			return control.Decision{Verdict: control.Drop}, nil
		}
		return d, nil
	})
}
