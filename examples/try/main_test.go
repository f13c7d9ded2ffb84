package main

import (
	"os"
	"strings"
	"testing"
)

func tryWith(args, stdin string) (status int, output string) {
	var out strings.Builder
	status = run(strings.Fields("-policy testdata/sluice.yaml "+args), strings.NewReader(stdin), &out, &out)
	return status, out.String()
}

func Example() {
	run([]string{"-policy", "testdata/sluice.yaml", "-alias", "orders-eu", "testdata/orders.jsonl"}, nil, os.Stdout, os.Stdout)
	// Output:
	// 1 pass   {"id":1,"region":"EU","customer":"(gelöscht)","card":"************1111"}
	// 2 drop   filter: $.region: no-match
	// 3 reject filterSchema: nonconforming: it fails the schema at #/properties/id/minimum
	// 4 pass   {"id":4,"region":"EU"}
	// total: 2 pass, 1 drop, 1 reject
}

func TestRuns(t *testing.T) {
	const (
		eu    = "-alias orders-eu "
		named = `{"id":1,"region":"EU","customer":"c"}`
	)
	for _, tc := range []struct {
		args, stdin string
		status      int
		want        string
	}{
		{eu + "-user auditor", named, 0, "1 pass   " + named},
		{eu + "-claim roles=legal -claim roles=dev", named, 0, "1 pass   " + named},
		{eu + "-client auditor", named, 0, `"customer":"(gelöscht)"`},
		{eu + "-direction Produce", `{"id":1,"region":"US"}` + "\n{\"id\":\n{}\n" + named, 0, "total: 2 pass, 2 reject"},
		{eu + "-input records testdata/records.jsonl", "", 0, "key \"order-1\"\n         header trace \"t-1\"\n2 drop"},
		{"-alias orders-trial", `{"region":"US"}`, 0, "1 pass   {\"region\":\"US\"}\n         if enforced: drop"},
		{"-alias orders-trial", named, 0, "if enforced: redact $.customer"},

		{"-alias orders-avro -input hex", "02 044555 00 00\n0204555300\n", 0, "1 pass   0204455516" + "2867656cc3b67363687429" + "00\n2 reject"},
		{"-alias orders-avro -input base64", "AgRFVQAA", 0, "1 pass   AgRFVRYoZ2Vsw7ZzY2h0KQA=\n"},
		{"-alias orders-avro -input records", `{"hex":"020455530000","want":"drop"}`, 0, "total: 1 drop"},
		{"-alias orders-avro-json", `{"id":1,"region":"EU","customer":"c","card":{"string":"123456"}}`, 0, `"card":{"string":"**3456"}`},

		{eu + "-expect pass,drop testdata/orders.jsonl", "", 1, "UNEXPECTED: testdata/orders.jsonl:3 should give pass or drop"},
		{eu + "-input records", `{"value":` + named + `,"want":"drop"}`, 1, "1 of 1 differ"},

		{"-check", "", 0, "has no faults"},
		{"-help", "", 0, "Forms of input"},
		{"-check -policy testdata/order.avsc", "", 2, `testdata/order.avsc:2: unknown key "type"`},
		{"", named, 2, "orders-eu, orders-trial"},
		{"-alias orders-avro -direction produce", "", 2, "closes orders-avro to produce"},
		{eu + "-expect passed", "", 2, "not one of pass,"},
		{eu, "\n", 2, "no record"},
		{eu, "\xff\xfe{\x00}\x00", 2, "save it as UTF-8"},
		{eu, "[" + named + "]", 2, "-input array"},
		{eu, named + "\n{\n \"id\": 1,\n}\n", 2, "stdin:2: the JSON value that starts on this line is malformed"},
		{eu + "-input hex", "00\n0g", 2, "stdin:2"},
		{eu + "-input records", `[{"value":1}]`, 2, "not an array"},
		{eu + "-input records", named, 2, `unknown field "id"`},
		{eu + "-input records", `{"key":"k"}`, 2, `either "value" or "hex"`},
	} {
		if status, out := tryWith(tc.args, tc.stdin); status != tc.status || !strings.Contains(out, tc.want) {
			t.Errorf("%s: status %d with\n%s\nwant %d with %s", tc.args, status, out, tc.status, tc.want)
		}
	}
}

func TestRecordsAsPeopleSaveThem(t *testing.T) {
	text, err := os.ReadFile("testdata/orders.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	plain := string(text)
	_, want := tryWith("-alias orders-eu", plain)
	for _, tc := range [][2]string{
		{"json", "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n")},
		{"json", strings.ReplaceAll(plain, "\n", "\r")},
		{"json", "\n" + strings.ReplaceAll(plain, "\n", " \n\n")},
		{"json", strings.TrimSpace(plain)},
		{"json", strings.NewReplacer("{", "{\r\n\t", ",", ",\r\n\t", "}", "\r\n}").Replace(plain)},
		{"array", "[\n" + strings.ReplaceAll(strings.TrimSpace(plain), "\n", ",\n") + "\n]"},
	} {
		if _, got := tryWith("-alias orders-eu -input "+tc[0], tc[1]); got != want {
			t.Errorf("%q gave\n%s\nwant\n%s", tc[1], got, want)
		}
	}
}
