package kind

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/rollup"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/curve"
)

// Sample answers questions about a whole table from a bounded part of it.
type Sample interface {
	// Table is the table that was sampled.
	Table() *lake.Snapshot
	// Sorted estimates the rows that a definition takes, once they are in the order of its keys.
	Sorted(ctx context.Context, def index.Definition) (Estimate, error)
	// Groups estimates how many values a definition's keys have in each source file, summed over the files.
	Groups(ctx context.Context, def index.Definition) (float64, error)
	// Keys returns those of the sampled rows that a definition takes.
	Keys(ctx context.Context, def index.Definition) (types.Table, error)
	Spread(ctx context.Context, c index.Column) (Spread, error)
}

// Spread is how a column's values lie in its table's files.
type Spread struct {
	// Values is how many the mean file has, and Width the bytes of one.
	Values, Width float64
	// Holding is the share of the files that have a given value, and Enclosing of those whose bounds admit it.
	Holding, Enclosing float64
}

// Estimate foretells what a full build would store.
type Estimate struct {
	// Distinct is how many values the keys have together. It is only of use in a kind that is Sorted.
	Rows, Distinct float64
	// Widths are the bytes that a row takes in each of the definition's columns, and then in the two of lineage.
	Widths []float64
	// Admits is as in an index.Guess.
	Admits []float64
	// Stats, unless it is nil, returns for each of the definition's columns, what is known of a stretch of a
	// bucket's rows. The stretch is given as shares of them, from 0 to 1.
	Stats func(from, to float64) []lake.ColumnStats
}

func (covering) Estimate(ctx context.Context, def index.Definition, sample Sample) (Estimate, error) {
	return sample.Sorted(ctx, def)
}

// Estimate takes each column to be as wide as in the order of the first key, or of the last if that is wider.
func (zorder) Estimate(ctx context.Context, def index.Definition, sample Sample) (Estimate, error) {
	e, err := sample.Sorted(ctx, def)
	if err != nil || len(def.Keys) == 1 {
		return e, err
	}
	reversed := def
	reversed.Keys = slices.Clone(def.Keys)
	slices.Reverse(reversed.Keys)
	other, err := sample.Sorted(ctx, reversed)
	if err != nil {
		return e, err
	}
	slices.Reverse(other.Widths[:len(def.Keys)])
	for i := range e.Widths {
		e.Widths[i] = max(e.Widths[i], other.Widths[i])
	}
	keys, err := sample.Keys(ctx, def)
	if err != nil || len(keys) == 0 {
		return e, err
	}
	sorted, along := e.Stats, alongCurve(keys)
	e.Stats = func(from, to float64) []lake.ColumnStats {
		stats, first := sorted(from, to), min(int(from*float64(len(along))), len(along)-1)
		for key := range def.Keys {
			stats[key].Min, stats[key].Max, stats[key].Ordered = types.Null, types.Null, false
			for _, row := range along[first:max(first+1, int(to*float64(len(along))))] {
				widen(&stats[key], row[key])
			}
		}
		return stats
	}
	return e, nil
}

func alongCurve(keys types.Table) types.Table {
	positions, order := make([]int32, len(keys)), make([]int, len(keys))
	curve.New(keys, len(keys[0])).Place(keys, 0, positions)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(positions[a], positions[b]) })
	along := make(types.Table, len(keys))
	for i, at := range order {
		along[i] = keys[at]
	}
	return along
}

func widen(stats *lake.ColumnStats, v types.Value) {
	if types.Compare(v, stats.Min) < 0 {
		stats.Min = v
	}
	if !v.IsNull() && (stats.Max.IsNull() || types.Compare(v, stats.Max) > 0) {
		stats.Max = v
	}
}

func (skipping) Estimate(ctx context.Context, def index.Definition, sample Sample) (Estimate, error) {
	const countBytes = 2 // A sketch has two or three counts.
	specs, err := sketch.SpecsOf(def.Included)
	if err != nil {
		return Estimate{}, err
	}
	e := Estimate{Rows: float64(len(sample.Table().Files))}
	for i, c := range def.Included {
		values, err := valuesOf(c)
		if err != nil {
			return e, err
		}
		spread, err := sample.Spread(ctx, values)
		if err != nil {
			return e, err
		}
		width, admits := 2*spread.Width, spread.Enclosing
		switch spec := specs[i]; {
		case spec.Method == sketch.Bloom:
			width, admits = float64(spec.FilterBytes(int64(spread.Values))), min(1, spread.Holding+spec.Rate)
		case spec.Method == sketch.ValueList && spread.Values <= sketch.MostListed:
			width, admits = spread.Values*spread.Width, spread.Holding
		case spec.Method == sketch.ValueList:
			width, admits = 0, 1
		}
		e.Widths, e.Admits = append(e.Widths, width+countBytes), append(e.Admits, admits)
	}
	e.Widths = append(e.Widths, 0, 0)
	return e, nil
}

// valuesOf returns the column of the values that a summary is made of.
func valuesOf(summary index.Column) (_ index.Column, err error) {
	if summary.Expr.SQL == "$1" {
		return summary.Expr.Inputs[0], nil
	}
	summary.Summary = ""
	summary.Type, err = bind.StoredType(summary.Expr)
	return summary, err
}

// Estimate spreads the changes of each key over fewer rows, and lets a sum grow by the bits of how many values it adds up.
func (view) Estimate(ctx context.Context, def index.Definition, sample Sample) (e Estimate, err error) {
	// A wide decimal is compressed, and its zeros take this much.
	const wideSlack, widestKey = 3.0, 1.5
	rows := def
	rows.Included = nil
	for _, c := range def.Included {
		if c.Expr == nil {
			continue
		}
		values, err := valuesOf(c)
		if err != nil {
			return e, err
		}
		rows.Included = append(rows.Included, values)
	}
	sorted, err := sample.Sorted(ctx, rows)
	if err != nil {
		return e, err
	}
	if e.Rows, err = sample.Groups(ctx, def); err != nil {
		return e, err
	}
	e.Distinct = min(e.Rows, max(sorted.Distinct, e.Rows/float64(max(len(sample.Table().Files), 1))))
	keys, perGroup := len(def.Keys), max(1, sorted.Rows/max(e.Rows, 1))
	for _, width := range sorted.Widths[:keys] {
		e.Widths = append(e.Widths, min(width*perGroup, max(width, widestKey)))
	}
	values, countWidth := sorted.Widths[keys:], math.Log2(2*perGroup)/8
	for _, c := range def.Included {
		width := countWidth
		if c.Expr != nil && c.Summary != rollup.Count {
			width = max(values[0], min(values[0]*perGroup, 1))
		}
		switch {
		case c.Summary != rollup.Sum:
		case c.Type.Kind.IsFloat():
			width = 8
		case c.Type.Kind == types.Numeric:
			width = min(values[0], 4) + countWidth + wideSlack
		default:
			width += countWidth
		}
		if e.Widths = append(e.Widths, width); c.Expr != nil {
			values = values[1:]
		}
	}
	e.Widths = append(e.Widths, min(values[0]*perGroup, math.Log2(float64(len(sample.Table().Files)+1))/8), 0)
	e.Stats = func(from, to float64) []lake.ColumnStats { return sorted.Stats(from, to)[:keys] }
	return e, nil
}
