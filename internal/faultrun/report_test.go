package main

import (
	"io"
	"testing"
)

func TestReportFailsTheRun(t *testing.T) {
	planted := group{Plant: missesTheFilter, shows: wrong}
	for name, test := range map[string]struct {
		result result
		ok     bool
	}{
		"no harm":             {result{kills: 1, outages: 1, repeats: 9}, true},
		"harm":                {result{kills: 1, outages: 1, harms: [harms]int{lag: 1}}, false},
		"no kill":             {result{outages: 1}, false},
		"no outage felt":      {result{kills: 1}, false},
		"a plant noticed":     {result{group: planted, harms: [harms]int{wrong: 1}}, true},
		"a plant in no count": {result{group: planted}, false},
		"a plant elsewhere":   {result{group: planted, harms: [harms]int{lost: 1}}, false},
	} {
		if ok, err := report(io.Discard, []result{test.result}); err != nil || ok != test.ok {
			t.Errorf("%s: %t, %v; want %t", name, ok, err, test.ok)
		}
	}
}
