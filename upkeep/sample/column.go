package sample

import (
	"math"
	"slices"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// column is the sampled values of one column, in the table's order.
type column struct {
	index.Column
	values []types.Value
	// ranks number the distinct values in their order, with NULL last. A nested value goes by its text.
	ranks []int32
	// ascending are the values that are not NULL.
	ascending []types.Value
	// distinct estimates how many values the whole table has.
	distinct float64
	// rising is set if the table's rows are mostly in the column's order.
	rising bool
}

func (s *Sample) newColumn(of index.Column, rows types.Table, place int) *column {
	c := &column{Column: of, values: make([]types.Value, len(rows)), ranks: make([]int32, len(rows))}
	for i, row := range rows {
		if c.values[i] = row[place]; of.Type.Kind.IsNested() && !row[place].IsNull() {
			c.values[i] = types.NewText(string(types.AppendText(nil, row[place], of.Type, time.UTC)))
		}
	}
	compare := func(a, b int32) int { return types.Compare(c.values[a], c.values[b]) }
	sorted := places(len(rows))
	slices.SortFunc(sorted, compare)
	for i, at := range sorted {
		if i > 0 {
			c.ranks[at] = c.ranks[sorted[i-1]] + int32(min(1, compare(at, sorted[i-1])))
		}
		if !c.values[at].IsNull() {
			c.ascending = append(c.ascending, c.values[at])
		}
	}
	c.distinct = s.distinctAmong(sorted, s.rows, func(a, b int32) bool { return c.ranks[a] == c.ranks[b] })
	if span, whole := c.span(); whole {
		c.distinct = min(c.distinct, span+1)
	}
	var rises, falls int
	for i := 1; i < len(rows); i++ {
		if c.ranks[i] > c.ranks[i-1] {
			rises++
		} else if c.ranks[i] < c.ranks[i-1] {
			falls++
		}
	}
	c.rising = rises > 20*falls
	return c
}

func places(count int) []int32 {
	all := make([]int32, count)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// distinctAmong estimates how many values a table's rows have, from a sample in which equal ones are adjacent.
// This is Chao's estimator for a sample without replacement: the more values were seen only once, against those seen twice, the more were missed.
//
// A value that is in only one run or stretch counts as seen once, since the rows between those will have more like it.
func (s *Sample) distinctAmong(sorted []int32, tableRows float64, equal func(a, b int32) bool) float64 {
	var seen, once, twice float64
	for start, i := 0, 1; i <= len(sorted); i++ {
		if i < len(sorted) && equal(sorted[i], sorted[start]) {
			continue
		}
		elsewhere := func(at int32) bool { return s.sources[at] != s.sources[sorted[start]] }
		switch seen++; {
		case slices.Max(sorted[start:i])-slices.Min(sorted[start:i]) < runRows || len(s.stretches) >= copiedStretches && !slices.ContainsFunc(sorted[start:i], elsewhere):
			once++
		case i-start == 2:
			twice++
		}
		start = i
	}
	if unseen := tableRows - float64(len(sorted)); unseen > 0 && once > 0 {
		seen += once * once / (2*twice + once*float64(len(sorted))/unseen)
	}
	return max(seen, 1)
}

// span is the distance from the least value to the greatest, if they are stored as whole numbers.
func (c *column) span() (float64, bool) {
	if len(c.ascending) == 0 {
		return 0, false
	}
	low, whole := word(c.ascending[0])
	high, _ := word(c.ascending[len(c.ascending)-1])
	return math.Abs(high - low), whole
}

// word returns the whole number that a value is stored as, if it is.
func word(v types.Value) (float64, bool) {
	switch k := v.Kind(); {
	case k == types.Numeric:
		unscaled, _ := v.Numeric()
		n, fits := unscaled.Int64()
		return float64(n), fits
	case k.IsInteger(), k == types.Date, k == types.Time, k == types.Timestamp, k == types.TimestampTZ:
		return float64(v.Int()), true
	}
	return 0, false
}
