package predicate

import (
	"unicode/utf8"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Condition returns one that is true wherever col has a value of s, and by which the engine can skip
// row groups: a list, or else a single range. It returns nil if there is none.
func (s Set) Condition(col *plan.Column) plan.Expr {
	if s.null || !s.Narrows() || s.isEmpty() {
		return nil
	}
	subject := &plan.ColumnRef{Col: col}
	constant := func(v types.Value) plan.Expr {
		same, ok := eval.Convert(v, col.Type)
		if !ok || col.Type.Kind.IsString() && !utf8.ValidString(same.Str()) { // The end of a prefix's range need not be text.
			return nil
		}
		return &plan.Const{Typed: plan.Typed{T: col.Type}, Value: same}
	}
	if s.Finite() {
		list := &plan.In{Arg: subject}
		for _, point := range s.intervals {
			if item := constant(point.lo.value); item != nil {
				list.List = append(list.List, item)
			}
		}
		if len(list.List) == len(s.intervals) {
			return list
		}
	}
	ends := &plan.And{Args: []plan.Expr{&plan.Not{Arg: &plan.IsNull{Arg: subject}}}}
	add := func(op plan.CompareOp, end bound) {
		if end.unbounded() {
			return
		}
		if limit := constant(end.value); limit != nil {
			ends.Args = append(ends.Args, &plan.Compare{Op: op, Left: subject, Right: limit})
		}
	}
	add(plan.Ge, s.intervals[0].lo)
	add(plan.Le, s.intervals[len(s.intervals)-1].hi)
	return ends
}
