package planner

import (
	"slices"
	"sync"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
	"github.com/dowser/dowser/planner/rollup"
)

// The reasons why a materialized view is not used.
const (
	NoGrouping       Reason = "NO_GROUPING"
	MissingKey       Reason = "MISSING_KEY"
	MissingAggregate Reason = "MISSING_AGGREGATE"
)

// groupings finds those of a query, which only a table with a view needs.
type groupings func() map[*plan.Scan]*rollup.Grouping

func findGroupings(q *plan.Query, in *Inputs, demands []*Demand) {
	find := sync.OnceValue(func() map[*plan.Scan]*rollup.Grouping { return rollup.Find(q, in.Params) })
	for _, d := range demands {
		d.groupings = find
	}
	if len(demands) < 2 || in.Mode == Off {
		return
	}
	for _, d := range demands {
		for _, ix := range in.indexesFor(d.Scan.Table) {
			if ix.Kind == index.View && ix.Location == d.Scan.Table.Location && d.Grouping() != nil {
				d.exposeJoined(ix)
			}
		}
	}
}

// exposeJoined has the scans that a view's groups would be joined to yield all their own columns.
// A rollup prints copies of the query's expressions, in which no index's stored values could stand.
func (d *Demand) exposeJoined(ix *index.Snapshot) {
	if answer, _ := d.Grouping().Answer(&ix.Definition, d); answer != nil {
		plan.Walk(answer.Stored, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok && d.computed.scans[scan] != nil {
				d.computed.scans[scan].exposed = true
			}
		})
	}
}

// Grouping returns the aggregation that the scan's rows go into, or nil if there is none that a view could serve.
func (d *Demand) Grouping() *rollup.Grouping { return d.groupings()[d.Scan] }

// RolledUp meets a demand that has a Grouping from a materialized view, or returns nil and the reason. It reads the view's files that
// the predicate does not rule out, less the groups of sources that have left or changed, and the table's files that the view has not seen.
func (d *Demand) RolledUp(ix *index.Snapshot) (*plan.Access, Reason) {
	answer, lacks := d.Grouping().Answer(&ix.Definition, d)
	switch {
	case slices.ContainsFunc(lacks, rollup.Lack.IsKey):
		return nil, MissingKey
	case answer == nil:
		return nil, MissingAggregate
	}
	drift, places := ix.Drift(d.Scan.Table), d.keyPlaces(ix)
	read := &plan.IndexRead{Index: ix, Excluded: drift.Excluded, Rollup: answer}
	files := ix.BySource()
	if totals := ix.Totals(); len(totals) > 0 && len(drift.Deleted) == 0 {
		files, read.Excluded = totals, index.Exclusion{}
	}
	for _, f := range files {
		if f.Rows > 0 && d.Predicate.MayMatch(f.Stats, places) {
			read.Files = append(read.Files, f)
		}
	}
	return d.skip(&plan.Access{Index: read, Files: d.prune(drift.Appended)}), ""
}

// keyPlaces returns the places of a view's keys. What the predicate says of a value, it does not say of its sum.
func (d *Demand) keyPlaces(ix *index.Snapshot) predicate.Places {
	places := predicate.Places{}
	for place, key := range ix.Keys {
		if col := d.Column(key); col != nil {
			places[col] = place
		}
	}
	return places
}

// viewCandidate counts the view's groups as so many rows, of which a range of the first key spares some.
func (d *Demand) viewCandidate(rule Rule, access *plan.Access) *Candidate {
	c, read := &Candidate{Rule: rule, Access: access}, access.Index
	order := rowOrder{sorted: map[*plan.Column]float64{}}
	d.addSourceCost(&c.Cost, access.Files, &order)
	var first *plan.Column
	if len(read.Index.Keys) > 0 {
		first = d.Column(read.Index.Keys[0])
	}
	places := read.Rollup.Groups.Places
	for _, f := range read.Files {
		rows, groups := float64(f.Rows), float64(max(f.RowGroups, 1))
		share, bytes := 1.0, 0.0
		if first != nil && d.Predicate.Values(first).Narrows() {
			set := d.Predicate.Values(first)
			share = min(1, set.Share(first, &f.Stats[0], f.Rows)+float64(set.Pieces())/groups)
		}
		for _, place := range places {
			bytes += float64(f.Stats[place].Bytes)
		}
		values := rows * float64(len(places)+read.Excluded.LineageColumns())
		c.Cost.Index += fileCost + groups*rowGroupCost + share*indexPenalty*(values*valueCost+bytes*byteCost)
		c.Cost.Bytes += share * bytes
		order.rows += rows
	}
	c.Cost.Join = d.joinCost(order) * min(1, order.rows/max(d.tableRows, 1))
	return c
}

// rolledUp reports whether the scan may yield a view's groups, so that it has no rows to drive or pair with.
func (c *Choice) rolledUp() bool {
	return c.Chosen.Access.Rollup() != nil || c.Chosen.Access.Seek != nil && c.Otherwise.Access.Rollup() != nil
}
