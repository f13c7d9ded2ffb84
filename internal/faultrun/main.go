// Faultrun consumes a topic on real Apache Kafka while members and brokers are
// killed and the schema registry comes and goes, and counts the harm.
//
//	go run ./internal/faultrun [-short] [-seed N] [-keep]
//
// It starts its own cluster, and needs Java 17 and Maven. It fails unless every
// count is zero, and every planted fault is noticed. The seed fixes the records
// and the faults' order, victims and pauses, but not how processes interleave.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(log.Ltime)
	start := conduct
	if os.Getenv(envMember) != "" {
		start = beMember
	}
	if err := start(); err != nil {
		log.Fatal(err)
	}
}

func conduct() (err error) {
	short := flag.Bool("short", false, "40,000 records in 50 seconds, in place of 240,000 in three minutes")
	seed := flag.Uint64("seed", 1, "seed of the records and the faults")
	keep := flag.Bool("keep", false, "keep the members' journals and logs even if the run passes")
	flag.Parse()

	records, duration := 240_000, 3*time.Minute
	if *short {
		records, duration = 40_000, 50*time.Second
	}
	r := &run{seed: *seed, duration: duration, orders: planOrders(*seed, records)}
	if r.dir, err = os.MkdirTemp("", "sluice-faultrun-"); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, duration+10*time.Minute)
	defer cancel()

	results, err := r.execute(ctx, allGroups())
	if err == nil {
		err = r.conclude(results)
	}
	if err != nil {
		return fmt.Errorf("%w\nthe members' journals and logs are in %s", err, r.dir)
	}
	if *keep {
		log.Print("the members' journals and logs are in ", r.dir)
		return nil
	}
	return os.RemoveAll(r.dir)
}

func (r *run) conclude(results []result) error {
	var fates [unknownSchema + 1]int
	for _, o := range r.orders {
		fates[o.fate]++
	}
	fmt.Printf("seed %d: %d records (%d to deliver, %d to filter, %d bad); broker kills: %d; registry outages: %d\n",
		r.seed, len(r.orders), fates[kept], fates[filtered], len(r.orders)-fates[kept]-fates[filtered], r.brokerKills, r.outages)
	switch ok, err := report(os.Stdout, results); {
	case err != nil:
		return err
	case r.brokerKills == 0:
		return errors.New("no broker was killed")
	case !ok:
		return errors.New("the run failed")
	}
	return nil
}
