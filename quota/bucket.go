package quota

import (
	"math"
	"time"

	"github.com/sluice/sluice/control"
)

// The two measures, as indexes of a pair.
const (
	messages = iota
	bytes
)

// pair holds one number for each measure. As rates they are per second, and
// zero is no limit.
type pair [2]float64

const (
	// unit is one message or byte in a balance. Counting in billionths makes a
	// rate per second the gain per nanosecond, so that usual rates are exact.
	unit = 1e9
	// slack absorbs the rounding of other rates, so that waiting out a delay is enough.
	slack = unit / 1e6
	// ceiling bounds counts and delays well inside an int64.
	ceiling = 1 << 62
)

// bucket is an allowance as it stood at one moment. A negative balance is debt.
// It never reads the clock.
type bucket struct {
	balance pair
	at      time.Time
}

// full is a bucket that is full at any rate and time.
var full = bucket{balance: pair{math.Inf(1), math.Inf(1)}}

// capacity is one second's worth, and at least enough for one record to start.
func capacity(rate float64) float64 { return min(max(rate, 1), ceiling) * unit }

// advance returns b as it stands at now. A clock that steps back adds nothing.
func (b bucket) advance(rates pair, now time.Time) bucket {
	elapsed := max(now.Sub(b.at), 0)
	if elapsed > 0 {
		b.at = now
	}
	for i, rate := range rates {
		if rate > 0 {
			b.balance[i] = min(b.balance[i]+min(rate, ceiling)*float64(elapsed), capacity(rate))
		}
	}
	return b
}

func (b bucket) charge(rates pair, used control.Amount) bucket {
	for i, n := range [...]int64{messages: used.Messages, bytes: used.Bytes} {
		if rates[i] > 0 && n > 0 {
			b.balance[i] -= float64(n) * unit
		}
	}
	return b
}

func (b bucket) left(rates pair) control.Amount {
	whole := func(i int) int64 {
		if rates[i] == 0 {
			return math.MaxInt64
		}
		return int64(max(b.balance[i]+slack, 0) / unit)
	}
	return control.Amount{Messages: whole(messages), Bytes: whole(bytes)}
}

// delay is how long until both balances reach one unit.
func (b bucket) delay(rates pair) time.Duration {
	var longest float64
	for i, rate := range rates {
		if rate > 0 && b.balance[i]+slack < unit {
			longest = max(longest, (unit-b.balance[i])/rate, 1)
		}
	}
	return time.Duration(math.Ceil(min(longest, ceiling)))
}

// spent returns b with each measure that is at capacity marked as full at any
// rate, which leaves only what a successor must honour.
func (b bucket) spent(rates pair) bucket {
	for i, rate := range rates {
		if b.balance[i] >= capacity(rate) {
			b.balance[i] = full.balance[i]
		}
	}
	return b
}

// lower returns b with no balance above other's. Both must stand at one moment.
func (b bucket) lower(rates pair, other bucket) bucket {
	for i, rate := range rates {
		if rate > 0 {
			b.balance[i] = min(b.balance[i], other.balance[i])
		}
	}
	return b
}
