package schema_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/schema"
)

func Example() {
	order, err := schema.Parse(`{"required": ["id"], "properties": {"total": {"minimum": 0}}}`)
	if err != nil {
		log.Fatal(err)
	}
	enforce, err := schema.Enforce(schema.Payload{Schema: order})
	if err != nil {
		log.Fatal(err)
	}

	for _, value := range []string{`{"id": 1, "total": 5}`, `{"id": 2, "total": -5}`, `{"id": 3`} {
		d, _ := enforce.Apply(&control.Record{Value: []byte(value)}, control.Subject{})
		fmt.Println(d.Verdict, d.Reason)
	}
	// Output:
	// pass <nil>
	// reject enforceSchema: nonconforming: it fails the schema at #/properties/total/minimum
	// reject enforceSchema: unreadable: the value ends too soon
}
