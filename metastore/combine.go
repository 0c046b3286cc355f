package metastore

import (
	"cmp"
	"math/big"

	hms "github.com/beltran/gohive/hive_metastore"
)

// combine adds to a sum the statistics of further rows, and reports whether they were of its type.
// As in Hive without sketches, the count of distinct values and the mean length are the greater of the two.
func combine(sum, more *hms.ColumnStatisticsData) bool {
	switch {
	case sum.BooleanStats != nil && more.BooleanStats != nil:
		a, b := sum.BooleanStats, more.BooleanStats
		*a = hms.BooleanColumnStatsData{NumTrues: add(a.NumTrues, b.NumTrues), NumFalses: add(a.NumFalses, b.NumFalses), NumNulls: add(a.NumNulls, b.NumNulls)}
	case sum.StringStats != nil && more.StringStats != nil:
		a, b := sum.StringStats, more.StringStats
		*a = hms.StringColumnStatsData{
			MaxColLen: max(a.MaxColLen, b.MaxColLen), AvgColLen: max(a.AvgColLen, b.AvgColLen), NumNulls: add(a.NumNulls, b.NumNulls), NumDVs: max(a.NumDVs, b.NumDVs),
		}
	case sum.BinaryStats != nil && more.BinaryStats != nil:
		a, b := sum.BinaryStats, more.BinaryStats
		*a = hms.BinaryColumnStatsData{MaxColLen: max(a.MaxColLen, b.MaxColLen), AvgColLen: max(a.AvgColLen, b.AvgColLen), NumNulls: add(a.NumNulls, b.NumNulls)}
	case sum.LongStats != nil && more.LongStats != nil:
		(*ranged[int64])(sum.LongStats).widen(ranged[int64](*more.LongStats), cmp.Compare)
	case sum.DoubleStats != nil && more.DoubleStats != nil:
		(*ranged[float64])(sum.DoubleStats).widen(ranged[float64](*more.DoubleStats), cmp.Compare)
	case sum.DecimalStats != nil && more.DecimalStats != nil:
		(*ranged[hms.Decimal])(sum.DecimalStats).widen(ranged[hms.Decimal](*more.DecimalStats), func(a, b hms.Decimal) int { return exact(a).Cmp(exact(b)) })
	case sum.DateStats != nil && more.DateStats != nil:
		(*ranged[hms.Date])(sum.DateStats).widen(ranged[hms.Date](*more.DateStats), func(a, b hms.Date) int {
			return cmp.Compare(a.DaysSinceEpoch, b.DaysSinceEpoch)
		})
	case sum.TimestampStats != nil && more.TimestampStats != nil:
		(*ranged[hms.Timestamp])(sum.TimestampStats).widen(ranged[hms.Timestamp](*more.TimestampStats), func(a, b hms.Timestamp) int {
			return cmp.Compare(a.SecondsSinceEpoch, b.SecondsSinceEpoch)
		})
	default:
		return false
	}
	return true
}

// ranged is the shape of the statistics of every ordered type.
type ranged[T any] struct {
	LowValue, HighValue *T
	NumNulls, NumDVs    int64
	BitVectors          []byte
}

func (r *ranged[T]) widen(o ranged[T], compare func(a, b T) int) {
	if r.LowValue == nil || o.LowValue != nil && compare(*o.LowValue, *r.LowValue) < 0 {
		r.LowValue = o.LowValue
	}
	if r.HighValue == nil || o.HighValue != nil && compare(*o.HighValue, *r.HighValue) > 0 {
		r.HighValue = o.HighValue
	}
	r.NumNulls, r.NumDVs, r.BitVectors = add(r.NumNulls, o.NumNulls), max(r.NumDVs, o.NumDVs), nil
}

// add sums counts, of which a negative one is unknown.
func add(a, b int64) int64 {
	if a < 0 || b < 0 {
		return -1
	}
	return a + b
}

// exact reads a decimal, whose digits are in two's complement.
func exact(d hms.Decimal) *big.Rat {
	unscaled := new(big.Int).SetBytes(d.Unscaled)
	if len(d.Unscaled) > 0 && d.Unscaled[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(d.Unscaled))))
	}
	power := new(big.Int).Exp(big.NewInt(10), new(big.Int).Abs(big.NewInt(int64(d.Scale))), nil)
	if d.Scale < 0 {
		return new(big.Rat).SetInt(unscaled.Mul(unscaled, power))
	}
	return new(big.Rat).SetFrac(unscaled, power)
}
