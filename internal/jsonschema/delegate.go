package jsonschema

import (
	"encoding/json"
	"errors"
	"strings"

	v5 "github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/view"
)

var undecidable = &view.Fault{Cause: control.ErrNonconforming, Detail: "the validator cannot decide on the value"}

const (
	// maxDelegatedBytes is the most of a value's size that earns it work here,
	// since v5 keeps some 500 bytes for every failure until it has finished.
	maxDelegatedBytes = 1 << 20
	// treeSteps is what building one node of v5's input costs.
	treeSteps = 8
)

// delegate lets v5 decide, unless that could cost more than the value allows.
func (v *validator) delegate(s *Schema) (fault *view.Fault) {
	v.steps = min(v.steps, int64(v.d.Limits.Work)*maxDelegatedBytes)
	v.spend(treeSteps * len(v.d.Nodes))
	e := estimate{validator: v}
	if e.visit(s.root, 0, 0); v.fault != nil {
		return v.fault
	}
	defer func() {
		if recover() != nil {
			fault = undecidable // an error would stall the partition for ever
		}
	}()
	err := s.authority.Validate(v.tree(0))
	if invalid, ok := errors.AsType[*v5.ValidationError](err); ok {
		// Only the schema's side of the error is free of record data.
		rootURL := strings.TrimSuffix(s.authority.Location, "#")
		return nonconforming(short(strings.TrimPrefix(innermost(invalid).AbsoluteKeywordLocation, rootURL)), "")
	} else if err != nil {
		return undecidable
	}
	return nil
}

// tree returns node n as v5 wants it.
func (v *validator) tree(n uint32) any {
	d, value := v.d, &v.d.Nodes[n]
	switch value.Kind {
	case view.Null:
		return nil
	case view.Number:
		return json.Number(d.Data[value.Start:value.End])
	case view.String:
		return string(v.text(value))
	case view.Array:
		elements := make([]any, 0, d.Len(n))
		for c := n + 1; c < value.Next; c = d.Nodes[c].Next {
			elements = append(elements, v.tree(c))
		}
		return elements
	case view.Object:
		object := make(map[string]any, d.Len(n))
		for c := n + 1; c < value.Next; c = d.Nodes[c].Next {
			name := string(d.Name(&d.Nodes[c]))
			object[name] = v.tree(c)
		}
		return object
	default:
		return value.Kind == view.True
	}
}

// estimate spends the most that v5 could: it tries every branch, and stops at
// no failure. It also checks each number that v5 may evaluate.
type estimate struct {
	*validator
	// known holds the costs of dynamic references' targets, without which trying
	// each target would itself be exponential.
	known map[[2]uint32]int64
	// path is the length of the names that lead to the value; v5 copies them at each visit.
	path int
}

// visitSteps is what one visit by v5, with its maps and errors, costs in steps.
const visitSteps = 24

// visit charges for schema s on node n, depth visits deep.
func (e *estimate) visit(s *node, n uint32, depth int) {
	// v5 builds an error's location in time that is quadratic in the depth.
	if s == nil || !e.spend(visitSteps+depth+depth*depth/64+e.path/16) {
		return
	}
	depth++
	value := &e.d.Nodes[n]
	if !s.kinds.has(value.Kind) {
		e.spend(e.d.Len(n))
		return
	}
	switch value.Kind {
	case view.String:
		e.spend(int(value.End - value.Start))
	case view.Number:
		if s.integer || s.bounds != nil || s.multipleOf != nil {
			e.number(value)
		}
	case view.Array, view.Object:
		e.children(s, n, depth)
	}
	if s.enums != nil || s.array.unique {
		e.d.Buf = e.d.Buf[:0]
		e.canonical(n)
		for _, values := range s.enums {
			e.spend(len(values.others) * len(e.d.Buf))
		}
	}
	for _, branches := range [...][]*node{s.anyOf, s.one, {s.then, s.elze}} {
		for _, next := range branches {
			e.visit(next, n, depth)
		}
	}
	for _, dep := range s.object.dependencies {
		e.visit(dep.schema, n, depth)
	}
	for _, next := range s.all {
		e.visit(next, n, depth)
	}
	e.visit(s.not, n, depth)
	e.visit(s.cond, n, depth)
	if s.dynamic != nil {
		e.costliest(s.dynamic, n, depth)
	}
}

func (e *estimate) children(s *node, n uint32, depth int) {
	d, o, a := e.d, &s.object, &s.array
	for c, i := n+1, 0; c < d.Nodes[n].Next && e.spend(4); c, i = d.Nodes[c].Next, i+1 {
		if d.Nodes[n].Kind == view.Array {
			for _, schema := range [...]*node{a.element(i), a.contains, a.unevaluated} {
				e.visit(schema, c, depth)
			}
			continue
		}
		name := string(d.Name(&d.Nodes[c]))
		e.spend(len(name) * (1 + len(o.patterns)))
		e.path += len(name)
		schemas := s.member(name)
		if o.additional == nil && len(schemas) == 0 {
			schemas = appendSet(nil, o.unevaluated)
		}
		for _, schema := range schemas {
			e.visit(schema, c, depth)
		}
		if o.names != nil {
			fake := e.pushName(&d.Nodes[c])
			e.visit(o.names, fake, depth)
			d.Nodes = d.Nodes[:fake]
		}
		e.path -= len(name)
	}
}

// costliest charges for the dearest of the targets, since v5 follows just one.
func (e *estimate) costliest(targets []*node, n uint32, depth int) {
	if e.known == nil {
		e.known = map[[2]uint32]int64{}
	}
	var most int64
	for _, target := range targets {
		key := [2]uint32{target.id, e.d.Nodes[n].Start}
		cost, ok := e.known[key]
		if !ok {
			e.known[key] = 0 // a loop, which v5 would stop at
			before := e.steps
			e.visit(target, n, depth)
			if e.fault != nil {
				return
			}
			cost, e.steps = before-e.steps, before
			e.known[key] = cost
		}
		most = max(most, cost)
	}
	e.steps -= most
	e.spend(0)
}
