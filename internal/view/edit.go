package view

// Op is a kind of change.
type Op uint8

// The kinds of change.
const (
	Replace Op = iota + 1
	Hash
	Mask
	Remove
)

// Change is what a rule does to each value it selects.
type Change struct {
	Op Op
	// Literal is the new value, for Replace.
	Literal Literal
	// Rewrite appends the new text for the old, for Hash and Mask.
	Rewrite func(dst, text []byte) []byte
}

// Edit applies a change to a node on behalf of a rule.
type Edit struct {
	Node, Rule uint32
	// Selected is the node that the rule selected: Node, or one around it.
	Selected uint32
	// Change is nil where the rule's path met a wrong shape.
	Change *Change
}

// Splice puts Buf[From:To] in the place of Data[Start:End].
type Splice struct {
	Start, End uint32
	From, To   int
}

// NewText returns the text that c gives to string n. It is good until the next call.
func (d *Doc) NewText(n *Node, c *Change) []byte {
	if c.Op == Replace {
		return c.Literal.Text
	}
	d.rewritten = c.Rewrite(d.rewritten[:0], d.Encoding.Text(d, n))
	return d.rewritten
}

// Put adds the splice that puts d.Buf[from:] in the place of Data[start:end].
func (d *Doc) Put(start, end uint32, from int) {
	d.Splices = append(d.Splices, Splice{start, end, from, len(d.Buf)})
}

// Overflowed reports whether the new bytes alone are past the size limit.
func (d *Doc) Overflowed() bool { return len(d.Buf) > d.Limits.Bytes }

// Write returns a new value with the edits made; see Encoding.Splice.
func (d *Doc) Write(edits []Edit) ([]byte, *Fault) {
	d.Splices, d.Buf = d.Splices[:0], d.Buf[:0]
	d.Encoding.Splice(d, edits)
	if d.Overflowed() {
		return nil, TooLarge
	}
	size := len(d.Data)
	for _, s := range d.Splices {
		size += s.To - s.From - int(s.End-s.Start)
	}
	out := make([]byte, size)
	written, read := 0, uint32(0)
	for _, s := range d.Splices {
		written += copy(out[written:], d.Data[read:s.Start])
		written += copy(out[written:], d.Buf[s.From:s.To])
		read = s.End
	}
	copy(out[written:], d.Data[read:])
	return out, nil
}
