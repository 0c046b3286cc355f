package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// FetchRule uses an index that lacks some of the query's columns. The rows that
// pass a filter on its first key tell, by their lineage, which parts of which of
// the table's files to read.
//
// It is legal where FilterIndexRule would be if the index covered the query. A
// lineage is followed only to the very file that was indexed, so an overwritten
// file is scanned like an appended one.
type FetchRule struct{}

// Name implements planner.Rule.
func (FetchRule) Name() string { return "FetchRule" }

// Apply implements planner.Rule.
func (FetchRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if !filtered(d, ix) {
		return nil, planner.NoFilterOnKey
	}
	if missing, _ := d.Uncovered(ix); len(missing) == 0 {
		return nil, ""
	}
	return d.Seeking(ix, nil)
}
