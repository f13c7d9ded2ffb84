// Clientbench measures what sluice costs a consumer on real Apache Kafka.
//
//	go run ./internal/realkafka/cmd/withkafka go run ./internal/clientbench
//
// It fills a topic with the workload's orders, checks each client's output, and
// then has the clients take turns at reading the topic. It fails only if an
// output is wrong: the table says whether the targets are met.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/realkafka"
)

func main() {
	records := flag.Int("records", 500_000, "records in the topic, at least 100,000; the decoding application reads a fifth")
	rounds := flag.Int("rounds", 21, "turns that each client gets")
	flag.Parse()
	if err := run(*records, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(records, rounds int) (err error) {
	brokers := os.Getenv(realkafka.EnvBrokers)
	if brokers == "" {
		return fmt.Errorf("%s is not set: run under internal/realkafka/cmd/withkafka", realkafka.EnvBrokers)
	}
	if records < 100_000 || rounds < 1 {
		return errors.New("-records must be at least 100000, and -rounds at least 1")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()

	b := bench{seeds: kgo.SeedBrokers(strings.Split(brokers, ",")...)}
	producer, err := kgo.NewClient(b.seeds, kgo.MetadataMinAge(250*time.Millisecond), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return err
	}
	defer producer.Close()
	admin := kadm.NewClient(producer)
	if b.topic, err = realkafka.CreateTopic(ctx, admin, "bench", realkafka.Nodes, 1); err != nil {
		return err
	}
	defer func() {
		_, deleteErr := admin.DeleteTopic(ctx, b.topic)
		err = errors.Join(err, deleteErr)
	}()
	if err := fill(ctx, producer, b.topic, records); err != nil {
		return err
	}

	clients, err := contenders(b.topic)
	if err != nil {
		return err
	}
	for _, c := range clients {
		if err := b.check(ctx, c, records); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "application\tclient\trecords/s\tshare of plain\tquartiles\ttarget")
	for _, app := range []application{
		{name: "decodes with encoding/json", records: records / 5, handle: decode, hasTargets: true},
		{name: "does nothing", records: records, handle: func(*kgo.Record) error { return nil }},
	} {
		rates, err := b.race(ctx, clients, app, rounds)
		if err != nil {
			return err
		}
		for i, c := range clients {
			fmt.Fprintln(table, row(app, c, rates[i], rates[0]))
		}
	}
	return table.Flush()
}

// row gives the median rate, and the median of the rounds' shares: a share taken
// within one round is less moved by the machine's drift.
func row(app application, c contender, rates, plain []float64) string {
	text := fmt.Sprintf("%s\t%s\t%.0f", app.name, c.name, quantile(rates, 0.5))
	if c.target == 0 {
		return text + "\t\t\t"
	}
	var shares []float64
	for round, rate := range rates {
		shares = append(shares, 100*rate/plain[round])
	}
	share := quantile(shares, 0.5)
	text += fmt.Sprintf("\t%.1f%%\t%.1f to %.1f\t", share, quantile(shares, 0.25), quantile(shares, 0.75))
	switch {
	case !app.hasTargets:
		return text
	case share >= c.target:
		return text + fmt.Sprintf("%.0f%%, met", c.target)
	default:
		return text + fmt.Sprintf("%.0f%%, missed", c.target)
	}
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}
