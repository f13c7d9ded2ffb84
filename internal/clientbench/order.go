package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/workload"
)

// order is the struct that an application would decode into.
type order struct {
	ID       string `json:"id"`
	PlacedAt int64  `json:"placedAt"`
	Region   string `json:"region"`
	Owner    string `json:"owner"`
	Status   string `json:"status"`
	Customer struct {
		ID      int64   `json:"id"`
		Name    string  `json:"name"`
		Email   string  `json:"email"`
		SSN     string  `json:"ssn"`
		Phone   *string `json:"phone"`
		Address struct {
			Street   string `json:"street"`
			City     string `json:"city"`
			Postcode string `json:"postcode"`
			Country  string `json:"country"`
		} `json:"address"`
	} `json:"customer"`
	Items []struct {
		SKU      string  `json:"sku"`
		Title    string  `json:"title"`
		Quantity int     `json:"quantity"`
		Price    float64 `json:"price"`
		Gift     bool    `json:"gift"`
	} `json:"items"`
	Payments []struct {
		Card   string  `json:"card"`
		Amount float64 `json:"amount"`
	} `json:"payments"`
	Labels map[string]string `json:"labels"`
	Total  float64           `json:"total"`
	Note   *string           `json:"note"`
}

func decode(rec *kgo.Record) error { return json.Unmarshal(rec.Value, new(order)) }

// redactedOrders does by hand what the workload's policy must do.
func redactedOrders() ([][]byte, error) {
	orders := workload.JSON()
	for i, text := range orders {
		var o order
		if err := json.Unmarshal(text, &o); err != nil {
			return nil, err
		}
		pairs := []string{o.Customer.SSN, "***", o.Customer.Email, fmt.Sprintf("%x", sha256.Sum256([]byte(o.Customer.Email)))}
		for _, p := range o.Payments {
			pairs = append(pairs, p.Card, "***")
		}
		orders[i] = []byte(strings.NewReplacer(pairs...).Replace(string(text)))
	}
	return orders, nil
}
