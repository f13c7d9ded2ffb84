package decimal

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomNumber(r *rand.Rand) string {
	pick := func(list ...string) string { return list[r.IntN(len(list))] }
	return pick("", "-") +
		pick("0", "1", "2", "10", "15", "100", "9223372036854775807", "9223372036854775808", fmt.Sprint(r.Uint64())) +
		pick("", "", ".0", ".5", ".50", ".015", ".000", ".0000000000000000000001") +
		pick("", "", "e0", "E1", "e+2", "e-1", "e-003", "e19")
}

func TestAgreesWithBigRat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		x, y := randomNumber(r), randomNumber(r)
		a, _ := Parse([]byte(x), 400)
		b, _ := Parse([]byte(y), 400)
		p, _ := new(big.Rat).SetString(x)
		q, _ := new(big.Rat).SetString(y)
		n, fits := a.Int64()
		back := FromRat(p)
		for what, right := range map[string]bool{
			"Cmp":        a.Cmp(&b) == p.Cmp(q),
			"Whole":      a.Whole() == p.IsInt(),
			"Rat":        a.Rat().Cmp(p) == 0 && back.Cmp(&a) == 0,
			"Int64":      fits == (p.IsInt() && p.Num().IsInt64()) && (!fits || n == p.Num().Int64()),
			"Append":     bytes.Equal(a.Append(nil), b.Append(nil)) == (p.Cmp(q) == 0),
			"MultipleOf": q.Sign() == 0 || a.MultipleOf(&b) == new(big.Rat).Quo(p, q).IsInt(),
		} {
			if !right {
				t.Fatalf("%s is wrong for %s and %s", what, x, y)
			}
		}
	}
}

func TestLimit(t *testing.T) {
	for text, want := range map[string]bool{
		"1e400": true, "1e401": false, "1e-401": false, "1e99999999999999999999999": false,
		strings.Repeat("9", 400): true, "0." + strings.Repeat("9", 400): false,
	} {
		if _, ok := Parse([]byte(text), 400); ok != want {
			t.Errorf("%.30s: got %v", text, ok)
		}
	}
}
