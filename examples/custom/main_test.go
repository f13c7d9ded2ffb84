package main

import (
	"testing"
	"time"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/control/controltest"
)

func TestMaxAgeKeepsTheContract(t *testing.T) {
	value := []byte(`{"van":7,"driver":"d-204"}`)
	err := controltest.Check(maxAge(time.Hour),
		controltest.Case{Name: "fresh", Record: control.Record{Timestamp: time.Now(), Value: value}, Secret: "d-204"},
		controltest.Case{Name: "stale", Record: control.Record{Timestamp: time.Unix(0, 0), Value: value}, Secret: "d-204"},
	)
	if err != nil {
		t.Error(err)
	}
}

func Example() {
	main()
	// Output:
	// 1m0s old: pass {"van":7}
	// 3h0m0s old: drop (maxAge: stale)
}
