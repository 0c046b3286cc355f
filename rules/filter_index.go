package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// FilterIndexRule reads a covering index in place of a table whose rows are
// filtered on the index's first key. Values for every key pick out buckets, and
// a range of the first picks out files and row groups.
//
// It is legal whenever the index holds each column that the query reads from
// the table. The filter must bound the key in every row that matters, so
//
//	SELECT v FROM t WHERE k = 1 OR v = 'b'
//
// is left alone: reading only the bucket of 1 would lose the rows with v = 'b'.
//
// A partial index is a filter in itself. The planner offers one to the rules only if the query implies its condition.
type FilterIndexRule struct{}

// Name implements planner.Rule.
func (FilterIndexRule) Name() string { return "FilterIndexRule" }

// Apply implements planner.Rule.
func (FilterIndexRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if !filtered(d, ix) {
		return nil, planner.NoFilterOnKey
	}
	if ix.Where != nil && inOrder(d, ix) {
		return nil, "" // OrderIndexRule reads less.
	}
	return d.Through(ix)
}

// filtered reports whether the query needs only some of the table's rows, and the index tells which.
func filtered(d *planner.Demand, ix *index.Snapshot) bool {
	key := d.Keys(ix)[0]
	return ix.Where != nil || key != nil && d.Predicate.Values(key).Narrows()
}
