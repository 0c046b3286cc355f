package types

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Compare orders two values as SQL sorts them: text by bytes, NaN above every
// other float and equal to itself, -0 equal to 0, and NULL last.
//
// The kinds must be alike: two exact numbers, two floats, two strings, a date
// and a timestamp without time zone, or else the same kind.
func Compare(a, b Value) int {
	switch {
	case a.IsNull() || b.IsNull():
		return compareBools(a.IsNull(), b.IsNull())
	case a.kind == Numeric || b.kind == Numeric:
		return compareNumerics(a, b)
	case a.kind.IsFloat():
		if x, y := math.IsNaN(a.Float()), math.IsNaN(b.Float()); x || y {
			return compareBools(x, y)
		}
		return cmp.Compare(a.Float(), b.Float())
	case a.kind == Date && b.kind != Date:
		return compareDateToTimestamp(a.lo, b.lo)
	case b.kind == Date && a.kind != Date:
		return -compareDateToTimestamp(b.lo, a.lo)
	case a.kind == Interval:
		aDays, aMicros := a.Interval().Length()
		bDays, bMicros := b.Interval().Length()
		return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
	case a.kind.IsNested():
		return slices.CompareFunc(a.Items(), b.Items(), Compare)
	}
	return cmp.Or(cmp.Compare(a.lo, b.lo), strings.Compare(a.bytes, b.bytes))
}

// Length returns the span in whole days and a remainder that is not negative,
// counting a month as 30 days, which is how intervals compare.
func (s Span) Length() (days, micros int64) {
	days, micros = SplitDays(s.Micros)
	return days + int64(s.Months)*30 + int64(s.Days), micros
}

// SplitDays divides microseconds into whole days and a remainder that is not negative.
func SplitDays(micros int64) (days, rest int64) {
	days, rest = micros/MicrosPerDay, micros%MicrosPerDay
	if rest < 0 {
		return days - 1, rest + MicrosPerDay
	}
	return days, rest
}

// Pow10 returns 10^n as a new big.Int.
func Pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func compareBools(a, b bool) int { return cmp.Compare(NewBool(a).lo, NewBool(b).lo) }

func compareNumerics(a, b Value) int {
	x, xScale := a.Numeric()
	y, yScale := b.Numeric()
	if xScale == yScale {
		return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo))
	}
	left, right := x.Big(), y.Big()
	return left.Mul(left, Pow10(yScale)).Cmp(right.Mul(right, Pow10(xScale)))
}

func compareDateToTimestamp(date, timestamp int64) int {
	if timestamp == TimestampInfinity || timestamp == -TimestampInfinity {
		return cmp.Compare(date, timestamp/TimestampInfinity*DateInfinity)
	}
	days, rest := SplitDays(timestamp)
	return cmp.Or(cmp.Compare(date, days), cmp.Compare(0, rest))
}
