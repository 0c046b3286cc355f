package planner

import (
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
)

// Assumption stands in for what a query's values would say of one scan. A plan that rests on one can be weighed, but never run.
type Assumption struct {
	Predicate predicate.Predicate
	// Kept is the share of the table's rows that pass the conditions on it alone.
	Kept float64
}

// assume takes the place of what the analysis found.
func (d *Demand) assume(a Assumption) {
	d.Predicate = predicate.And(d.Predicate, a.Predicate)
	d.files = d.prune(d.Scan.Table.Files)
	if d.Rows = a.Kept * d.tableRows; len(d.Columns()) > len(d.Scan.Cols) {
		d.Rows = min(d.Rows, d.matching(d.Predicate)) // An index on an expression tells more of a condition.
	}
	d.Rows = max(d.Rows, 1)
}

// KeyRows estimates how many rows of a lookup's index have the keys that it asks for.
func (d *Decision) KeyRows(l *plan.Lookup) float64 {
	c := d.Choice(l.Scan)
	return c.matching(c.Predicate.Restrict(c.seekable(c.Keys(l.Index))))
}
