package bind

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// fenceViews keeps what can fail away from the rows that an opaque view leaves out. The engine orders conditions as it likes, so
//
//	SELECT * FROM my_staff WHERE 1 / (salary - 90000) > 0
//
// would tell whether anybody at all earns that. No condition passes an OFFSET, so the view gets one of 0.
// That costs it the indexes that the query's joins would use, so it is done only where something can fail,
// and comparisons on the view's own columns are put inside.
func (b *binder) fenceViews(root plan.Node) {
	if len(b.opaque) == 0 {
		return
	}
	exposed := map[plan.Node]bool{}
	all := failingNodes(belowOutput(root))
	for _, view := range b.opaque {
		own := failingNodes(view)
		b.veil.Values = b.veil.Values || len(own) > 0
		exposed[view] = dropsRows(view) && slices.ContainsFunc(all, func(n plan.Node) bool { return !slices.Contains(own, n) })
	}
	fences := map[*plan.Column]*plan.Limit{}
	plan.Walk(root, func(n plan.Node) {
		for _, slot := range plan.InputSlots(n) {
			if view := *slot; exposed[view] {
				fence := &plan.Limit{Input: view, Offset: constant(types.NewInt(types.Int8, 0))}
				for _, col := range view.Columns() {
					fences[col] = fence
				}
				*slot, exposed[view] = fence, false
			}
		}
	})
	plan.Walk(root, func(n plan.Node) {
		if f, ok := n.(*plan.Filter); ok {
			f.Conds = slices.DeleteFunc(f.Conds, func(cond plan.Expr) bool {
				fence := fenceOf(cond, fences)
				if fence == nil || f.Input != plan.Node(fence) && !isFactor(fence, f.Input) {
					return false
				}
				fence.Input = filter(fence.Input, []plan.Expr{cond})
				return true
			})
		}
	})
}

func isFactor(n, of plan.Node) bool {
	p, ok := of.(*plan.Product)
	return ok && slices.Contains(p.Inputs, n)
}

// fenceOf returns the fence that a condition can go into: it cannot fail, and reads the columns of that one alone.
func fenceOf(cond plan.Expr, fences map[*plan.Column]*plan.Limit) (fence *plan.Limit) {
	fits := true
	plan.WalkExpr(cond, func(e plan.Expr) {
		switch e := e.(type) {
		case *plan.ColumnRef:
			fits = fits && fences[e.Col] != nil && (fence == nil || fence == fences[e.Col])
			fence = fences[e.Col]
		case *plan.Subquery:
			fits = false
		default:
			fits = fits && cannotFail(e)
		}
	})
	if !fits {
		return nil
	}
	return fence
}

// belowOutput passes over the top of a tree, which has no condition and so sees only rows that have met them all.
func belowOutput(n plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Project, *plan.Extend, *plan.Sort, *plan.Limit, *plan.Aggregate, *plan.Window, *plan.Distinct:
		if len(plan.Subqueries(n)) == 0 {
			return belowOutput(plan.Inputs(n)[0])
		}
	}
	return n
}

func dropsRows(view plan.Node) (drops bool) {
	plan.Walk(view, func(n plan.Node) {
		switch n.(type) {
		case *plan.Scan, *plan.Project, *plan.Extend, *plan.Sort:
		default:
			drops = true
		}
	})
	return drops
}

// failingNodes lists those at or below n that may fail for some row.
func failingNodes(n plan.Node) (failing []plan.Node) {
	plan.Walk(n, func(n plan.Node) {
		safe := true
		for _, e := range plan.Exprs(n) {
			plan.WalkExpr(e, func(e plan.Expr) { safe = safe && cannotFail(e) })
		}
		switch n := n.(type) {
		case *plan.Limit: // A negative one fails when it is reached.
			safe = !slices.ContainsFunc(plan.Exprs(n), func(e plan.Expr) bool {
				v, known := eval.Value(e, nil)
				return !known || !v.Kind().IsInteger() || v.Int() < 0
			})
		case *plan.With:
			safe = !slices.ContainsFunc(n.CTEs, func(c *plan.CTE) bool { return c.Recursive })
		}
		if !safe {
			failing = append(failing, n)
		}
	})
	return failing
}

// cannotFail reports whether e is known to have a value whenever its operands do.
func cannotFail(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Const, *plan.Param, *plan.ColumnRef, *plan.IsNull, *plan.And, *plan.Or, *plan.Not:
		return true
	case *plan.Cast: // Fits rests on statistics, and a date may be past the last timestamp.
		from := e.Arg.Type().Kind
		return !e.Fits && eval.Lossless(e) && (from == e.T.Kind || from.IsExact() || from.IsString())
	case *plan.Compare:
		return comparesSafely(e.Left.Type(), e.Right.Type())
	case *plan.In:
		return !slices.ContainsFunc(e.List, func(item plan.Expr) bool { return !comparesSafely(e.Arg.Type(), item.Type()) })
	case *plan.Like:
		pattern, known := e.Pattern.(*plan.Const)
		return known && !strings.Contains(pattern.Value.Str(), `\`)
	case *plan.Subquery:
		return e.Kind == plan.Exists || e.Kind == plan.Any && comparesSafely(e.Arg.Type(), e.Root.Columns()[0].Type)
	case *plan.AggregateCall:
		return e.Name == "count"
	}
	return false
}

// comparesSafely reports whether the engine compares two types without a conversion that may overflow.
func comparesSafely(x, y types.Type) bool {
	switch {
	case x.Kind.IsInteger() && y.Kind.IsInteger(), x.Kind.IsString() && y.Kind.IsString():
		return true
	case x.Kind != y.Kind:
		return false
	case x.Kind == types.Numeric:
		return x.Precision > 0 && y.Precision > 0 && max(x.Precision-x.Scale, y.Precision-y.Scale)+max(x.Scale, y.Scale) <= types.MaxPrecision
	}
	return x.Kind.IsFloat() || slices.Contains([]types.Kind{types.Bool, types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.UUID, types.Bytea}, x.Kind)
}
