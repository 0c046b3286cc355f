package planner

import (
	"math"
	"slices"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// How the engine narrows a scan by the keys on the other side of a join.
const (
	// The engine hands a scan the keys of a join's other side as a list when
	// there are at most listedKeys, and then skips row groups by them.
	listedKeys = 50
	// With more keys it decodes the key of every row, which is keyShare of a scan's work. It decodes
	// the other columns only in those vectors of vectorRows rows that have a match.
	keyShare   = 0.35
	vectorRows = 2048
	// runEnds is how many row groups a run of keys touches besides those that it fills.
	runEnds = 1.5
)

// selectivity is the share of the table's rows that the query keeps.
func (d *Demand) selectivity() float64 { return d.Rows / max(d.tableRows, 1) }

// survival is the share of the table's rows that also outlast its joins to tables no larger,
// as the suppliers of one nation do. Those are followed to the given depth, but not back to the one that asks.
func (d *Demand) survival(asker *Demand, depth int) float64 {
	share := 1.0
	for _, join := range d.Joins {
		if depth > 0 && join.Filters && join.Other != nil && join.Other != asker && join.Other.tableRows <= d.tableRows {
			share = min(share, join.Other.survival(d, depth-1))
		}
	}
	return share * d.selectivity()
}

// survivalDepth reaches from a fact table's dimension to that dimension's own, and to theirs.
const survivalDepth = 2

// matchShare estimates the share of d's rows that find a match in other.
func (d *Demand) matchShare(other *Demand) float64 {
	return min(1, other.survival(d, survivalDepth)*max(1, other.tableRows/max(d.tableRows, 1)))
}

// joinShare estimates how much of some row groups, sorted by col, the engine
// reads once it knows the keys on the other side of col's joins.
func (d *Demand) joinShare(col *plan.Column, groups float64) float64 {
	share := 1.0
	for _, join := range d.Joins {
		if join.Col != col || !join.Filters || join.Other == nil {
			continue
		}
		matched := d.matchShare(join.Other)
		if groups > 1 {
			keysPerVector := 1 + vectorRows*min(1, join.Other.tableRows/max(d.tableRows, 1))
			share = min(share, 1-(1-keyShare)*math.Pow(1-matched, keysPerVector))
		}
		if join.Other.Rows <= listedKeys {
			share = min(share, matched+max(join.Other.Rows, 1)/groups)
		}
		if join.Other.keepsRun() {
			share = min(share, d.runShare(col, join.Other)+runEnds/groups)
		}
	}
	return share
}

// runShare is matchShare for keys that follow one another. A calendar may have far more
// days than col does, and a query that asks for few is taken to ask for some of col's.
func (d *Demand) runShare(col *plan.Column, other *Demand) float64 {
	share := d.matchShare(other)
	if span, ok := d.span(col); ok && other.Rows < span && span < other.tableRows {
		return max(share, other.Rows/span)
	}
	return share
}

// keepsRun reports whether the rows that pass the scan's filter seem to lie together, as the days of
// one year do. Their keys then follow one another, and the engine skips the row groups without any.
func (d *Demand) keepsRun() bool {
	return slices.ContainsFunc(d.Scan.Cols, func(col *plan.Column) bool { return d.Predicate.Values(col).Narrows() && d.ascends(col) })
}

// ascends guesses whether the table's rows are in the order of col. Row groups' bounds tell, if there
// are several. Within one, times are taken to ascend, and so are values that compress as runs do.
func (d *Demand) ascends(col *plan.Column) bool {
	files, place := d.Scan.Table.Files, d.places[col]
	for i, f := range files {
		if !f.Stats[place].Ordered || i > 0 && types.Compare(files[i-1].Stats[place].Max, f.Stats[place].Min) > 0 {
			return false
		}
	}
	if len(files) != 1 || files[0].RowGroups > 1 {
		return true
	}
	if kind := col.Type.Kind; kind == types.Date || kind == types.Timestamp || kind == types.TimestampTZ {
		return true
	}
	shuffledBits := 2.0
	if span, ok := d.span(col); ok {
		shuffledBits = math.Log2(span)
	}
	return 8*float64(files[0].Stats[place].Bytes) < float64(files[0].Rows)*shuffledBits/2
}

// describedCost is the least that a query must cost without indexes to repay the engine's longer planning.
const describedCost = 600

// describeKeys tells the engine how many values each join key has, if the plan reads an index. The sizes of
// pruned files mislead it otherwise. A plan without an index is left just as the engine alone would make it.
func (d *Decision) describeKeys() {
	var stake float64
	indexed := false
	for _, c := range d.Choices {
		stake, indexed = stake+c.Source.Cost.Total(), indexed || c.Chosen.Access.Index != nil
	}
	if !indexed || stake < describedCost && d.Inputs.Mode != Force {
		return
	}
	for _, c := range d.Choices {
		distinct := c.distinctKeys()
		for _, candidate := range c.Candidates {
			candidate.Access.Distinct = distinct
		}
	}
}

// distinctKeys takes a key to have no more values than its bounds allow, or than any table on it has rows.
func (d *Demand) distinctKeys() []int64 {
	if len(d.Joins) == 0 {
		return nil
	}
	distinct := make([]int64, len(d.Scan.Cols))
	for i, col := range d.Scan.Cols {
		if !slices.ContainsFunc(d.Joins, func(join JoinKey) bool { return join.Col == col }) {
			continue
		}
		if values, ok := d.span(col); ok {
			for _, join := range d.Joins {
				if join.Col == col && join.Other != nil {
					values = min(values, join.Other.tableRows)
				}
			}
			distinct[i] = int64(min(values, d.tableRows))
		}
	}
	return distinct
}
