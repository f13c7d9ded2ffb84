package redact

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/view"
)

var (
	wrongType  = &view.Fault{Cause: control.ErrWrongType, Detail: "the action does not fit the type of a selected value"}
	wrongShape = &view.Fault{Cause: control.ErrWrongShape, Detail: "a value on the way has a shape that cannot be entered"}
)

// redactValue sets rec.Value to d redacted, or says why it cannot.
func (r *redactor) redactValue(d *view.Doc, rec *control.Record, sub *control.Subject) *control.Reason {
	r.selectAll(d, sub)
	var matched []bool
	if rec.Observer != nil {
		matched = make([]bool, len(r.valueRules))
		for _, e := range d.Edits {
			matched[e.Rule] = true
		}
	}
	if reason := r.settle(d); reason != nil {
		return reason
	}
	edits := d.Edits
	if len(edits) > 0 {
		value, fault := d.Write(edits)
		if fault == nil && r.conform {
			fault = check(d, value)
		}
		if fault != nil {
			return &control.Reason{Control: name, Cause: fault.Cause, Detail: "once redacted, " + fault.Detail}
		}
		rec.Value = value
	}
	if rec.Observer != nil {
		changed := make([]int, len(r.valueRules))
		for _, e := range edits {
			changed[e.Rule]++
		}
		for i := range r.valueRules {
			if rule := &r.valueRules[i]; rule.binds(sub) {
				rule.report(rec, matched[i], changed[i])
			}
		}
	}
	return nil
}

// selectAll sets d.Edits to all that the rules select or cannot enter.
func (r *redactor) selectAll(d *view.Doc, sub *control.Subject) {
	d.Edits = d.Edits[:0]
	for i := range r.valueRules {
		rule := &r.valueRules[i]
		switch {
		case !rule.binds(sub):
			continue
		case rule.tag == "":
			d.Find(rule.path)
		default:
			d.Schema.FindTag(d, rule.tag)
		}
		if rule.tag != "" && rule.change.Op != view.Remove {
			selectScalars(d, view.Edit{Rule: uint32(i), Change: rule.change})
		} else {
			for _, n := range d.Matches {
				d.Edits = append(d.Edits, view.Edit{Node: n, Selected: n, Rule: uint32(i), Change: rule.change})
			}
		}
		for _, n := range d.Misfits {
			// Leniency is about shapes that the schema allows, not types that it changed.
			if !rule.lenient || d.Retyped(n) {
				d.Edits = append(d.Edits, view.Edit{Node: n, Rule: uint32(i)})
			}
		}
	}
}

// selectScalars adds e for each scalar at or inside d.Matches. A container of a
// changed type counts too, so that settle notices it.
func selectScalars(d *view.Doc, e view.Edit) {
	for _, e.Selected = range d.Matches {
		for e.Node = max(e.Node, e.Selected); e.Node < d.Nodes[e.Selected].Next; e.Node++ {
			if d.Nodes[e.Node].Kind < view.Array || d.Retyped(e.Node) {
				d.Edits = append(d.Edits, e)
			}
		}
	}
}

// settle leaves in d.Edits those that win, in order, if they all can be made.
func (r *redactor) settle(d *view.Doc) *control.Reason {
	slices.SortFunc(d.Edits, byNode)
	kept, next := d.Edits[:0], uint32(0) // next is the first node that no kept edit covers
	for _, e := range d.Edits {
		n := &d.Nodes[e.Node]
		switch {
		case e.Node < next, n.Kind == view.Null:
		case e.Change == nil:
			return wrongShape.Reason(name, r.valueRules[e.Rule].label)
		case d.Retyped(e.Node) || !d.Encoding.Fits(d, n, e.Change):
			return wrongType.Reason(name, r.valueRules[e.Rule].label)
		default:
			kept, next = append(kept, e), n.Next
		}
	}
	d.Edits = kept
	return nil
}

// byNode puts outer before inner, then changes before wrong shapes (which a
// change covers), then the rule that selected further out, then the earlier rule.
func byNode(a, b view.Edit) int {
	switch {
	case a.Node != b.Node:
		return cmp.Compare(a.Node, b.Node)
	case a.Change == nil && b.Change != nil:
		return 1
	case a.Change != nil && b.Change == nil:
		return -1
	case a.Selected != b.Selected:
		return cmp.Compare(a.Selected, b.Selected)
	}
	return cmp.Compare(a.Rule, b.Rule)
}

// check makes d the view of the redacted value, and validates it.
func check(d *view.Doc, value []byte) *view.Fault {
	d.Data = value
	if d.Fault = d.Encoding.Read(d); d.Fault != nil {
		return d.Fault
	}
	return d.Schema.Check(d)
}
