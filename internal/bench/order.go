package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/sluice/sluice/control"
	"github.com/sluice/sluice/internal/workload"
)

// Order is a record of the workload. Confluent's rules need its types exported.
type Order struct {
	ID       string            `json:"id" avro:"id"`
	PlacedAt int64             `json:"placedAt" avro:"placedAt"`
	Region   string            `json:"region" avro:"region"`
	Owner    string            `json:"owner" avro:"owner"`
	Status   string            `json:"status" avro:"status"`
	Customer Customer          `json:"customer" avro:"customer"`
	Items    []Item            `json:"items" avro:"items"`
	Payments []Payment         `json:"payments" avro:"payments"`
	Labels   map[string]string `json:"labels" avro:"labels"`
	Total    float64           `json:"total" avro:"total"`
	Note     *string           `json:"note" avro:"note"`
}

// Customer is part of an Order.
type Customer struct {
	ID      int64   `json:"id" avro:"id"`
	Name    string  `json:"name" avro:"name"`
	Email   string  `json:"email" avro:"email"`
	SSN     string  `json:"ssn" avro:"ssn"`
	Phone   *string `json:"phone" avro:"phone"`
	Address Address `json:"address" avro:"address"`
}

// Address is part of a Customer.
type Address struct {
	Street   string `json:"street" avro:"street"`
	City     string `json:"city" avro:"city"`
	Postcode string `json:"postcode" avro:"postcode"`
	Country  string `json:"country" avro:"country"`
}

// Item is part of an Order.
type Item struct {
	SKU      string  `json:"sku" avro:"sku"`
	Title    string  `json:"title" avro:"title"`
	Quantity int     `json:"quantity" avro:"quantity"`
	Price    float64 `json:"price" avro:"price"`
	Gift     bool    `json:"gift" avro:"gift"`
}

// Payment is part of an Order.
type Payment struct {
	Card   string  `json:"card" avro:"card"`
	Amount float64 `json:"amount" avro:"amount"`
}

func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func wantedRegion(region string) bool { return region == "EU" || region == "US" || region == "APAC" }

// redact does the job's redaction on a struct.
func (o *Order) redact(hash bool) {
	o.Customer.SSN = "***"
	if hash {
		o.Customer.Email = hashed(o.Customer.Email)
	}
	for i := range o.Payments {
		o.Payments[i].Card = "***"
	}
}

// contender is one way to do a job on the workload's records.
type contender struct {
	name    string
	records [][]byte
	run     func(record []byte) ([]byte, error)
	// decode reads what run returned.
	decode func(output []byte, into *Order) error
	// noHash says that it leaves the e-mail address alone.
	noHash bool
	// control is set for sluice.
	control control.Control
}

func decodeJSON(output []byte, into *Order) error { return json.Unmarshal(output, into) }

func (c contender) all() {
	for _, record := range c.records {
		_, err := c.run(record)
		check(err)
	}
}

// verify checks the result for every record.
func (c contender) verify() error {
	for i, source := range workload.JSON() {
		var got, want Order
		check(json.Unmarshal(source, &want))
		want.redact(!c.noHash)
		output, err := c.run(c.records[i])
		if err == nil {
			err = c.decode(output, &got)
		}
		if err != nil {
			return fmt.Errorf("%s: order %d: %w", c.name, i, err)
		}
		if !reflect.DeepEqual(got, want) {
			return fmt.Errorf("%s: order %d:\n got %+v\nwant %+v", c.name, i, got, want)
		}
	}
	return nil
}
