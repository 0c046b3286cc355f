package types

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestScaledNumbersPrintAsRationalsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{0, 9, 10, -1, 99, 100, 1e18 - 1, 1e18, math.MaxInt64, math.MinInt64}
	for range 500 {
		numbers = append(numbers, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range numbers {
		for scale := range MaxPrecision + 1 {
			want := "x" + new(big.Rat).SetFrac(big.NewInt(n), Pow10(scale)).FloatString(scale)
			if got := string(AppendScaled([]byte("x"), n, scale)); got != want {
				t.Fatalf("%d at scale %d: got %s, want %s", n, scale, got, want)
			}
		}
	}
}

func TestPlainDatesPrintAsGoDoes(t *testing.T) {
	var got, want []byte
	for days := int64(firstPlainDay - 1); days <= lastPlainDay+1; days++ {
		date := time.Unix(days*secondsPerDay, 0).UTC()
		var ok bool
		got, ok = AppendPlainDate(got[:0], days)
		if want = want[:0]; date.Year() >= 1 && date.Year() <= 9999 {
			want = date.AppendFormat(want, time.DateOnly)
		}
		if string(got) != string(want) || ok != (len(want) > 0) {
			t.Fatalf("day %d: got %s, %v; want %s", days, got, ok, want)
		}
	}
}
