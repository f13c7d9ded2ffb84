package filter_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/filter"
)

func Example() {
	mine, err := filter.New(filter.Config{Keep: filter.All(
		filter.Path("$.owner", filter.EqualsUserID()),
		filter.Path("$.total", filter.Gte(10), filter.Lt(1000)),
	)})
	if err != nil {
		log.Fatal(err)
	}

	for _, value := range []string{`{"owner": "team-4", "total": 10.0}`, `{"owner": "team-9", "total": 25}`, `{"owner": "team-4"}`} {
		d, _ := mine.Apply(&control.Record{Value: []byte(value)}, control.Subject{UserID: "team-4"})
		fmt.Println(d.Verdict, d.Reason)
	}
	// Output:
	// pass <nil>
	// drop filter: $.owner: no-match
	// drop filter: $.total: no-match
}
