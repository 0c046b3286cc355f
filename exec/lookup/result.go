package lookup

import (
	"context"
	"math/bits"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// reading says which columns of spans to read, and which rows to drop.
type reading struct {
	index *index.Snapshot
	// places has the width that was asked for, and then as much of the lineage as tells the excluded rows.
	places   []int
	width    int
	excluded *index.Exclusion
}

func newReading(ix *index.Snapshot, places []int, excluded *index.Exclusion) reading {
	r := reading{index: ix, places: places, width: len(places), excluded: excluded}
	if n := excluded.LineageColumns(); n > 0 {
		source, row := ix.LineagePlaces()
		r.places = slices.Concat(places, []int{source, row}[:n])
	}
	return r
}

// read returns the rows of spans that have count in all. They lie in the buffer.
func (e *Executor) read(ctx context.Context, r reading, spans []span, count int, into *buffer) (types.Table, error) {
	rows, values := into.reserve(count, len(r.places))
	files := make([]*file, 0, 8)
	for _, s := range spans {
		places := r.places
		if s.file == nil {
			places = places[:r.width]
		} else if !slices.Contains(files, s.file) {
			files = append(files, s.file)
		}
		if s.len() == 0 {
			continue
		}
		if err := s.read(ctx, values, places); err != nil {
			if s.file != nil {
				err = e.blame(ctx, r.index, s.file.File, err)
			}
			return nil, err
		}
		for range s.len() {
			if len(places) == r.width || !r.excludes(values[r.width:len(places)]) {
				rows = append(rows, values[:r.width:r.width])
			}
			values = values[len(places):]
		}
	}
	for _, f := range files {
		if err := f.confirm(ctx); err != nil {
			return nil, e.blame(ctx, r.index, f.File, err)
		}
	}
	return rows, nil
}

// excludes takes what was read of a row's lineage.
func (r *reading) excludes(lineage []types.Value) bool {
	var row int64
	if len(lineage) > 1 {
		row = lineage[1].Int()
	}
	return len(lineage) > 0 && r.excluded.Has(int32(lineage[0].Int()), row)
}

// finish makes the query's result of the rows that were found.
func (s *search) finish(rows types.Table) types.Table {
	for _, f := range s.filters {
		if !slices.Contains(s.Keys[:s.depth], f.column) {
			rows = slices.DeleteFunc(rows, func(row []types.Value) bool { return !f.values.has(row[f.column]) })
		}
	}
	if len(s.Totals) > 0 {
		totals := make([]types.Value, len(s.Totals))
		for i, t := range s.Totals {
			totals[i] = total(t, rows)
		}
		rows = types.Table{totals}
	}
	if len(s.Order) > 0 {
		slices.SortFunc(rows, s.compareRows)
	}
	rows = rows[min(s.offset, len(rows)):]
	return project(rows[:min(s.count, len(rows))], s.Outputs)
}

func (s *search) compareRows(a, b []types.Value) int {
	for _, key := range s.Order {
		x, y := a[key.Column], b[key.Column]
		reversed := key.Descending
		if x.IsNull() || y.IsNull() {
			reversed = key.NullsFirst
		}
		if reversed {
			x, y = y, x
		}
		if order := types.Compare(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// project gives each row the columns at the positions, in its own memory if they fit.
func project(rows types.Table, positions []int) types.Table {
	picked := make([]types.Value, 0, 16)
	for i, row := range rows {
		picked = picked[:0]
		for _, position := range positions {
			picked = append(picked, row[position])
		}
		rows[i] = append(row[:0], picked...)
	}
	return rows
}

func total(t plan.Total, rows types.Table) types.Value {
	if t.Kind == plan.CountRows {
		return types.NewInt(types.Int8, int64(len(rows)))
	}
	var count int64
	var sum types.Int128
	var extreme types.Value
	for _, row := range rows {
		v := row[t.Column]
		if v.IsNull() {
			continue
		}
		switch count++; {
		case t.Kind == plan.Sum:
			n, _ := v.Numeric()
			lo, carry := bits.Add64(sum.Lo, n.Lo, 0)
			sum = types.Int128{Hi: sum.Hi + n.Hi + int64(carry), Lo: lo}
		case count == 1, t.Kind == plan.Min && types.Compare(v, extreme) < 0, t.Kind == plan.Max && types.Compare(v, extreme) > 0:
			extreme = v
		}
	}
	switch {
	case t.Kind == plan.CountValues:
		return types.NewInt(types.Int8, count)
	case t.Kind != plan.Sum || count == 0:
		return extreme
	case t.Type.Kind == types.Numeric:
		return types.NewNumeric(sum, t.Type.Scale)
	}
	return types.NewInt(t.Type.Kind, int64(sum.Lo))
}
