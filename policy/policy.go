// Package policy builds virtual topics from a YAML or JSON file.
//
// The file adds nothing that Go code cannot build with the packages schema,
// filter, redact and quota. Its keys are listed in docs/policy.md, and
// sluice.schema.json in this package's folder describes them for editors.
//
// Loading is strict. An unknown key, a wrong type or a rule that cannot work
// is a fault, and all faults are reported at once, each as an [*Error]. Secrets
// are read from the environment, never from the file.
package policy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/control"
)

// Policy is a set of virtual topics. It is safe for concurrent use. Its quotas
// are made once, so clients that take their topics from one Policy share
// allowances.
type Policy struct{ topics []control.Topic }

// Load reads the policy file at path, and the files, environment variables and
// registry subjects that it names. Relative paths start from the file's folder.
//
// If the file can be read but has faults, the error joins an [*Error] for each,
// in the order of their lines.
func Load(path string) (*Policy, error) {
	text, err := readBounded(path)
	if err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	return newLoader(path, filepath.Dir(path)).load(text)
}

// Parse is [Load] for a policy that is already in memory. Relative paths in it
// start from dir, or from the working directory if dir is empty.
func Parse(text []byte, dir string) (*Policy, error) { return newLoader("", dir).load(text) }

// ErrNoTopic is an alias that the policy does not define.
var ErrNoTopic = errors.New("policy: no such topic")

// Topic returns the virtual topic with that alias, which is the topic's name
// unless the file gives another. The error wraps [ErrNoTopic].
func (p *Policy) Topic(alias string) (control.Topic, error) {
	var aliases []string
	for _, t := range p.topics {
		if t.Alias == alias {
			return t, nil
		}
		aliases = append(aliases, t.Alias)
	}
	return control.Topic{}, fmt.Errorf("%w: %q; the aliases are %s", ErrNoTopic, alias, strings.Join(aliases, ", "))
}

// Topics returns every virtual topic, in the order of the file.
func (p *Policy) Topics() []control.Topic { return slices.Clone(p.topics) }

// Error is one fault in a policy.
type Error struct {
	// File is the path given to [Load]. It is empty after [Parse].
	File string
	// Line counts from 1.
	Line int
	// Topic is the alias of the topic at fault, if there is one.
	Topic string
	// Problem says what is wrong and how to mend it.
	Problem string
	// Err is the error behind Problem, if it came from a control, a schema or a
	// registry.
	Err error
}

// Error returns the fault as "file:line: topic alias: problem".
func (e *Error) Error() string {
	place := fmt.Sprintf("%s:%d: ", e.File, e.Line)
	if e.File == "" {
		place = fmt.Sprintf("line %d: ", e.Line)
	}
	if e.Topic != "" {
		place += "topic " + e.Topic + ": "
	}
	return place + e.Problem
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// readBounded reads just enough of a file to tell that it is too big.
func readBounded(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	return io.ReadAll(io.LimitReader(f, maxFileBytes+1))
}
