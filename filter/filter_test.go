package filter_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/filter"
	"github.com/sluice/sluice/schema"
	"github.com/sluice/sluice/schema/avro"
)

var subject = control.Subject{UserID: "ana", ClientID: "kgo", Claims: map[string][]string{"teams": {"", "red"}, "none": {""}}}

// outcome is "pass", or the cause of anything else.
func outcome(t *testing.T, cfg filter.Config, rec control.Record) string {
	t.Helper()
	c, err := filter.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	d, err := c.Apply(&rec, subject)
	if d.Verdict == control.Pass && err == nil {
		return "pass"
	}
	cause, _ := errors.AsType[control.Cause](errors.Join(err, d.Reason))
	return d.Verdict.String() + " " + string(cause)
}

// truth tells false from unknown by asking under Not as well.
func truth(t *testing.T, p schema.Payload, c filter.Condition, rec control.Record) string {
	t.Helper()
	plain, negated := outcome(t, filter.Config{Payload: p, Keep: c}, rec), outcome(t, filter.Config{Payload: p, Keep: filter.Not(c)}, rec)
	const drop = "drop no-match"
	if word, ok := map[[2]string]string{{"pass", drop}: "true", {drop, "pass"}: "false", {drop, drop}: "unknown"}[[2]string{plain, negated}]; ok {
		return word
	}
	if plain != negated {
		t.Errorf("%s, but under Not %s", plain, negated)
	}
	return plain
}

func value(text string) control.Record { return control.Record{Value: []byte(text)} }

func TestTests(t *testing.T) {
	on := func(tests ...filter.Test) filter.Condition { return filter.Path("$.v[*]", tests...) }
	for i, c := range []struct {
		condition    filter.Condition
		values, want string
	}{
		{on(filter.Equals("é")), `"\u00e9"`, "true"},
		{on(filter.Equals("a")), `"A"`, "false"},
		{on(filter.Equals("1")), `1`, "unknown"},
		{on(filter.Equals(1)), `"1"`, "unknown"},
		{on(filter.Equals(1)), `true`, "unknown"},
		{on(filter.Equals(1)), `10e-1`, "true"},
		{on(filter.Equals(0.1)), `0.10`, "true"},
		{on(filter.Equals(json.Number("9007199254740993"))), `9007199254740992`, "false"},
		{on(filter.Equals(true)), `false`, "false"},
		{on(filter.In(true, false)), `false`, "true"},
		{on(filter.In(1, 2)), `3, 2`, "true"},
		{on(filter.In(1, 2)), `3, null`, "unknown"},
		{on(filter.In(1, 2)), `3, 4`, "false"},
		{on(filter.In(1, 2)), ``, "unknown"},
		{on(filter.Gt(1)), `1`, "false"},
		{on(filter.Gte(1)), `1`, "true"},
		{on(filter.Lt(-1.5)), `-2`, "true"},
		{on(filter.Lte("2026-01-01")), `"2026-01-02"`, "false"},
		{on(filter.Gt(1), filter.Lt(3)), `0, 4`, "false"},
		{on(filter.Gt(1), filter.Lt(3)), `0, 2`, "true"},
		{on(filter.Matches("^a.c$")), `"aéc"`, "true"},
		{on(filter.Matches("1")), `1`, "unknown"},
		{on(filter.Exists(true)), `{}`, "true"},
		{on(filter.Exists(true)), `null`, "false"},
		{on(filter.Exists(false)), ``, "true"},
		{on(filter.EqualsUserID()), `"ana"`, "true"},
		{on(filter.EqualsClaim("teams")), `"red"`, "true"},
		{on(filter.EqualsClaim("teams")), `""`, "false"},
		{on(filter.EqualsClaim("none")), `""`, "none no-identity"},
		{filter.Any(on(filter.Exists(true)), on(filter.EqualsClientID())), `"kgo"`, "none no-identity"},
		{on(filter.Gt(1)), `2, 1e999999`, "reject over-limit"},
		{on(filter.Equals("a")), `"a", 1e999999`, "true"},
		{on(filter.Equals(1)), `1, {"other":1,"other":2}`, "true"},
		{filter.Any(on(filter.Equals(1)), filter.Path("$.v[1].a", filter.Exists(true))), `1, {"a":1,"\u0061":2}`, "reject duplicate-name"},
		{filter.Path("$.v[0].*", filter.Equals(1)), `{"a":1,"a":2}`, "reject duplicate-name"},
		{filter.Path("$..x", filter.Equals(1)), `{"a":{"x":1},"a":{}}`, "reject duplicate-name"},
		{filter.Any(filter.Key(filter.Exists(false)), on(filter.Equals(1))), `1,`, "reject unreadable"},
	} {
		if got := truth(t, schema.Payload{}, c.condition, value(`{"v":[`+c.values+`]}`)); got != c.want {
			t.Errorf("case %d, on %s: got %s, want %s", i, c.values, got, c.want)
		}
	}
}

func TestLogicAgreesWithSQL(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	// Kleene's logic, with false, unknown and true as 0, 1 and 2.
	var random func(depth int) (filter.Condition, int)
	random = func(depth int) (filter.Condition, int) {
		if depth == 0 {
			n := r.IntN(3)
			return filter.Path([]string{"$.no", "$.missing", "$.yes"}[n], filter.Equals(true)), n
		}
		a, x := random(r.IntN(depth))
		b, y := random(r.IntN(depth))
		n := r.IntN(3)
		return []filter.Condition{filter.All(a, b), filter.Any(a, b), filter.Not(a)}[n], []int{min(x, y), max(x, y), 2 - x}[n]
	}
	for i := range 2000 {
		c, want := random(4)
		if got := truth(t, schema.Payload{}, c, value(`{"no":false,"yes":true}`)); got != []string{"false", "unknown", "true"}[want] {
			t.Fatalf("condition %d: got %s, want %d", i, got, want)
		}
	}
}

func TestKeysHeadersAndTombstones(t *testing.T) {
	mine, path := filter.Header("owner", filter.EqualsUserID()), filter.Path("$.a", filter.Exists(true))
	owner := func(name string) []control.Header {
		return []control.Header{{Key: "owner"}, {Key: "owner", Value: []byte(name)}}
	}
	for i, c := range []struct {
		cfg  filter.Config
		rec  control.Record
		want string
	}{
		{filter.Config{Keep: mine}, control.Record{Headers: owner("ana"), Value: []byte("not JSON")}, "pass"},
		{filter.Config{Keep: mine}, control.Record{Headers: owner("ana")}, "pass"},
		{filter.Config{Keep: mine}, control.Record{Headers: owner("bo")}, "drop no-match"},
		{filter.Config{Keep: filter.Key(filter.Equals(""))}, control.Record{}, "drop no-match"},
		{filter.Config{Keep: filter.Key(filter.Equals(""))}, control.Record{Key: []byte{}}, "pass"},
		{filter.Config{Keep: filter.Any(mine, path)}, control.Record{Headers: owner("ana")}, "drop tombstone"},
		{filter.Config{Keep: path, PassTombstones: true}, control.Record{}, "pass"},
		{filter.Config{Keep: path, PassTombstones: true}, value(""), "reject unreadable"},
		{filter.Config{Keep: filter.All(mine, path), PassTombstones: true}, control.Record{}, "pass"},
		{filter.Config{Keep: filter.All(mine, path), PassTombstones: true}, control.Record{Headers: owner("bo")[1:]}, "drop no-match"},
	} {
		if got := outcome(t, c.cfg, c.rec); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func avroPayload(t *testing.T, format schema.Format, text string) schema.Payload {
	t.Helper()
	s, err := avro.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return schema.Payload{Format: format, Schema: s}
}

func TestAvroValues(t *testing.T) {
	const money = `{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`
	for _, c := range []struct {
		typ          string
		test         filter.Test
		binary, json string
		want         string
	}{
		{`"float"`, filter.Equals(0.1), "\xcd\xcc\xcc\x3d", `0.10000000149`, "true"},
		{`"double"`, filter.Equals(0.1), "\x00\x00\x00\xa0\x99\x99\xb9\x3f", `0.10000000149011612`, "false"},
		{`"float"`, filter.Lt(0), "\x00\x00\xc0\x7f", `"NaN"`, "unknown"},
		{`"float"`, filter.Lt(0), "\x00\x00\x80\xff", `"-Infinity"`, "true"},
		{`"long"`, filter.Equals(int64(1 << 53)), "\x82\x80\x80\x80\x80\x80\x80\x20", `9007199254740993`, "false"},
		{`"boolean"`, filter.Equals(true), "\x01", `true`, "true"},
		{`["null","int","string"]`, filter.Equals("1"), "\x02\x02", `{"int":1}`, "unknown"},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, filter.Equals("B"), "\x02", `"B"`, "true"},
		{money, filter.Equals(-1.28), "\x02\x80", `"\u0080"`, "true"},
		{money, filter.Equals(json.Number("-184467440737095516.16")), "\x12\xff" + strings.Repeat("\x00", 8), `"ÿ` + strings.Repeat(`\u0000`, 8) + `"`, "true"},
		{`{"type":"bytes","logicalType":"big-decimal"}`, filter.Equals(1.5), "\x06\x02\x0f\x02", `"\u0002\u000f\u0002"`, "true"},
	} {
		for format, text := range map[schema.Format]string{schema.AvroBinary: c.binary, schema.AvroJSON: c.json} {
			if got := truth(t, avroPayload(t, format, c.typ), filter.Path("$", c.test), value(text)); got != c.want {
				t.Errorf("%s %q: got %s, want %s", c.typ, text, got, c.want)
			}
		}
	}
	twice := avroPayload(t, schema.AvroBinary, `{"type":"map","values":"int"}`)
	if got := truth(t, twice, filter.Path("$.a", filter.Equals(1)), value("\x04\x02a\x02\x02a\x04\x00")); got != "reject duplicate-name" {
		t.Errorf("a map key twice: got %s", got)
	}
}

func TestConditionsThatCannotWork(t *testing.T) {
	described, err := schema.Parse(`{"properties":{"n":{"type":"integer"},"s":{"enum":["A","B"]},"a":{"type":"array"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	payloads := []schema.Payload{{Schema: described}, avroPayload(t, schema.AvroJSON, `{"type":"record","name":"R","fields":[{"name":"n","type":"int"},
		{"name":"s","type":{"type":"enum","name":"E","symbols":["A","B"]}},{"name":"a","type":{"type":"array","items":"int"}}]}`)}
	for _, c := range []struct {
		condition filter.Condition
		mention   string
	}{
		{filter.Path("$.n", filter.Equals(1.0)), ""},
		{filter.Path("$.n", filter.Gt(0.5)), ""},
		{filter.Lenient(filter.Not(filter.Path("$.x", filter.Gt(0.5)))), ""},
		{filter.Path("$.x", filter.Exists(true)), "does not describe"},
		{filter.Path("$.n", filter.Equals(0.5)), "does not fit"},
		{filter.Path("$.n", filter.Equals("1")), "does not fit"},
		{filter.Path("$.n", filter.EqualsUserID()), "for strings"},
		{filter.Path("$.s", filter.In("A", "b")), `"b" does not fit`},
		{filter.Path("$.s", filter.Equals("b")), "letter case"},
		{filter.Path("$.s", filter.Equals(1)), "nothing is coerced"},
		{filter.Path("$.a", filter.Equals(1)), "array"},
		{filter.Path("$.s", filter.Matches("(?=a)")), "lookahead"},
		{filter.Path("$.s", filter.In[string]()), "empty"},
		{filter.Path("$.s", filter.Test{}), "empty"},
		{filter.Path("$.s"), "no test"},
		{filter.Path("$.s", filter.Exists(true), filter.Equals("A")), "cannot be combined"},
		{filter.Key(filter.Equals(1)), "read as a string"},
		{filter.Key(filter.Gt(true)), "no order"},
		{filter.Header("", filter.Exists(true)), "needs a name"},
		{filter.Not(filter.All()), "empty"},
		{filter.Condition{}, "empty"},
	} {
		for _, p := range payloads {
			_, err := filter.New(filter.Config{Payload: p, Keep: c.condition})
			if _, typed := errors.AsType[*control.ConfigError](err); typed != (c.mention != "") || err != nil && !strings.Contains(err.Error(), c.mention) {
				t.Errorf("got %v, want %q", err, c.mention)
			}
		}
	}
}
