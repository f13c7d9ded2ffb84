package redact_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/redact"
)

// jsonLayout is how a value is spelled.
type jsonLayout struct {
	name, value string
	space       [4]string
}

func spell(r *rand.Rand, s string) string {
	if r.IntN(5) > 0 {
		return quote(s)
	}
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&b, pick(r, `\u%04x`, `\u%04X`), unit)
	}
	return `"` + b.String() + `"`
}

func quote(s string) string {
	return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\u000a`, "\t", `\u0009`).Replace(s) + `"`
}

func randomJSON(r *rand.Rand, depth int) *tree {
	t := &tree{kind: pick(r, null, boolean, integer, double, text, text, text), name: pick(r, memberNames...)}
	if r.IntN(5) < depth {
		t.kind = pick(r, array, object, object)
		for range r.IntN(5) {
			t.children = append(t.children, randomJSON(r, depth-1))
		}
	}
	t.value = map[kind]string{
		null: "null", boolean: "false", text: secretText(r),
		integer: pick(r, "0", "-12", "2.0", "1e3", "9007199254740993"), double: pick(r, "1.50", "-1E-2"),
	}[t.kind]
	t.json = jsonLayout{name: spell(r, t.name), value: t.value}
	if t.kind == text {
		t.json.value = spell(r, t.value)
	}
	for i := range t.json.space {
		t.json.space[i] = pick(r, "", "", "", " ", "\r\n\t")
	}
	return t
}

func (t *tree) renderJSON() string {
	switch {
	case t.changed && t.kind == text:
		return quote(t.value)
	case t.changed:
		return t.value
	case t.kind < array:
		return t.json.value
	}
	var entries []string
	for _, c := range t.children {
		space, name := c.json.space, ""
		if t.kind == object {
			name = c.json.name + space[1] + ":" + space[2]
		}
		if !c.removed {
			entries = append(entries, space[0]+name+c.renderJSON()+space[3])
		}
	}
	if t.kind == array {
		return "[" + strings.Join(entries, ",") + "]"
	}
	return "{" + strings.Join(entries, ",") + "}"
}

func compact(t *testing.T, text []byte) string {
	t.Helper()
	var b bytes.Buffer
	if err := json.Compact(&b, text); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return b.String()
}

func TestJSONAgreesWithTheReference(t *testing.T) {
	var changed, blanked int
	for seed := range uint64(20_000) {
		r := rand.New(rand.NewPCG(seed, 1))
		before := randomJSON(r, 5)
		var rules []refRule
		for range 1 + r.IntN(3) {
			rules = append(rules, randomRule(r, before))
		}
		input := before.renderJSON()
		rec := control.Record{Value: []byte(input)}
		original := rec.Value
		d := apply(t, build(t, redact.Config{Rules: rulesOf(rules)}), &rec, control.Subject{})

		after := before.clone()
		got, want := string(rec.Value), ""
		if reference(after, rules, true) {
			want = after.renderJSON()
		}
		// The reference does not say which space goes with a removed entry.
		if got != "" && want != "" && slices.ContainsFunc(after.all(), func(t *tree) bool { return t.removed }) {
			got, want = compact(t, rec.Value), compact(t, []byte(want))
		}
		if got != want || d.Verdict != control.Pass || (d.Reason != nil) != (want == "") || string(original) != input {
			t.Fatalf("seed %d: %s on %s\n got %s (%+v)\nwant %s", seed, describe(rules), input, got, d, want)
		}
		if secret := survivor(before, after, rec.Value); secret != "" {
			t.Fatalf("seed %d: %q survives in %s", seed, secret, rec.Value)
		}
		if want == "" {
			blanked++
		} else if want != input {
			changed++
		}
	}
	if changed < 8000 || blanked < 1000 {
		t.Errorf("the generator is lopsided: %d changed, %d blanked", changed, blanked)
	}
}

// FuzzJSON checks that whatever passes is JSON in which no pin is left.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"pin":"1","a":[{"\u0070in":null,"x":1},2]}`, "\ufeff[ {\"x\" : [] , \"x\":3} ]", `{"pin":7}`, `{"pin":"1"`} {
		f.Add([]byte(seed))
	}
	c := build(f, redact.Config{Rules: []redact.Rule{
		{Path: "$..pin", Action: redact.Replace("#")}, {Path: "$..x", Action: redact.Remove()}, {Path: "$..a[-1]", Action: redact.Remove(), Lenient: true},
	}})
	f.Fuzz(func(t *testing.T, value []byte) {
		rec := control.Record{Value: value}
		if d := apply(t, c, &rec, control.Subject{}); len(rec.Value) == 0 || d.Reason != nil {
			if len(rec.Value) > 0 {
				t.Fatalf("%q has a reason and a value", value)
			}
			return
		}
		decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(rec.Value), "\ufeff")))
		decoder.UseNumber()
		var decoded any
		if err := decoder.Decode(&decoded); err != nil || leaks(decoded) {
			t.Fatalf("%q gave %q: %v", value, rec.Value, err)
		}
	})
}

func leaks(decoded any) bool {
	list, _ := decoded.([]any)
	members, _ := decoded.(map[string]any)
	for _, value := range members {
		list = append(list, value)
	}
	return members["x"] != nil || members["pin"] != nil && members["pin"] != "#" || slices.ContainsFunc(list, leaks)
}
