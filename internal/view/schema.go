package view

import (
	"context"

	"github.com/sluice/sluice/internal/jsonpath"
)

// A Schema is one version of a schema, compiled and immutable.
type Schema interface {
	// Encoding returns the reader for a format, or nil if the schema is not for it.
	Encoding(f Format) Encoding
	// Check says why d, which was read without fault, does not conform.
	Check(d *Doc) *Fault
	// FindTag sets d.Matches to the nodes that have the tag, in order.
	FindTag(d *Doc, tag string)

	// AtPath returns the places that the schema describes and path can select.
	AtPath(path jsonpath.Path) []Place
	// AtTag returns the places that have the tag or, with leaves, the places
	// for scalars at or inside them.
	AtTag(tag string, leaves bool) []Place

	// Under returns this schema as the writer's, for rules that were checked
	// against latest. Toward is the next version in latest's direction, as its
	// own Under returned it, or latest itself.
	Under(latest, toward Schema) Schema
}

// A Place is a position in a schema, as load-time checks see it.
type Place interface {
	// String names the place and its type.
	String() string
	// Refuses says why c cannot work here, or returns "". With conform, the
	// changed value must meet every constraint, not just type and length.
	Refuses(c *Change, conform bool) string
	// Holds reports whether a value here can be compared with l or, with equal,
	// can equal it.
	Holds(l *Literal, equal bool) bool
}

// ID names the schema that a value was written with.
type ID struct {
	Kind IDKind
	// Bytes holds the id as the framing has it, padded with zeros.
	Bytes [16]byte
}

// IDKind is a way to name a schema.
type IDKind uint8

// The kinds of id.
const (
	RegistryID  IDKind = iota + 1 // 4 bytes, big-endian
	GUID                          // 16 bytes
	Fingerprint                   // CRC-64-AVRO, 8 bytes, little-endian
)

// Fingerprinted is a Schema that single-object framing can name.
type Fingerprinted interface {
	Fingerprint() ID
}

// A Registry finds the schemas that values were written with.
type Registry interface {
	// Writer returns the schema with the id, as its Under returned it. A Fault
	// is a verdict on the record; an error is an outage. ctx may be nil.
	Writer(ctx context.Context, id ID) (Schema, *Fault, error)
}

// Source is what the public packages hand around as a schema.
type Source struct {
	latest   Schema
	registry Registry
}

// NewSource returns a source. Registry is nil for a fixed schema.
func NewSource(latest Schema, registry Registry) *Source { return &Source{latest, registry} }

// Latest returns the version that rules are checked against.
func (s *Source) Latest() Schema { return s.latest }

// Registry returns where other versions come from, or nil.
func (s *Source) Registry() Registry { return s.registry }
