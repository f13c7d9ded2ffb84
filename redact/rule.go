package redact

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/jsonpath"
	"github.com/sluice/sluice/internal/payload"
	"github.com/sluice/sluice/internal/view"
	"github.com/sluice/sluice/schema"
)

// rule is a Rule, checked and compiled.
type rule struct {
	label       string
	path        jsonpath.Path
	tag, header string
	key         bool
	change      *view.Change
	lenient     bool
	users       []string
	claims      []claim
}

type claim struct {
	name   string
	values []string
}

// label names the rule in reasons and events.
func (r Rule) label() string {
	switch {
	case r.Path != "":
		return r.Path
	case r.Tag != "":
		return "tag " + r.Tag
	case r.Header != "":
		return "header " + r.Header
	case r.Key:
		return "key"
	}
	return ""
}

// compile checks a rule, against known if that is not nil.
func compile(given Rule, cfg *Config, known view.Schema) (r rule, err error) {
	r = rule{label: given.label(), tag: given.Tag, header: given.Header, key: given.Key, lenient: given.Lenient}
	selectors := slices.DeleteFunc([]bool{given.Path != "", r.tag != "", r.header != "", r.key}, func(set bool) bool { return !set })
	if len(selectors) != 1 {
		return r, errors.New("a rule needs exactly one of path, tag, header and key")
	}
	if given.Action == nil {
		return r, errors.New("a rule needs an action: replace, hash, mask or remove")
	}
	if r.change, err = given.Action.change(); err != nil {
		return r, err
	}
	if err := r.setExempt(given.Exempt); err != nil {
		return r, err
	}
	if r.key || r.header != "" {
		return r, r.checkRaw(cfg)
	}
	if r.tag == "" {
		if r.path, err = jsonpath.Parse(given.Path); err != nil {
			return r, err
		}
		if len(r.path) == 0 && r.change.Op == view.Remove {
			return r, errors.New("the whole value cannot be removed; name a part of it")
		}
	} else if cfg.Payload.Schema == nil {
		return r, errors.New("tags come from a schema; give one")
	}
	if known == nil {
		return r, nil
	}
	return r, r.checkAgainst(known, cfg.Conform)
}

func (r *rule) setExempt(e Exempt) error {
	r.users = slices.Clone(e.Users)
	empty := slices.Contains(r.users, "")
	for name, values := range e.Claims {
		r.claims = append(r.claims, claim{name, slices.Clone(values)})
		empty = empty || slices.Contains(values, "")
	}
	if empty {
		return errors.New("an empty user id or claim would exempt subjects that have none; take it out")
	}
	return nil
}

// mergesKeys reports whether different keys could come out equal.
func (r *rule) mergesKeys() bool { return r.key && r.change.Op != view.Hash }

const keysMerge = "on produce a key can only be hashed: anything else would merge keys, and compaction would delete unrelated records"

func (r *rule) checkRaw(cfg *Config) error {
	switch {
	case r.mergesKeys() && cfg.Direction == control.Produce:
		return errors.New(keysMerge)
	case r.change.Op == view.Replace && r.change.Literal.Kind != view.String:
		return errors.New("a key or header is raw bytes, so its replacement must be a string")
	case r.header == payload.SchemaHeader && cfg.Payload.Framing == schema.Confluent:
		return errors.New("this header names the value's schema, and must stay as it is")
	}
	return nil
}

func (r *rule) checkAgainst(known view.Schema, conform bool) error {
	var places []view.Place
	if r.tag != "" {
		if len(known.AtTag(r.tag, false)) == 0 {
			return errors.New("no field of the schema has this tag in its confluent:tags; check the spelling and letter case")
		}
		places = known.AtTag(r.tag, r.change.Op != view.Remove)
	} else if places = known.AtPath(r.path); len(places) == 0 && !r.lenient {
		return errors.New("the schema does not describe this path; correct it, or make the rule lenient")
	}
	for _, place := range places {
		if why := place.Refuses(r.change, conform); why != "" {
			return fmt.Errorf("it does not fit %s: %s", place, why)
		}
	}
	return nil
}

// binds reports whether the rule applies to the subject.
func (r *rule) binds(sub *control.Subject) bool {
	for _, c := range r.claims {
		for _, value := range sub.Claims[c.name] {
			if slices.Contains(c.values, value) {
				return false
			}
		}
	}
	return !slices.Contains(r.users, sub.UserID)
}

// report tells the record's observer what the rule did.
func (r *rule) report(rec *control.Record, matched bool, changed int) {
	switch {
	case changed > 0:
		rec.Observe(control.Event{Kind: control.Redacted, Control: name, Rule: r.label, Count: changed})
	case !matched:
		rec.Observe(control.Event{Kind: control.Unmatched, Control: name, Rule: r.label})
	}
}
