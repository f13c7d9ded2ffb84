package jsonschema

import (
	"bytes"
	"slices"

	"github.com/sluice/sluice/internal/jsonenc"
	"github.com/sluice/sluice/internal/view"
)

func (v *validator) among(e *enum, n uint32) bool {
	value := &v.d.Nodes[n]
	switch {
	case !e.kinds.has(value.Kind):
		return false
	case value.Kind == view.String:
		return e.strings.Find(v.text(value)) >= 0
	}
	v.d.Buf = v.d.Buf[:0]
	v.canonical(n)
	return e.others[string(v.d.Buf)]
}

func (v *validator) unique(n uint32) bool {
	d := v.d
	d.Buf = d.Buf[:0]
	spans := v.sortedChildren(n)
	d.Spans = d.Spans[:0]
	for i := 1; i < len(spans); i++ {
		if v.compare(spans[i-1], spans[i]) == 0 {
			return false
		}
	}
	return true
}

func (v *validator) compare(a, b [2]int) int {
	return bytes.Compare(v.d.Buf[a[0]:a[1]], v.d.Buf[b[0]:b[1]])
}

// canonical appends node n to d.Buf in a form that is the same for equal values only.
func (v *validator) canonical(n uint32) {
	d, value := v.d, &v.d.Nodes[n]
	if !v.spend(2 + int(value.End-value.Start)/16) {
		return
	}
	d.Buf = append(d.Buf, byte(value.Kind))
	switch value.Kind {
	case view.String:
		d.Buf = jsonenc.Quote(d.Buf, v.text(value))
	case view.Number:
		number := v.number(value)
		d.Buf = number.Append(d.Buf)
	case view.Array:
		for c := n + 1; c < value.Next; c = d.Nodes[c].Next {
			v.canonical(c)
		}
	case view.Object:
		start, pushed := len(d.Buf), len(d.Spans)
		members := v.sortedChildren(n)
		end := len(d.Buf)
		for _, span := range members {
			d.Buf = append(d.Buf, d.Buf[span[0]:span[1]]...)
		}
		d.Buf, d.Spans = slices.Delete(d.Buf, start, end), d.Spans[:pushed]
	}
	d.Buf = append(d.Buf, ';')
}

// sortedChildren appends each child of n to d.Buf, canonical and with its name
// if it has one, and pushes their spans on d.Spans, sorted by content.
func (v *validator) sortedChildren(n uint32) [][2]int {
	d, pushed := v.d, len(v.d.Spans)
	for c := n + 1; c < d.Nodes[n].Next; c = d.Nodes[c].Next {
		start := len(d.Buf)
		if d.Nodes[n].Kind == view.Object {
			d.Buf = jsonenc.Quote(d.Buf, d.Name(&d.Nodes[c]))
		}
		v.canonical(c)
		d.Spans = append(d.Spans, [2]int{start, len(d.Buf)})
	}
	spans := d.Spans[pushed:]
	if v.spend(8 * len(spans)) {
		slices.SortFunc(spans, v.compare)
	}
	return spans
}
