package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// ZOrderRule reads a z-order index in place of a table whose rows are filtered on any
// of the index's keys. The manifest's bounds pick out files, and the engine row groups.
//
// It is legal whenever the index holds each column that the query reads from the table. Every
// row that matters must be bounded in some key, though not all in the same one. With keys a and b,
//
//	SELECT v FROM t WHERE a = 1 OR b = 2
//
// is rewritten, and `a = 1 OR v = 'b'` is left alone, since it would read the whole index.
// A partial index is a filter in itself.
type ZOrderRule struct{}

// Name implements planner.Rule.
func (ZOrderRule) Name() string { return "ZOrderRule" }

// Apply implements planner.Rule.
func (ZOrderRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if ix.Where == nil && !d.Predicate.Restrict(d.Keys(ix)).Narrows() {
		return nil, planner.NoFilterOnAnyKey
	}
	return d.Through(ix)
}
