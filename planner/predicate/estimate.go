package predicate

import (
	"math"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Guesses for what statistics do not tell.
const (
	nullShare      = 0.05
	openRangeShare = 1.0 / 3
	rangeShare     = 0.02
	// runBytes is the compressed size of a run of equal values.
	runBytes = 8
	// sampled is how many of a long list's intervals are looked at.
	sampled = 16
)

// Share estimates the share of a file's rows that satisfy p, taking values to
// be spread evenly and columns to be independent. It only guides cost.
func (p Predicate) Share(file *lake.File, places Places) float64 {
	if p.op == leaf {
		return p.set.Share(p.col, places.stats(p.col, file.Stats), file.Rows)
	}
	share := float64(flag(p.op == and))
	for i := range p.args {
		if arm := p.args[i].Share(file, places); p.op == and {
			share *= arm
		} else {
			share += arm - share*arm
		}
	}
	return share
}

// Share estimates the share of a file's rows in which col's value is in s.
func (s Set) Share(col *plan.Column, stats *lake.ColumnStats, rows int64) float64 {
	if stats.OnlyNulls {
		return float64(flag(s.null))
	}
	var share float64
	intervals := s.within(stats.Min, stats.Max)
	if sample := intervals[:min(len(intervals), sampled)]; len(sample) > 0 {
		point := 1 / DistinctValues(col.Type.Kind, stats, rows)
		for _, i := range sample {
			if i.isPoint() {
				share += point
			} else {
				share += max(point, i.share(stats))
			}
		}
		share *= float64(len(intervals)) / float64(len(sample))
	}
	if s.null && !stats.NoNulls {
		share += nullShare
	}
	return min(share, 1)
}

// DistinctValues guesses how many values a column has in a file. Whole numbers
// are bounded by their range. Otherwise the compressed size tells: n values
// take about log2(n) bits a row. Less than a bit means long runs, of which
// all or few may differ, so the guess lies between those two.
func DistinctValues(kind types.Kind, stats *lake.ColumnStats, rows int64) float64 {
	count := float64(max(rows, 1))
	bounded := !stats.Min.IsNull() && !stats.Max.IsNull()
	switch {
	case bounded && types.Compare(stats.Min, stats.Max) == 0:
		return 1
	case bounded && (kind.IsInteger() || kind == types.Date):
		return min(count, float64(stats.Max.Int())-float64(stats.Min.Int())+1)
	case 8*float64(stats.Bytes) < count:
		return max(2, math.Sqrt(float64(stats.Bytes)/runBytes))
	}
	return min(count, max(2, math.Exp2(8*float64(stats.Bytes)/count)))
}

// share estimates how much of a file's range i covers.
func (i interval) share(stats *lake.ColumnStats) float64 {
	cutsLow := compareBounds(i.lo, bound{value: stats.Min}, -1) > 0
	cutsHigh := compareBounds(i.hi, bound{value: stats.Max}, 1) < 0
	if !cutsLow && !cutsHigh {
		return 1
	}
	low, high := position(stats.Min), position(stats.Max)
	from, to := low, high
	if cutsLow {
		from = position(i.lo.value)
	}
	if cutsHigh {
		to = position(i.hi.value)
	}
	switch share := (to - from) / (high - low); {
	case share >= 0 && share <= 1:
		return share
	case cutsLow && cutsHigh:
		return rangeShare
	}
	return openRangeShare
}

// position places a value on a line, or returns NaN.
func position(v types.Value) float64 {
	switch kind := v.Kind(); {
	case kind == types.Numeric:
		unscaled, scale := v.Numeric()
		if n, ok := unscaled.Int64(); ok {
			return float64(n) / math.Pow10(scale)
		}
		return math.Ldexp(float64(unscaled.Hi), 64) / math.Pow10(scale)
	case kind.IsFloat():
		return v.Float()
	case kind == types.Date:
		return float64(v.Int()) * types.MicrosPerDay
	case kind.IsInteger(), kind == types.Time, kind == types.Timestamp, kind == types.TimestampTZ:
		return float64(v.Int())
	}
	return math.NaN()
}
