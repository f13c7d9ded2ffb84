package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/realkafka"
)

// settleTime is how long groups get to catch up once the faults have ended.
const settleTime = 150 * time.Second

// run is one fault run.
type run struct {
	seed     uint64
	duration time.Duration
	dir      string
	orders   []order

	cluster  *realkafka.Cluster
	registry *flakyRegistry
	client   *kgo.Client // plain franz-go: it produces, and reads what the groups wrote
	admin    *kadm.Client
	topic    string
	groups   []*runningGroup
	began    time.Time

	outages, brokerKills int
}

type runningGroup struct {
	config  memberConfig
	members [membersPerGroup]*process
	kills   int
	lag     int64
}

func (g *runningGroup) start(ctx context.Context, member int) (err error) {
	cfg := g.config
	cfg.Member = member
	g.members[member], err = startProcess(ctx, cfg)
	return err
}

func (g *runningGroup) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (see %s): %w", g.config.ID, filepath.Join(g.config.Dir, logName), err)
}

// execute starts the cluster and the groups, produces the orders while things
// fail, lets the groups catch up, and counts.
func (r *run) execute(ctx context.Context, groups []group) (_ []result, err error) {
	log.Print("starting Kafka")
	if r.cluster, err = realkafka.Start(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.cluster.Stop()) }()
	r.registry = startRegistry()
	defer r.registry.Close()
	ctx, killMembers := context.WithCancel(ctx)
	defer killMembers()

	r.client, err = kgo.NewClient(kgo.SeedBrokers(r.cluster.Brokers()...), kgo.MetadataMinAge(250*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedRecords(len(r.orders)))
	if err != nil {
		return nil, err
	}
	defer r.client.Close()
	r.admin = kadm.NewClient(r.client)
	if r.topic, err = realkafka.CreateTopic(ctx, r.admin, "orders", partitions, realkafka.Nodes); err != nil {
		return nil, err
	}
	for i, g := range groups {
		if err := r.addGroup(ctx, fmt.Sprintf("%02d-%s-%s", i, g.Mode, g.Protocol), g); err != nil {
			return nil, err
		}
	}

	log.Printf("producing %d records for %v", len(r.orders), r.duration)
	if err := r.produceUnderFaults(ctx); err != nil {
		return nil, err
	}
	log.Print("the faults are over; waiting for the groups")
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	if err := r.eachGroup(func(_ int, g *runningGroup) error { return g.leave() }); err != nil {
		return nil, err
	}
	log.Print("counting")
	return r.count(ctx)
}

func (r *run) addGroup(ctx context.Context, id string, g group) (err error) {
	cfg := memberConfig{
		Group: g, ID: id, Dir: filepath.Join(r.dir, id),
		Brokers: r.cluster.Brokers(), Registry: r.registry.URL, Topic: r.topic,
	}
	if err := os.Mkdir(cfg.Dir, 0o700); err != nil {
		return err
	}
	if cfg.DeadLetters, err = realkafka.CreateTopic(ctx, r.admin, "dead", 1, realkafka.Nodes); err != nil {
		return err
	}
	if g.Mode == transaction {
		if cfg.Output, err = realkafka.CreateTopic(ctx, r.admin, "output", 1, realkafka.Nodes); err != nil {
			return err
		}
	}
	running := &runningGroup{config: cfg}
	r.groups = append(r.groups, running)
	for member := range membersPerGroup {
		if err := running.start(ctx, member); err != nil {
			return err
		}
	}
	return nil
}

func (g *runningGroup) leave() (err error) {
	for _, p := range g.members {
		err = errors.Join(err, p.leave())
	}
	return g.explain(err)
}

func (r *run) eachGroup(do func(int, *runningGroup) error) error {
	var wg sync.WaitGroup
	errs := make([]error, len(r.groups))
	for i, g := range r.groups {
		wg.Go(func() { errs[i] = do(i, g) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (r *run) produceUnderFaults(ctx context.Context) error {
	r.began = time.Now()
	var (
		wg                     sync.WaitGroup
		produceErr, brokersErr error
	)
	wg.Go(func() { produceErr = r.produce(ctx) })
	wg.Go(func() { brokersErr = r.failBrokers(ctx) })
	wg.Go(func() { r.failRegistry(ctx) })
	membersErr := r.eachGroup(func(i int, g *runningGroup) error { return r.failMembers(ctx, g, uint64(100+i)) })
	wg.Wait()
	return errors.Join(produceErr, brokersErr, membersErr, ctx.Err())
}

// produce spreads the orders evenly over the run, and notes each one's version and offset.
func (r *run) produce(ctx context.Context) error {
	const tick = 250 * time.Millisecond
	var failed error // promises run one at a time
	for next := 0; next < len(r.orders) && ctx.Err() == nil; sleep(ctx, tick) {
		due := min(len(r.orders), int(float64(len(r.orders))*time.Since(r.began).Seconds()/r.duration.Seconds()))
		for ; next < due; next++ {
			o := &r.orders[next]
			o.version = int(r.registry.latest.Load())
			rec := o.produced()
			rec.Topic = r.topic
			r.client.Produce(ctx, rec, func(rec *kgo.Record, err error) {
				if o.offset = rec.Offset; err != nil {
					failed = fmt.Errorf("producing order %d: %w", o.id, err)
				}
			})
		}
	}
	if err := r.client.Flush(ctx); err != nil {
		return err
	}
	return failed
}

// settle measures each group's lag until none can fall further, or time is up.
// The members are still running, so no commit on closing helps.
func (r *run) settle(ctx context.Context) error {
	var ends, lastKept [partitions]int64
	for _, o := range r.orders {
		if ends[o.partition] = o.offset + 1; o.fate == kept {
			lastKept[o.partition] = o.offset + 1
		}
	}
	var total, tails int64
	for p := range partitions {
		total += ends[p]
		tails += ends[p] - lastKept[p]
	}
	if total != int64(len(r.orders)) {
		return fmt.Errorf("the topic holds %d records, not %d", total, len(r.orders))
	}

	deadline := time.Now().Add(settleTime)
	return r.eachGroup(func(_ int, g *runningGroup) error {
		for ; ; sleep(ctx, time.Second) {
			committed, err := r.admin.FetchOffsets(ctx, g.config.ID)
			if err == nil {
				err = committed.Error()
			}
			g.lag = total
			committed.Each(func(o kadm.OffsetResponse) { g.lag -= max(0, o.At) })
			settled := g.lag == 0 || g.config.Group.Plant == commitsRaw && g.lag == tails
			if err == nil && settled || ctx.Err() != nil || time.Now().After(deadline) {
				return g.explain(errors.Join(err, ctx.Err()))
			}
		}
	})
}
