package jsonpath

import (
	"slices"
	"testing"
)

func TestKeywordsAreNames(t *testing.T) {
	for text, want := range map[string]Path{
		`$.true..null`:        {{Name: "true"}, {Name: "null", Deep: true}},
		`$..true..false[0]`:   {{Name: "true", Deep: true}, {Name: "false", Deep: true}, {Kind: Index}},
		`$..nullable..trueé`:  {{Name: "nullable", Deep: true}, {Name: "trueé", Deep: true}},
		`$['\'..null']..null`: {{Name: "'..null"}, {Name: "null", Deep: true}},
		`$["'"]["..true"]`:    {{Name: "'"}, {Name: "..true"}},
	} {
		if got, err := Parse(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}
