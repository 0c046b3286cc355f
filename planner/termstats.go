package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
	"github.com/dowser/dowser/types"
)

// measure takes the statistics of the terms that an index has for each row, unless a larger index has them.
func (c *computed) measure(scan *plan.Scan, ix *index.Snapshot) {
	for place, stored := range ix.Columns() {
		t := c.termFor(scan, c.stored(scan, stored))
		if t == nil || ix.Kind.Summarizes() || indexRows(ix) <= t.rows {
			continue
		}
		t.stats, t.rows = &lake.ColumnStats{NoNulls: true}, indexRows(ix)
		for _, f := range ix.Files {
			part := &f.Stats[place]
			t.stats.Bytes, t.stats.NoNulls = t.stats.Bytes+part.Bytes, t.stats.NoNulls && part.NoNulls
			if !part.Min.IsNull() && types.Compare(part.Min, t.stats.Min) < 0 { // NULL is last.
				t.stats.Min = part.Min
			}
			if !part.Max.IsNull() && (t.stats.Max.IsNull() || types.Compare(part.Max, t.stats.Max) > 0) {
				t.stats.Max = part.Max
			}
		}
	}
}

// withoutTerms returns what p says of the scan's own columns, and estimates the share of rows that pass the rest.
func (d *Demand) withoutTerms(p predicate.Predicate) (own predicate.Predicate, share float64) {
	own, share = p, 1
	terms := d.computed.termsOver(d.Scan)
	if len(terms) > 0 {
		own = p.Restrict(d.Scan.Cols)
	}
	for _, t := range terms {
		switch set := p.Values(t.col); {
		case !set.Narrows():
		case t.stats == nil:
			share *= opaqueShare
		default:
			share *= set.Share(t.col, t.stats, t.rows)
		}
	}
	return own, share
}

func indexRows(ix *index.Snapshot) (rows int64) {
	for _, f := range ix.Files {
		rows += f.Rows
	}
	return rows
}

// testedCalls counts the functions of text in the stored terms that rows are filtered or joined by. They are run for the rows that pass own.
func (d *Demand) testedCalls() (own predicate.Predicate, calls float64) {
	for _, t := range d.computed.termsOver(d.Scan) {
		joined := slices.ContainsFunc(d.Joins, func(k JoinKey) bool { return k.Col == t.col })
		if t.stats == nil || !joined && !d.Predicate.Values(t.col).Narrows() {
			continue
		}
		plan.WalkExpr(t.uses[0], func(e plan.Expr) {
			if call, ok := e.(*plan.Call); ok && slices.ContainsFunc(call.Args, isText) {
				calls++
			}
		})
	}
	if calls > 0 {
		own = d.Predicate.Restrict(d.Scan.Cols)
	}
	return own, calls
}

func isText(e plan.Expr) bool { return e.Type().Kind.IsString() }

// termValues estimates how many values a column has, if it is a term that an index stores.
func (d *Demand) termValues(col *plan.Column) (float64, bool) {
	t := d.computed.termFor(d.Scan, col)
	if t == nil || t.stats == nil {
		return 0, false
	}
	return predicate.DistinctValues(col.Type.Kind, t.stats, t.rows), true
}
