package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

const want = `Producing 7 orders, with the schema enforced:
  rejected   {"id":103,"region":"EU","total":-7.25}
    because  enforceSchema: nonconforming: it fails the schema at #/properties/total/minimum
  6 were written. A producer with no controls wrote one more.

Consuming valid EU orders, redacted, at two a second:
  rejected   {"id":"one hundred","region":"EU","total":5}
    because  filterSchema: nonconforming: it fails the schema at #/properties/id/type
  redacted   {"id":101,"region":"EU","total":42.50,"ssn":"900-18-6252","cards":["4111111111111111"]}
    became   {"id":101,"region":"EU","total":42.50,"ssn":"***","cards":["************1111"]}
  filtered   {"id":102,"region":"US","total":18.00,"ssn":"900-77-0143"}
    because  filter: $.region: no-match
  redacted   {"id":104,"region":"EU","total":99.99,"cards":["5555555555554444","378282246310005"]}
    became   {"id":104,"region":"EU","total":99.99,"cards":["************4444","***********0005"]}
  filtered   {"id":105,"region":"US","total":64.10}
    because  filter: $.region: no-match
  redacted   {"id":106,"region":"EU","total":12.00,"ssn":"900-31-5580"}
    became   {"id":106,"region":"EU","total":12.00,"ssn":"***"}
  unchanged  {"id":107,"region":"EU","total":7.80}
  The application got 4 orders, and the quota paused it for 1s.
`

// A busy machine spends less of the quota's second in pauses.
var pause = regexp.MustCompile(`paused it for [0-9.]+m?s`)

func check(t *testing.T, brokers string) {
	var out strings.Builder
	if err := run(&out, brokers, "sluice-quickstart"); err != nil {
		t.Fatal(err)
	}
	if got := pause.ReplaceAllString(out.String(), "paused it for 1s"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWithTheEmbeddedBroker(t *testing.T) {
	t.Parallel()
	check(t, "")
}

func TestTwiceOnAGivenCluster(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster()
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	for range 2 {
		check(t, strings.Join(cluster.ListenAddrs(), ", "))
	}
}
