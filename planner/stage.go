package planner

import (
	"math"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
)

// MayMatch reports whether a part of one of the table's files may hold a row that is needed.
func (d *Demand) MayMatch(stats []lake.ColumnStats) bool {
	return d.Predicate.MayMatch(stats, d.places)
}

// MayMatchIn returns MayMatch for the files of an index.
func (d *Demand) MayMatchIn(ix *index.Snapshot) func(stats []lake.ColumnStats) bool {
	places := d.placesIn(ix)
	if ix.Kind == index.View {
		places = d.keyPlaces(ix)
	}
	return func(stats []lake.ColumnStats) bool { return d.Predicate.MayMatch(stats, places) }
}

// AnyRows returns how many rows are enough for a scan, if any will do, as in SELECT * FROM t LIMIT 10.
func (d *Decision) AnyRows(scan *plan.Scan) (rows int64, ok bool) {
	plan.Walk(d.Plan.Query.Root, func(n plan.Node) {
		limit, isLimit := n.(*plan.Limit)
		if !isLimit || limit.Count == nil || belowBindings(limit.Input) != plan.Node(scan) {
			return
		}
		ok = d.Choice(scan).Predicate.IsTrue() && scan.Sample == nil
		for _, e := range plan.Exprs(limit) {
			v, known := eval.Value(e, d.Plan.Params)
			if ok = ok && known && v.Kind().IsInteger() && v.Int() >= 0 && v.Int() <= math.MaxInt32; ok {
				rows += v.Int()
			}
		}
	})
	return rows, ok
}
