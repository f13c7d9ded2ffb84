package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/schema"
	"github.com/sluice/sluice/schema/registry"
)

// A loader reads one policy. Its methods note a fault and go on with a zero
// value, so that one load finds all faults; what they build is used only if
// there are none.
type loader struct {
	file string

	// All that a policy reaches outside itself.
	locate func(path string) string
	getenv func(name string) string
	fetch  func(context.Context, registry.Config) (*schema.Schema, error)

	schemas map[string]loadedSchema // by source, so that aliases of a topic share one
	alias   string                  // of the topic being read
	faults  []*Error
}

func newLoader(file, dir string) *loader {
	locate := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	return &loader{file: file, locate: locate, getenv: os.Getenv, fetch: registry.Load, schemas: map[string]loadedSchema{}}
}

func (l *loader) load(text []byte) (*Policy, error) {
	var topics []control.Topic
	if root := l.parse(text); root != nil {
		topics = l.policy(root)
	}
	if len(l.faults) == 0 {
		return &Policy{topics: topics}, nil
	}

	// An anchor's fault is met at each use of it, and told once.
	type place struct {
		line    int
		problem string
	}
	told := map[place]bool{}
	var errs []error
	slices.SortStableFunc(l.faults, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	for _, f := range l.faults {
		if p := (place{f.Line, f.Problem}); !told[p] {
			told[p] = true
			errs = append(errs, f)
		}
	}
	return nil, errors.Join(errs...)
}

func (l *loader) fault(line int, format string, args ...any) {
	l.faults = append(l.faults, &Error{File: l.file, Line: line, Topic: l.alias, Problem: fmt.Sprintf(format, args...)})
}

// sound reports whether read found no fault.
func (l *loader) sound(read func()) bool {
	before := len(l.faults)
	read()
	return len(l.faults) == before
}

// failed notes each fault in another package's error, which may be nil. That of
// a rule goes to the rule's line in ruleLines, and any other to line.
func (l *loader) failed(err error, line int, ruleLines []int) {
	if err == nil {
		return
	}
	if _, ok := errors.AsType[*control.ConfigError](err); ok {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, each := range joined.Unwrap() {
				l.failed(each, line, ruleLines)
			}
			return
		}
	}
	if c, ok := errors.AsType[*control.ConfigError](err); ok && c.Index >= 0 && c.Index < len(ruleLines) {
		line = ruleLines[c.Index]
	}
	l.faults = append(l.faults, &Error{File: l.file, Line: line, Topic: l.alias, Problem: err.Error(), Err: err})
}
