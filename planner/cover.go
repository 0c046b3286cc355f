package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

// cover is how much of a scan an index can stand in for.
type cover struct {
	// computed is nil if it has the value of none of the query's expressions.
	computed *plan.Computed
	// missing are the columns that it lacks, and changed those that it holds as they were before a change, such as of their type.
	missing, changed []lake.Column
}

// Uncovered returns the columns that the scan reads and ix cannot supply: those that it lacks, and those
// that have changed. A column is not needed for an expression that ix stores, or that its condition makes true.
func (d *Demand) Uncovered(ix *index.Snapshot) (missing, changed []lake.Column) {
	c := d.cover(ix)
	return c.missing, c.changed
}

func (d *Demand) cover(ix *index.Snapshot) cover {
	if known, ok := d.covers[ix]; ok {
		return known
	}
	var c cover
	facts := d.computed.scans[d.Scan]
	if facts == nil || facts.exposed || !hasExpressions(ix) {
		facts = nil
	} else {
		c.computed = d.storedValues(ix)
	}
	for i, ordinal := range d.Scan.Ordinals {
		col := d.Scan.Table.Columns[ordinal]
		switch {
		case plan.IndexPlace(ix, col) >= 0:
		case facts != nil && d.spares(ix, facts.reads[i], c.computed):
		case slices.ContainsFunc(ix.Inputs(), func(c index.Column) bool { return col.Is(c.ID) && c.Ordinal(d.Scan.Table) < 0 }):
			c.changed = append(c.changed, col)
		default:
			c.missing = append(c.missing, col)
		}
	}
	if facts != nil {
		if c.computed.Through = d.computed.through(c.computed.Uses); len(c.computed.Uses) == 0 {
			c.computed = nil
		}
		if d.covers == nil {
			d.covers = map[*index.Snapshot]cover{}
		}
		d.covers[ix] = c
	}
	return c
}

// storedValues returns the query's expressions that ix stores.
func (d *Demand) storedValues(ix *index.Snapshot) *plan.Computed {
	values := &plan.Computed{Flag: d.computed.scans[d.Scan].flag, Uses: map[plan.Expr]*plan.Column{}}
	for place, stored := range ix.Columns() {
		t := d.computed.termFor(d.Scan, d.Column(stored))
		if t == nil || stored.Summary != "" || slices.Contains(plan.ColumnsOf(values.Values), t.col) {
			continue
		}
		values.Values = append(values.Values, plan.Held{Col: t.col, Place: place})
		if bound := d.Predicate.Values(t.col).Condition(t.col); bound != nil && place < len(ix.Keys) {
			values.Bounds = append(values.Bounds, bound)
		}
		for _, use := range t.uses {
			if d.computed.Columns[use] == t.col {
				values.Uses[use] = t.col
			}
		}
	}
	return values
}

// spares reports whether each read of a column is inside an expression that need not be
// worked out for the rows of ix. It adds to values those that the index's condition makes true.
func (d *Demand) spares(ix *index.Snapshot, reads []read, values *plan.Computed) bool {
	var sure []plan.Expr
	for _, within := range reads {
		if slices.ContainsFunc(within, func(e plan.Expr) bool { return values.Uses[e] != nil }) {
			continue
		}
		i := slices.IndexFunc(within, func(e plan.Expr) bool { return d.Ensures(ix.Where, e) })
		if i < 0 {
			return false
		}
		sure = append(sure, within[i])
	}
	for _, cond := range sure {
		values.Uses[cond] = values.Flag
	}
	return true
}

// covered returns an access that reads ix, which covers the scan.
func (d *Demand) covered(ix *index.Snapshot) *plan.Access {
	access := d.pruned(ix)
	access.Index.Computed = d.cover(ix).computed
	return access
}
