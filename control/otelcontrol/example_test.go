package otelcontrol_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/control/otelcontrol"
)

func Example() {
	reader := sdkmetric.NewManualReader() // in production, an exporter
	observer, err := otelcontrol.New(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
	if err != nil {
		log.Fatal(err)
	}

	dropAll := control.Func(func(*control.Record, control.Subject) (control.Decision, error) {
		return control.Decision{Verdict: control.Drop, Reason: control.ErrNoMatch}, nil
	})
	// For a client, the observer is franzhook.Config.Observer.
	rec := control.Record{Observer: observer, Direction: control.Consume, Topic: "orders"}
	if _, err := control.Chain(dropAll).Apply(&rec, control.Subject{}); err != nil {
		log.Fatal(err)
	}

	var data metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &data); err != nil {
		log.Fatal(err)
	}
	records := data.ScopeMetrics[0].Metrics[0]
	point := records.Data.(metricdata.Sum[int64]).DataPoints[0]
	fmt.Println(records.Name, point.Attributes.Encoded(attribute.DefaultEncoder()), point.Value)
	// Output:
	// sluice.records alias=,audit=false,cause=no-match,control=custom,direction=consume,topic=orders,verdict=drop 1
}
