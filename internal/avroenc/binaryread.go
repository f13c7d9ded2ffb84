package avroenc

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/view"
)

var (
	outOfRange = &view.Fault{Cause: control.ErrUnreadable, Detail: "a number, length, index or boolean is out of range for its Avro type"}
	badBlock   = &view.Fault{Cause: control.ErrUnreadable, Detail: "a block's byte size is not that of its contents"}
	tooMany    = &view.Fault{Cause: control.ErrOverLimit, Detail: "the value claims more entries than its size allows"}
)

// Nulls and empty records take no bytes, so size alone does not bound a value's
// nodes. These do, with half the size limit as the ceiling, as it is for JSON.
const (
	freeNodes    = 1 << 16
	nodesPerByte = 8
)

type binaryReader struct {
	data  []byte
	nodes []view.Node // all in range, and no more than most
	count uint32
	most  int
	fault *view.Fault
}

// Read walks the value as the schema says.
func (e binaryEncoding) Read(d *view.Doc) *view.Fault {
	most := freeNodes + int(min(nodesPerByte*int64(len(d.Data)), int64(d.Limits.Bytes/2)))
	r := binaryReader{data: d.Data, nodes: d.Nodes[:min(cap(d.Nodes), most)], most: most}
	end := r.values(e.root, d.Body, d.Limits.Depth)
	d.Nodes, d.Slots = r.nodes[:r.count], e.slots
	if r.fault == nil && end != len(d.Data) {
		return view.Surplus
	}
	return r.fault
}

// fail returns the position that means failure.
func (r *binaryReader) fail(fault *view.Fault) int {
	r.fault = fault
	return -1
}

// varint reads a zig-zag long at i, and returns the position after it: -1 if the
// data ends first, and -2 if it has more than 64 bits.
func varint(data []byte, i int) (value int64, next int) {
	var u uint64
	for shift := 0; i < len(data); shift += 7 {
		b := data[i]
		i++
		if shift == 63 && b > 1 {
			return 0, -2
		}
		if u |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return int64(u>>1) ^ -int64(u&1), i
		}
	}
	return 0, -1
}

// long is varint, with a fault on failure.
func (r *binaryReader) long(i int) (value int64, next int) {
	switch value, next = varint(r.data, i); next {
	case -1:
		r.fault = view.CutOff
	case -2:
		r.fault = outOfRange
	}
	return value, next
}

// sized reads a length, and returns the span of the bytes that it announces.
// End is negative on failure.
func (r *binaryReader) sized(i int, text bool) (start, end int) {
	size, start := r.long(i)
	switch {
	case start < 0:
		return 0, -1
	case size < 0:
		return 0, r.fail(outOfRange)
	case size > int64(len(r.data)-start):
		return 0, r.fail(view.CutOff)
	}
	if end = start + int(size); text && !utf8.Valid(r.data[start:end]) {
		return 0, r.fail(view.NotUTF8)
	}
	return start, end
}

// shortASCII returns the end of the string at i if it is short, all ASCII, and
// not too near the end of data. Otherwise it returns 0.
func shortASCII(data []byte, i int) int {
	const highs = 0x8080808080808080
	if i >= len(data) || data[i]&0x81 != 0 {
		return 0
	}
	end := i + 1 + int(data[i]>>1)
	if end+8 > len(data) {
		return 0
	}
	var seen uint64
	for ; i+8 < end; i += 8 {
		seen |= binary.LittleEndian.Uint64(data[i : i+8])
	}
	if seen |= binary.LittleEndian.Uint64(data[i:i+8]) << (uint(i+8-end) * 8 & 63); seen&highs != 0 {
		return 0
	}
	return end
}

// values reads one value for each place, from i, with room for that many more
// levels. It returns the position after them, or a negative one.
func (r *binaryReader) values(places []Place, i, room int) int {
	data := r.data
	for k := range places {
		p := &places[k]
		t, slot := p.only, p.slot
		if t == nil {
			var branch int64
			if branch, i = r.long(i); i < 0 {
				return i
			}
			if uint64(branch) >= uint64(len(p.Branches)) {
				return r.fail(outOfRange)
			}
			t, slot = p.Branches[branch], slot+uint32(branch)
		}
		n := r.count
		if int(n) >= len(r.nodes) {
			if int(n) >= r.most {
				return r.fail(tooMany)
			}
			r.nodes = view.Grow(r.nodes)
			r.nodes = r.nodes[:min(len(r.nodes), r.most)]
		}
		r.count++
		node := &r.nodes[n]
		node.Start, node.Slot, node.Kind, node.Flags = uint32(i), slot, t.shown, p.flags

		switch t.Kind {
		case String:
			if end := shortASCII(data, i); end > 0 {
				i = end
			} else {
				_, i = r.sized(i, true)
			}
		case Bytes:
			_, i = r.sized(i, false)
		case Long:
			_, i = r.long(i)
		case Int, Enum:
			start := i
			var value int64
			if value, i = r.long(i); i-start > 5 || value != int64(int32(value)) || t.Kind == Enum && uint64(value) >= uint64(len(t.Symbols)) && i >= 0 {
				return r.fail(outOfRange)
			}
		case Boolean:
			if i < len(data) {
				if data[i] > 1 {
					return r.fail(outOfRange)
				}
				node.Kind += view.Kind(data[i]) // True follows False
			}
			i++
		case Float:
			i += 4
		case Double:
			i += 8
		case Fixed:
			i += min(t.Size, len(data)+1)
		case Record, Array, Map:
			switch {
			case room == 0:
				return r.fail(view.TooDeep)
			case t.Kind == Record:
				node.Flags |= view.Distinct
				i = r.values(t.Places, i, room-1)
			default:
				i = r.blocks(t, i, room-1)
			}
			node = &r.nodes[n] // they may have grown
		}
		if uint(i) > uint(len(data)) {
			if i < 0 {
				return i
			}
			return r.fail(view.CutOff)
		}
		node.End, node.Next = uint32(i), r.count
	}
	return i
}

// blocks reads the entries of an array or map.
func (r *binaryReader) blocks(t *Type, i, room int) int {
	for {
		var count, size int64
		if count, i = r.long(i); i < 0 || count == 0 {
			return i
		}
		sized := count < 0
		if sized {
			if size, i = r.long(i); i < 0 {
				return i
			}
			count = -count
		}
		if uint64(count) > uint64(r.most)-uint64(r.count) {
			return r.fail(tooMany)
		}
		start := i
		for ; count > 0; count-- {
			var name int
			if t.Kind == Map {
				if end := shortASCII(r.data, i); end > 0 {
					name, i = i+1, end
				} else if name, i = r.sized(i, true); i < 0 {
					return i
				}
			}
			n, nameEnd := r.count, i
			if i = r.values(t.Places, i, room); i < 0 {
				return i
			}
			r.nodes[n].Name, r.nodes[n].NameEnd = uint32(name), uint32(nameEnd)
		}
		if sized && size != int64(i-start) {
			return r.fail(badBlock)
		}
	}
}
