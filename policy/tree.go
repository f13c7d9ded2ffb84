package policy

import (
	"regexp"

	"go.yaml.in/yaml/v3"
)

// A node is a value in the policy, with aliases and merge keys resolved.
type node struct {
	kind  kind
	name  string  // its key, or that of the list that holds it
	line  int     // of its key, if it has one
	text  string  // a scalar as written
	bare  bool    // a scalar with no quotes or tag
	items []*node // a list's elements or a mapping's values
}

// kind is the type of a node, as faults name it.
type kind string

const (
	nullKind    kind = "empty"
	boolKind    kind = "true or false"
	numberKind  kind = "a number"
	textKind    kind = "text"
	listKind    kind = "a list"
	mappingKind kind = "a mapping"
)

const (
	maxDepth = 64
	// maxWeight bounds the policy with its aliases written out. A node weighs its
	// text, and nodeWeight more.
	maxWeight  = 16 << 20
	nodeWeight = 32
)

// expand returns root as nodes, or nil if it is past a limit.
func (l *loader) expand(root *yaml.Node) *node {
	x := expander{loader: l, entered: map[*yaml.Node]bool{}}
	n := x.node(root, "the policy", 0)
	if x.stopped {
		return nil
	}
	return n
}

// pasted matches what a word processor or web page leaves on unquoted text. It
// would be part of a path or header name, whose rule would then select nothing.
var pasted = regexp.MustCompile(`^[“”„‘’\pZ\p{Cf}]|[\pZ\p{Cf}]$`)

type expander struct {
	*loader
	entered map[*yaml.Node]bool // the anchors being written out
	weight  int
	stopped bool
}

func (x *expander) node(y *yaml.Node, name string, depth int) *node {
	n := &node{kind: nullKind, name: name, line: y.Line}
	x.weight += nodeWeight + len(y.Value)
	switch {
	case x.stopped:
	case x.weight > maxWeight:
		x.stop(y.Line, "the policy is too large with its aliases written out; split it, or use fewer aliases")
	case depth > maxDepth:
		x.stop(y.Line, "the policy nests more than %d levels deep; flatten it", maxDepth)
	case y.Kind == yaml.AliasNode && x.entered[y.Alias]:
		x.stop(y.Line, "*%s stands inside its own anchor; remove it", y.Value)
	case y.Kind == yaml.AliasNode:
		x.entered[y.Alias] = true
		n = x.node(y.Alias, name, depth)
		delete(x.entered, y.Alias)
	case y.Style&yaml.TaggedStyle != 0 && (y.Tag != "!!str" || y.Kind != yaml.ScalarNode):
		x.stop(y.Line, "the YAML tag %s is not supported; remove it, or put quotes around text that starts with !", y.Tag)
	case y.Kind == yaml.MappingNode:
		n.kind, n.items = mappingKind, x.members(y, depth+1)
	case y.Kind == yaml.SequenceNode:
		n.kind = listKind
		for _, item := range y.Content {
			n.items = append(n.items, x.node(item, name, depth+1))
		}
	case y.Style == 0 && pasted.MatchString(y.Value):
		x.stop(y.Line, "text here starts with a curly quote, or has an invisible character such as a no-break space at one end; retype it, or put it in plain quotes if that is meant")
	default:
		n.kind, n.text, n.bare = scalarKind(y), y.Value, y.Style == 0
	}
	return n
}

func (x *expander) stop(line int, format string, args ...any) {
	x.fault(line, format, args...)
	x.stopped = true
}

// members returns a mapping's own members, and then those that it merges in and
// does not already have.
func (x *expander) members(y *yaml.Node, depth int) []*node {
	var members, merged []*node
	lines := map[string]int{}
	for i := 0; i < len(y.Content) && !x.stopped; i += 2 {
		key := x.node(y.Content[i], "", depth)
		value := x.node(y.Content[i+1], key.text, depth)
		value.line = key.line
		first, repeated := lines[key.text]
		switch {
		case x.stopped:
		case key.kind == listKind || key.kind == mappingKind:
			x.fault(key.line, "a key cannot be %s; put quotes around text that starts with { or [", key.kind)
		case repeated:
			x.fault(key.line, "the key %q is already on line %d; keep one of them", key.text, first)
		case y.Content[i].Tag == "!!merge":
			lines[key.text], merged = key.line, x.merged(value)
		default:
			lines[key.text], members = key.line, append(members, value)
		}
	}
	for _, m := range merged {
		if _, has := lines[m.name]; !has {
			lines[m.name], members = m.line, append(members, m)
		}
	}
	return members
}

// merged returns the members that a << key brings, those that win first.
func (x *expander) merged(value *node) (members []*node) {
	sources := []*node{value}
	if value.kind == listKind {
		sources = value.items
	}
	for _, source := range sources {
		if source.kind != mappingKind {
			x.fault(value.line, "<< merges mappings, not %s; give it the alias of a mapping", source.kind)
			continue
		}
		members = append(members, source.items...)
	}
	return members
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func scalarKind(y *yaml.Node) kind {
	switch {
	case y.Tag == "!!null":
		return nullKind
	case y.Tag == "!!bool":
		return boolKind
	case y.Tag == "!!int", y.Tag == "!!float":
		return numberKind
	case y.Style == 0 && jsonNumber.MatchString(y.Value): // beyond a float64, which the library calls text
		return numberKind
	default: // dates too
		return textKind
	}
}
