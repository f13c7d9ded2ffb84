// Package redact replaces, hashes, masks or removes parts of a record, and
// leaves every other byte as it was.
//
// A missing field, a null and a tombstone stay as they are. A name that occurs
// twice is redacted in every copy. Where two rules select the same value, or
// one holds the other, the outer and then the earlier wins.
//
// A record is unredactable if its value is unreadable, if a selected value has
// a type that the action does not fit, or if a path meets a value of the wrong
// shape. Its whole value is then redacted: it passes empty, with [Header] added
// and the decision's Reason set. See [Config.Reject] for the alternative.
package redact

import (
	"errors"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/payload"
	"github.com/sluice/sluice/internal/view"
	"github.com/sluice/sluice/schema"
)

// Header is the header of a record whose whole value was redacted. It holds the
// text of the control.Cause, such as "wrong-type".
const Header = "sluice-redacted"

const name = "redact"

// Config describes a redaction.
type Config struct {
	// Payload describes the values. With a schema, New checks that each rule
	// selects something and fits it.
	Payload schema.Payload
	Rules   []Rule
	// Direction is control.Produce for a producer's redaction, which rejects
	// unredactable records and may only hash keys. The default is to consume.
	Direction control.Direction
	// Reject rejects an unredactable record instead of passing it empty.
	Reject bool
	// Conform makes a changed value unredactable unless it still conforms to
	// its schema, and has New refuse rules that cannot. Set it after
	// schema.Enforce, which sees only the value before redaction.
	Conform bool
}

// Rule selects values by exactly one of Path, Tag, Header and Key.
type Rule struct {
	// Path is a JSONPath (RFC 9535) made of names, indexes, * and .., such as
	// "$.payments[*].card".
	Path string
	// Tag selects each field whose "confluent:tags" holds it, in the latest
	// schema, the record's own, or one between. In a tagged array, map
	// or object, any action but Remove applies to each scalar inside.
	Tag string
	// Header selects the raw value of each header with this name, and Key the
	// raw key. Both apply to tombstones and wholly redacted records too.
	Header string
	Key    bool

	Action Action
	// Lenient lets Path be one that the schema does not describe, and makes a
	// value of the wrong shape select nothing.
	Lenient bool
	// Exempt lifts the rule for some subjects.
	Exempt Exempt
}

// Exempt lists subjects; matching any entry is enough. Client ids are
// self-declared, so they exempt nobody.
type Exempt struct {
	// Users are user ids.
	Users []string
	// Claims gives, for a token claim, the values that exempt.
	Claims map[string][]string
}

// New returns the control that applies the rules. Its name is "redact". The
// error joins a *control.ConfigError for each fault.
func New(cfg Config) (control.Control, error) {
	p := cfg.Payload
	reader, err := payload.NewReader(name, view.Format(p.Format), payload.Framing(p.Framing), (*view.Source)(p.Schema), view.Limits(p.Limits))
	faults := []error{err}
	var known view.Schema
	if err == nil {
		known = reader.Schema()
	}
	if cfg.Conform && p.Schema == nil {
		faults = append(faults, &control.ConfigError{Control: name, Index: -1, Problem: "there is no schema to conform to; give one"})
	}
	r := &redactor{reader: reader, reject: cfg.Reject || cfg.Direction == control.Produce, conform: cfg.Conform}
	for i, given := range cfg.Rules {
		compiled, err := compile(given, &cfg, known)
		switch {
		case err != nil:
			faults = append(faults, &control.ConfigError{Control: name, Rule: given.label(), Index: i, Problem: err.Error()})
		case given.Key || given.Header != "":
			r.rawRules = append(r.rawRules, compiled)
			r.mergesKeys = r.mergesKeys || compiled.mergesKeys()
		default:
			r.valueRules = append(r.valueRules, compiled)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return r, nil
}
