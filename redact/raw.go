package redact

import (
	"slices"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/view"
)

// redactRaw applies the key and header rules.
func (r *redactor) redactRaw(rec *control.Record, sub *control.Subject) {
	owned := false // whether rec.Headers is our copy
	for i := range r.rawRules {
		rule := &r.rawRules[i]
		if !rule.binds(sub) || r.overridden(i, sub) {
			continue
		}
		changed := 0
		if rule.key && rec.Key != nil {
			rec.Key, changed = rewrite(rule.change, rec.Key), 1
		}
		for h := len(rec.Headers) - 1; h >= 0 && !rule.key; h-- {
			header := rec.Headers[h]
			if header.Key != rule.header || header.Value == nil {
				continue
			}
			if !owned {
				rec.Headers, owned = slices.Clone(rec.Headers), true
			}
			rec.Headers[h].Value = rewrite(rule.change, header.Value)
			changed++
		}
		if changed > 0 && !rule.key && rule.change.Op == view.Remove {
			rec.Headers = slices.DeleteFunc(rec.Headers, func(h control.Header) bool { return h.Key == rule.header })
		}
		rule.report(rec, changed > 0, changed)
	}
}

// overridden reports whether an earlier rule has the same target as rule i.
func (r *redactor) overridden(i int, sub *control.Subject) bool {
	for j := range i {
		if earlier := &r.rawRules[j]; earlier.header == r.rawRules[i].header && earlier.binds(sub) {
			return true
		}
	}
	return false
}

// rewrite returns new bytes, which are nil only for a removal.
func rewrite(c *view.Change, old []byte) []byte {
	switch c.Op {
	case view.Remove:
		return nil
	case view.Replace:
		return append([]byte{}, c.Literal.Text...)
	default:
		return c.Rewrite([]byte{}, old)
	}
}
