package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// ViewRule computes a grouping from the groups of a materialized view, and from the rows of appended files.
//
// It is legal when the query reads the table's columns only through the view's
// keys, except in aggregates that the view's partial ones add up to. With a view by day,
//
//	SELECT day, sum(total) FROM sales WHERE total > 10 GROUP BY day
//
// is left alone: a day's sum does not tell which of its rows pass.
type ViewRule struct{}

// Name implements planner.Rule.
func (ViewRule) Name() string { return "ViewRule" }

// Apply implements planner.Rule.
func (ViewRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if d.Grouping() == nil {
		return nil, planner.NoGrouping
	}
	if !index.Unchanged(ix.Inputs(), d.Scan.Table) {
		return nil, planner.ColumnChanged
	}
	return d.RolledUp(ix)
}
