// Package quota limits the average rate of messages, of bytes, or of both.
//
// A quota drops nothing: it answers with the pause that brings the rate back
// down. One second's allowance may go at once, and a record that is bigger than
// the allowance passes and is paid off afterwards.
//
// Allowances belong to the value that [New] returns, so clients and topics that
// share the value share them.
package quota

import (
	"errors"
	"math"

	"github.com/sluice/sluice/control"
)

const name = "quota"

// Config sets a quota. At least one rate must be set; with both, whichever runs
// out first causes the pause.
type Config struct {
	// MessagesPerSecond may be a fraction: 0.1 is one record in ten seconds.
	// Zero is no limit.
	MessagesPerSecond float64
	// MegabytesPerSecond counts 10^6 bytes of keys, values and headers. Zero is
	// no limit.
	MegabytesPerSecond float64
	// Per says what gets an allowance of its own. The default is [PerConnection].
	Per Scope
}

// Scope says which records share an allowance.
type Scope uint8

// The scopes.
const (
	// PerConnection gives each broker its own allowance, so 1,000 a second over
	// three brokers is 3,000.
	PerConnection Scope = iota
	// PerPartition gives each partition of each topic its own allowance.
	PerPartition
	// PerClient has one allowance for everything, so 1,000 means 1,000.
	PerClient
)

// New returns a quota, named "quota", with its allowances full. Its Apply always
// passes the record, and charges the route made of the record's Topic, Partition
// and Broker. The error joins a [*control.ConfigError] for each fault.
//
// The quota also has a method
//
//	Inherit(old control.Meter)
//
// which a client calls when it replaces one quota by another, so that what was
// spent stays spent. If the scope has changed, every allowance starts from the
// lowest of the old ones.
func New(cfg Config) (control.Meter, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	return &meter{
		scope:   cfg.Per,
		rates:   pair{messages: cfg.MessagesPerSecond, bytes: cfg.MegabytesPerSecond * 1e6},
		buckets: make(map[control.Route]bucket),
		unused:  full,
	}, nil
}

func (cfg Config) check() error {
	var faults []error
	fault := func(problem string) {
		faults = append(faults, &control.ConfigError{Control: name, Index: -1, Problem: problem})
	}
	usable := func(rate float64) bool { return rate >= 0 && !math.IsInf(rate, 0) } // false for NaN too
	if !usable(cfg.MessagesPerSecond) {
		fault("messages per second must be a finite number above zero")
	}
	if !usable(cfg.MegabytesPerSecond) {
		fault("megabytes per second must be a finite number above zero")
	}
	if cfg.MessagesPerSecond == 0 && cfg.MegabytesPerSecond == 0 {
		fault("it limits nothing; set messages per second, megabytes per second or both")
	}
	if cfg.Per > PerClient {
		fault("the scope is unknown; use PerConnection, PerPartition or PerClient")
	}
	return errors.Join(faults...)
}
