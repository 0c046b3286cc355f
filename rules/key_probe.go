package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// KeyProbeRule runs the small side of a join first, and reads only those pages of
// the other side's index that hold its keys. If the index lacks a column, the
// rows are then fetched as by FetchRule.
//
// It is legal where rows without a match cannot matter, which a planner.Driver proves. In
//
//	SELECT count(*) FROM orders o LEFT JOIN vip v ON v.id = o.customer
//
// orders has no driver: the orders of other customers count too.
type KeyProbeRule struct{}

// Name implements planner.Rule.
func (KeyProbeRule) Name() string { return "KeyProbeRule" }

// Apply implements planner.Rule.
func (KeyProbeRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	key := d.Keys(ix)[0]
	driver := d.DriverOf(key)
	if driver == nil || d.Predicate.Values(key).Finite() { // The query may list the keys itself.
		return nil, ""
	}
	return d.Seeking(ix, driver)
}
