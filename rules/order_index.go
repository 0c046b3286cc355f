package rules

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// OrderIndexRule reads only the first or last rows of each file of a covering
// index, for ORDER BY … LIMIT, min and max over a whole table, or over all the rows of a partial index.
//
// It is legal when the query's order is that of the files, or its reverse, all the way. With an index on k alone,
//
//	SELECT v FROM t ORDER BY k, v LIMIT 1
//
// is left alone: a file's first row need not have the least v of those with its k.
type OrderIndexRule struct{}

// Name implements planner.Rule.
func (OrderIndexRule) Name() string { return "OrderIndexRule" }

// Apply implements planner.Rule.
func (OrderIndexRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if !inOrder(d, ix) {
		return nil, planner.NoOrderOnKey
	}
	access, why := d.Through(ix)
	if access == nil {
		return nil, why
	}
	read := access.Index
	// At worst, all the rows that are to be dropped lie at the very end of one file.
	dropped := read.Excluded.Most
	for _, end := range d.EndsIn(ix) {
		if end.Order[0].Descending {
			read.Tail = max(read.Tail, end.Rows+dropped)
		} else {
			read.Head = max(read.Head, end.Rows+dropped)
		}
	}
	access.Files = d.AtEnds(access.Files)
	return access, ""
}

// inOrder reports whether all the rows that matter lie at the ends of the index's files.
func inOrder(d *planner.Demand, ix *index.Snapshot) bool {
	ends := d.EndsIn(ix)
	return len(ends) > 0 && !slices.ContainsFunc(ends, func(end planner.End) bool { return !sortedAs(end.Order, d.Keys(ix), ix) })
}

// sortedAs reports whether the index's files, read forwards or backwards, are in the given order.
func sortedAs(order []planner.OrderTerm, keys []*plan.Column, ix *index.Snapshot) bool {
	if len(order) > len(keys) {
		return false
	}
	backwards := order[0].Descending
	for i, term := range order {
		if term.Col == nil || term.Col != keys[i] || term.Descending != backwards {
			return false
		}
		// Files have NULL last.
		if term.NullsFirst != backwards && slices.ContainsFunc(ix.Files, func(f *index.File) bool { return !f.Stats[i].NoNulls }) {
			return false
		}
	}
	return true
}
