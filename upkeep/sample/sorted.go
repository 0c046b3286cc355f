package sample

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/kind"
)

// order is the sampled rows that pass a condition, sorted by some keys and then as the table has them.
type order struct {
	keys []*column
	// sorted are places in the sample.
	sorted []int32
	// rows estimates how many the table has of such rows, and runs[i] how many values of the keys up to the i-th.
	rows float64
	runs []float64
	// even has the places in sorted at which a row is as far in its file from the one before as that is from its own.
	even []int
	// widths has the bytes a row of each column that has been asked for.
	widths map[*column]float64
}

// Sorted implements kind.Sample.
func (s *Sample) Sorted(ctx context.Context, def index.Definition) (kind.Estimate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	columns, passes, err := s.loadFor(ctx, def)
	if err != nil {
		return kind.Estimate{}, err
	}
	o := s.orderBy(columns[:len(def.Keys)], passes)
	e := kind.Estimate{Rows: o.rows, Stats: func(from, to float64) []lake.ColumnStats { return o.stats(columns, from, to) }}
	if e.Distinct = 1; len(o.runs) > 0 {
		e.Distinct = o.runs[len(o.runs)-1]
	}
	for _, c := range columns {
		if _, known := o.widths[c]; !known {
			o.widths[c] = o.bits(c) / 8
		}
		e.Widths = append(e.Widths, o.widths[c])
	}
	file, row := o.lineageBits(s.files, s.rows)
	e.Widths = append(e.Widths, file/8, row/8)
	return e, nil
}

// Keys implements kind.Sample.
func (s *Sample) Keys(ctx context.Context, def index.Definition) (rows types.Table, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	def.Included = nil
	keys, passes, err := s.loadFor(ctx, def)
	if err != nil {
		return nil, err
	}
	for _, at := range s.orderBy(nil, passes).sorted {
		row := make([]types.Value, len(keys))
		for i, key := range keys {
			row[i] = key.values[at]
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// loadFor returns a definition's columns, and its condition if it has one.
func (s *Sample) loadFor(ctx context.Context, def index.Definition) (columns []*column, passes *column, err error) {
	if columns, err = s.load(ctx, def.Columns()); err != nil || def.Where == nil {
		return columns, nil, err
	}
	condition, err := s.load(ctx, []index.Column{{Type: types.Of(types.Bool), Expr: def.Where}})
	if err != nil {
		return nil, nil, err
	}
	return columns, condition[0], nil
}

// nameOf tells lists of columns apart.
func (s *Sample) nameOf(columns []*column, passes *column) string {
	name := fmt.Sprint(slices.Index(s.columns, passes))
	for _, c := range columns {
		name += fmt.Sprint(" ", slices.Index(s.columns, c))
	}
	return name
}

func (s *Sample) orderBy(keys []*column, passes *column) *order {
	name := s.nameOf(keys, passes)
	if known := s.orders[name]; known != nil {
		return known
	}
	o := &order{keys: keys, rows: s.rows, widths: map[*column]float64{}}
	o.sorted = places(len(s.sources))
	if sampled := len(o.sorted); passes != nil {
		o.sorted = slices.DeleteFunc(o.sorted, func(at int32) bool { return !passes.values[at].Bool() })
		// Half a row stands for those that a sample is too small to meet.
		o.rows *= max(float64(len(o.sorted)), 0.5) / max(float64(sampled), 1)
	}
	slices.SortFunc(o.sorted, func(a, b int32) int { return cmp.Or(compareRows(keys, a, b), cmp.Compare(a, b)) })
	most := 1.0
	for i, key := range keys {
		most *= key.distinct
		o.runs = append(o.runs, min(most, s.distinctAmong(o.sorted, o.rows, func(a, b int32) bool { return compareRows(keys[:i+1], a, b) == 0 })))
	}
	// Steps that are shorter than the mean leave a long one to come.
	leastStep := 0.9 * s.rows / o.ascent()
	for i := 2; i < len(o.sorted); i++ {
		step := s.numbers[o.sorted[i]] - s.numbers[o.sorted[i-1]]
		if step == s.numbers[o.sorted[i-1]]-s.numbers[o.sorted[i-2]] && float64(step) >= leastStep {
			o.even = append(o.even, i)
		}
	}
	s.orders[name] = o
	return o
}

func compareRows(keys []*column, a, b int32) int {
	for _, key := range keys {
		if key.ranks[a] != key.ranks[b] {
			return cmp.Compare(key.ranks[a], key.ranks[b])
		}
	}
	return 0
}

// stats bounds the keys of a stretch of the sorted rows: the first, and each that follows only keys of one value.
// Neighbours' bounds meet and the outermost are open, since the table has values that the sample lacks.
func (o *order) stats(columns []*column, from, to float64) []lake.ColumnStats {
	stats := make([]lake.ColumnStats, len(columns))
	for i, c := range columns {
		stats[i].NoNulls = len(c.ascending) == len(c.values)
	}
	if len(o.sorted) == 0 {
		return stats
	}
	at := func(share float64) int32 { return o.sorted[min(int(share*float64(len(o.sorted))), len(o.sorted)-1)] }
	for i, key := range o.keys {
		if from > 0 {
			stats[i].Min = key.values[at(from)]
		}
		if to < 1 {
			stats[i].Max = key.values[at(to)]
		}
		stats[i].Ordered = i == 0
		if key.ranks[at(from)] != key.ranks[at(to)] || from == 0 || to == 1 {
			break
		}
	}
	return stats
}
