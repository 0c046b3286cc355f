package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// ArchiveRule reads an index in place of a table whose scan would need an archived file,
// though the index's keys may be of no use to the query.
//
// It is legal whenever the index holds each column that the query reads from the table.
// It is tried last, so a rule that reads less of the index comes first.
type ArchiveRule struct{}

// Name implements planner.Rule.
func (ArchiveRule) Name() string { return "ArchiveRule" }

// Apply implements planner.Rule.
func (ArchiveRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	if !d.NeedsArchive() {
		return nil, ""
	}
	return d.Through(ix)
}
