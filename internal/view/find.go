package view

import (
	"math/bits"
	"slices"

	"github.com/sluice/sluice/internal/jsonpath"
)

// Find sets d.Matches to the nodes that path selects, and d.Misfits to those
// whose shape a step could not enter, both in order. It visits no node twice.
func (d *Doc) Find(path jsonpath.Path) {
	f := finder{d: d, path: path}
	f.run()
}

// FindOnce is Find, and reports false if a name on the way occurs twice, so
// that another reader might see a different value.
func (d *Doc) FindOnce(path jsonpath.Path) bool {
	f := finder{d: d, path: path, once: true}
	f.run()
	return !f.twice
}

type finder struct {
	d           *Doc
	path        jsonpath.Path
	once, twice bool
}

func (f *finder) run() {
	f.d.Matches, f.d.Misfits = f.d.Matches[:0], f.d.Misfits[:0]
	f.follow(0, 0)
}

// follow takes the steps from i on, starting at node n, as far as the first "..".
func (f *finder) follow(n uint32, i int) {
	d := f.d
	if i == len(f.path) {
		d.Matches = append(d.Matches, n)
		return
	}
	step, nodes := &f.path[i], d.Nodes
	end := nodes[n].Next
	switch {
	case step.Deep:
		f.search(n, 1<<i)
	case !enters(step, nodes[n].Kind) || d.Retyped(n):
		f.misfit(n)
	case step.Kind == jsonpath.Name:
		c := d.member(n+1, end, step.Name)
		for c < end {
			if f.follow(c, i+1); nodes[n].Flags&Distinct != 0 && !d.Aliased {
				break
			}
			c = d.member(nodes[c].Next, end, step.Name)
			f.twice = f.twice || c < end
		}
	case step.Kind == jsonpath.Wildcard:
		f.checkNames(n)
		for c := n + 1; c < end; c = nodes[c].Next {
			f.follow(c, i+1)
		}
	default:
		skip := step.Index
		if skip < 0 {
			skip += d.Len(n)
		}
		for c := n + 1; c < end && skip >= 0; c, skip = nodes[c].Next, skip-1 {
			if skip == 0 {
				f.follow(c, i+1)
			}
		}
	}
}

// search visits node n once for all the ways that lead to it. Bit i of pending
// says that step i comes next.
func (f *finder) search(n uint32, pending uint64) {
	d, node := f.d, &f.d.Nodes[n]
	if done := uint64(1) << len(f.path); pending&done != 0 {
		d.Matches = append(d.Matches, n)
		pending &^= done
	}
	var deep, active uint64
	misfit, length := false, 0
	for rest := pending; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		step := &f.path[i]
		if step.Deep {
			deep |= 1 << i
		}
		if enters(step, node.Kind) && (step.Deep || !d.Retyped(n)) {
			active |= 1 << i
			if step.Index < 0 {
				length = d.Len(n)
			}
		} else if !step.Deep {
			misfit = true
		}
	}
	if misfit {
		f.misfit(n)
	}
	f.checkNames(n)
	for c, index := n+1, 0; c < node.Next; c, index = d.Nodes[c].Next, index+1 {
		var taken uint64
		for rest := active; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			switch step := &f.path[i]; {
			case step.Kind == jsonpath.Wildcard,
				step.Kind == jsonpath.Name && d.named(&d.Nodes[c], step.Name),
				step.Kind == jsonpath.Index && (step.Index == index || step.Index == index-length):
				taken |= 2 << i
			}
		}
		if taken != 0 || d.Nodes[c].Kind >= Array {
			f.search(c, taken|deep)
		}
	}
}

func enters(step *jsonpath.Step, k Kind) bool {
	return k == Object && step.Kind != jsonpath.Index || k == Array && step.Kind != jsonpath.Name
}

// misfit notes a wrong shape. Where a schema drives the encoding, the path was
// checked against it, and this is only another branch of a union.
func (f *finder) misfit(n uint32) {
	if d := f.d; d.Nodes[n].Kind != Null && (d.Slots == nil || d.Retyped(n)) {
		d.Misfits = append(d.Misfits, n)
	}
}

func (f *finder) checkNames(n uint32) {
	if f.once && f.d.Nodes[n].Kind == Object && !f.d.distinct(n) {
		f.twice = true
	}
}

// member returns the first of the siblings from c to end that has the name, or end.
func (d *Doc) member(c, end uint32, name string) uint32 {
	nodes := d.Nodes
	if slots := d.Slots; c < end && nodes[c].Flags&Field != 0 && !d.Aliased {
		for ; c < end; c = nodes[c].Next {
			if slots[nodes[c].Slot].Name == name {
				break
			}
		}
		return c
	}
	for ; c < end; c = nodes[c].Next {
		switch n := &nodes[c]; {
		case n.Flags&(Field|NameEscaped) == 0:
			if int(n.NameEnd-n.Name) == len(name) && string(d.Data[n.Name:n.NameEnd]) == name {
				return c
			}
		case d.named(n, name):
			return c
		}
	}
	return end
}

func (d *Doc) named(n *Node, name string) bool {
	if n.Flags&Field != 0 {
		slot := &d.Slots[n.Slot]
		return slot.Name == name || slices.Contains(slot.Aliases, name)
	}
	return string(d.Name(n)) == name
}
