package planner

import (
	"math"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
	"github.com/dowser/dowser/types"
)

// curveSlack is how much wider the bounds of a run of rows along the curve are than a cube of as many rows.
const curveSlack = 1.3

// curveShare estimates the share of the rows, in the chosen files of a z-order index, that lie in the row groups which the engine reads.
//
// A file's row groups tile its bounds, so each spans a root of their number in every key that varies there. The
// engine skips by what the conditions say of each key alone, and so gains nothing from an OR between keys.
// Nor can it skip by a condition that NaN passes, since Parquet's bounds leave that out.
func (d *Demand) curveShare(read *plan.IndexRead) float64 {
	keys := d.Keys(read.Index)
	sets := make([]predicate.Set, len(keys))
	for i, key := range keys {
		sets[i] = d.Predicate.Values(key)
	}
	var rows, scanned float64
	for _, f := range read.Files {
		var varying float64
		for _, stats := range f.Stats[:len(keys)] {
			if !stats.OnlyNulls && (stats.Max.IsNull() || types.Compare(stats.Min, stats.Max) != 0) {
				varying++
			}
		}
		groups, share := float64(max(f.RowGroups, 1)), 1.0
		span := curveSlack * math.Pow(groups, -1/max(varying, 1))
		for i, key := range keys {
			if key != nil && sets[i].Narrows() && !sets[i].HasNaN(key) {
				share *= min(1, sets[i].Share(key, &f.Stats[i], f.Rows)+span*float64(sets[i].PiecesIn(&f.Stats[i])))
			}
		}
		rows, scanned = rows+float64(f.Rows), scanned+float64(f.Rows)*max(share, 1/groups)
	}
	return scanned / rows
}
