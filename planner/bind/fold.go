package bind

import (
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// foldTimes takes the session's time zone out of the conditions of a query,
// where it can, so that indexes and statistics can serve them. In UTC,
//
//	day >= date_trunc('month', now())    becomes    day >= timestamp '2024-03-01'
func (b *binder) foldTimes(root plan.Node) {
	zone, err := eval.SessionZone(b.env.Zone.String())
	if err != nil {
		panic(b.placed(err))
	}
	plan.Walk(root, func(n plan.Node) {
		switch n.(type) {
		case *plan.Filter, *plan.OuterJoin:
			for _, cond := range plan.Exprs(n) {
				plan.WalkExpr(cond, func(e plan.Expr) { foldComparison(e, zone) })
			}
		}
	})
}

func foldComparison(e plan.Expr, zone *calendar.Zone) {
	switch e.(type) {
	case *plan.Compare, *plan.In:
	default:
		return
	}
	operands := plan.Operands(e)
	if k := (*operands[0]).Type().Kind; k < types.Date || k > types.TimestampTZ {
		return
	}
	for _, operand := range operands {
		if v, ok := eval.InZone(*operand, zone); ok {
			*operand = &plan.Const{Typed: typed((*operand).Type()), Value: v}
		}
	}
	// Instants are compared on the zone's clocks instead, if that spares converting a column.
	locals, converted := make([]plan.Expr, len(operands)), 0
	for i, operand := range operands {
		if _, ok := (*operand).(*plan.Cast); ok {
			converted++
		}
		if locals[i] = onClocks(*operand, zone); locals[i] == nil {
			return
		}
	}
	if converted == 1 || converted > 1 && zone.Fixed() {
		for i, operand := range operands {
			*operand = locals[i]
		}
	}
}

// onClocks returns an instant as a local time that compares as it does, or nil.
// Near a change of the clocks there is none: 02:30 may be later than 03:00.
func onClocks(e plan.Expr, zone *calendar.Zone) plan.Expr {
	local := typed(types.Of(types.Timestamp))
	if e.Type().Kind != types.TimestampTZ {
		return nil
	}
	switch e := e.(type) {
	case *plan.Cast:
		if k := e.Arg.Type().Kind; k == types.Timestamp {
			return e.Arg
		} else if k == types.Date {
			return &plan.Cast{Typed: local, Arg: e.Arg}
		}
	case *plan.Const:
		if !e.Value.IsNull() && calendar.Infinity(e.Value) == 0 && zone.Steady(e.Value.Int()) {
			return constant(types.NewInt(types.Timestamp, e.Value.Int()+zone.Offset(e.Value.Int())))
		}
	case *plan.Param:
		if zone.Fixed() {
			offset := constant(types.NewInterval(types.Span{Micros: zone.Offset(0)}))
			return &plan.Call{Typed: local, Name: "timezone", Overload: "interval,timestamptz", Args: []plan.Expr{offset, e}}
		}
	}
	return nil
}
