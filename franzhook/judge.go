package franzhook

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// run is one poll's work on one partition's backlog.
type run struct {
	p       *partition
	version uint32
	// records[:passed] are to be returned, and records[judged:] are untouched.
	records        []*kgo.Record
	passed, judged int
	end            kgo.EpochOffset // after the last one judged
	bytes          int64           // of those judged, as fetched; not counted if that is all
	err            error           // why records[judged] must wait
}

// judge applies the controls to r's records in order, until one has no verdict,
// room have passed, or the quota is spent. It charges for those that pass.
func (c *consumer) judge(ctx context.Context, rules *rules, r *run, room int) {
	v, err := rules.byName(r.p.topic, control.Consume)
	if err != nil {
		r.err = err
		return
	}
	route := c.route(r.p.place)
	left := v.pace.left(route)
	if v.control == nil && left == unlimited {
		r.judged = min(room, len(r.records))
		r.passed, r.end = r.judged, after(r.records[r.judged-1])
		if r.judged < len(r.records) {
			r.bytes = totalSize(r.records[:r.judged])
		}
		if len(v.meters) > 0 { // they may count what they do not limit
			v.pace.charge(route, control.Amount{Messages: int64(r.passed), Bytes: totalSize(r.records[:r.passed])})
		}
		return
	}

	var (
		sub  control.Subject
		used control.Amount
	)
	if v.control != nil {
		if sub, r.err = c.c.identity.subject(ctx); r.err != nil {
			return
		}
	}
	for _, rec := range r.records {
		if r.passed == room || used.Messages >= left.Messages || used.Bytes >= left.Bytes {
			break
		}
		fetched, end := size(rec), after(rec)
		d := control.Decision{Verdict: control.Pass}
		// A transaction's marker, under kgo.KeepControlRecords, holds nothing to govern.
		if v.control != nil && !rec.Attrs.IsControl() {
			d, err = v.apply(ctx, &c.scratch, rec, route, rec.Offset, sub)
		}
		if d.Verdict == control.Reject && c.c.cfg.OnReject != nil {
			if err = c.c.cfg.OnReject(ctx, rec, d.Reason); err != nil {
				err = fmt.Errorf("it was rejected, and Config.OnReject failed: %w", err)
			}
		}
		if err != nil {
			if ctx.Err() == nil { // or else the poll has merely ended
				r.err = err
			}
			break
		}

		r.judged, r.end, r.bytes = r.judged+1, end, r.bytes+fetched
		if d.Verdict == control.Pass {
			r.records[r.passed] = rec
			r.passed++
			used.Messages, used.Bytes = used.Messages+1, used.Bytes+size(rec)
		} else {
			rec.Recycle()
		}
		if d.Delay > 0 {
			v.pace.pause(d.Delay)
			break
		}
		if d.Verdict == control.Reject && ctx.Err() != nil {
			break // OnReject can be slow
		}
	}
	v.pace.charge(route, used)
}
