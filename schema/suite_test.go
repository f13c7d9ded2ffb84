package schema_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/jsonschema"
	"github.com/sluice/sluice/internal/view"
	"github.com/sluice/sluice/schema"
)

// knownMisses are the tests that jsonschema v5, which decides dynamic
// references, gets wrong.
var knownMisses = []string{
	"$dynamicRef skips over intermediate resources - direct reference: integer property passes",
	"$dynamicRef skips over intermediate resources - direct reference: string property fails",
}

// TestOfficialSuite runs the required tests of the JSON Schema Test Suite, from
// the checkout that SLUICE_JSON_SCHEMA_SUITE names.
func TestOfficialSuite(t *testing.T) {
	suite := os.Getenv("SLUICE_JSON_SCHEMA_SUITE")
	if suite == "" {
		t.Skip("SLUICE_JSON_SCHEMA_SUITE is not set")
	}
	remote := func(name string) ([]byte, error) {
		// A name is relative to the schema's $id if it can be, and ids lie in these folders.
		for _, folder := range []string{"", "draft2020-12", "draft7"} {
			if text, err := os.ReadFile(filepath.Join(suite, "remotes", folder, strings.TrimPrefix(name, "http://localhost:1234/"))); err == nil {
				return text, nil
			}
		}
		return nil, os.ErrNotExist
	}
	for _, draft := range []string{"draft7", "draft2020-12"} {
		files, _ := filepath.Glob(filepath.Join(suite, "tests", draft, "*.json"))
		passed, missed := 0, 0
		for _, file := range files {
			var groups []struct {
				Description string
				Schema      json.RawMessage
				Tests       []struct {
					Description string
					Data        json.RawMessage
					Valid       bool
				}
			}
			text, err := os.ReadFile(file)
			if err := errors.Join(err, json.Unmarshal(text, &groups)); err != nil {
				t.Fatal(err)
			}
			for _, group := range groups {
				compiled, err := jsonschema.Compile("suite", group.Schema, remote)
				if err != nil {
					t.Errorf("%s: %s: %v", file, group.Description, err)
					continue
				}
				c := conformer(t, schema.Payload{Schema: (*schema.Schema)(view.NewSource(compiled, nil))})
				for _, test := range group.Tests {
					reason := check(t, c, test.Data)
					switch {
					case test.Valid && reason == nil, !test.Valid && errors.Is(reason, control.ErrNonconforming):
						passed++
					case slices.Contains(knownMisses, group.Description+": "+test.Description):
						missed++
					default:
						t.Errorf("%s: %s: %s: got %v", filepath.Base(file), group.Description, test.Description, reason)
					}
				}
			}
		}
		if t.Logf("%s: %d passed, %d known misses", draft, passed, missed); passed < 900 {
			t.Errorf("%s: too few tests were found", draft)
		}
	}
}
