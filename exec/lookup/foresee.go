package lookup

import (
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Foresee is Suits for a hypothetical index, in which the lookup's keys are estimated to have so many rows.
func Foresee(l *plan.Lookup, params []types.Value, rows float64) bool {
	s := search{Lookup: l}
	if !s.prepare(params) {
		return false
	}
	places := float64(len(s.seeks) / s.depth)
	values := float64(len(l.Columns)) * min(rows, places*float64(l.Index.Buckets)*float64(s.enough))
	return values <= maxValues && values*valueCost+places*float64(len(l.Columns))*pageCost <= s.budget
}
