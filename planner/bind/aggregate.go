package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// maxGroupingArgs is how many bits of an integer GROUPING can use.
const maxGroupingArgs = 31

// unranked are the kinds that have no min or max.
var unranked = []types.Kind{types.Bool, types.UUID, types.JSON, types.JSONB}

var aggregateArguments = clause{name: "aggregate function calls"}

func (b *binder) aggregateCall(s *scope, n *pg.FuncCall, name string, class builtin.Class) plan.Expr {
	switch {
	case class == builtin.OrderedSet && !n.AggWithinGroup:
		panic(b.errorf(types.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name))
	case class != builtin.OrderedSet && n.AggWithinGroup:
		panic(b.errorf(types.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name))
	}
	return b.aggregated(s, n.Location, func() *plan.AggregateCall {
		args, order := b.aggregateArgs(s, n, name), b.sortKeys(s, n.AggOrder)
		b.checkAggregateOrder(n, args, order)
		direct := len(args)
		for _, key := range order {
			if n.AggWithinGroup {
				args = append(args, key.Expr)
			}
		}
		b.at = n.Location
		call := b.apply(b.resolve(name, args), args)
		if isInexact(call.T) {
			unrounded(args[0])
		}
		if name == "array_agg" {
			b.oneDimensional(call.T.Elem())
		}
		for i, arg := range args[direct:] {
			order[i].Expr = arg
		}
		return &plan.AggregateCall{Typed: call.Typed, Name: name, Overload: call.Overload, Args: args[:direct],
			Distinct: n.AggDistinct, Order: order, Filter: b.filterClause(s, n)}
	})
}

// spreadDigits is the most digits that numbers may have for their variance in doubles to keep nine, however close they lie.
const spreadDigits = 7

// spreadOperand readies the operand of a variance or deviation. Exact sums take twice the time of doubles, so short numbers are spared them.
func (b *binder) spreadOperand(e plan.Expr) plan.Expr {
	if t := e.Type(); t.Kind.IsExact() && b.wholeDigits(e)+t.Scale <= spreadDigits {
		return b.coerce(e, types.Of(types.Float8))
	}
	return asDecimal(e)
}

// unrounded spares a float that is cast to numeric its rounding to 15 digits, which would change only a statistic's last.
func unrounded(e plan.Expr) {
	if cast, ok := e.(*plan.Cast); ok && cast.Arg.Type().Kind == types.Float8 && cast.T.Kind == types.Quotient {
		cast.T = types.Of(types.Quotient)
	}
}

func (b *binder) checkAggregateOrder(n *pg.FuncCall, args []plan.Expr, order []plan.SortKey) {
	for _, key := range order {
		call, _ := key.Expr.(*plan.Call)
		switch {
		case !n.AggDistinct && !n.AggWithinGroup:
		case call != nil && call.Name == jsonbKey:
			panic(b.unsupported("ordering by jsonb in an aggregate with DISTINCT or WITHIN GROUP"))
		case n.AggDistinct && !slices.ContainsFunc(args, func(arg plan.Expr) bool { return b.equal(arg, key.Expr) }):
			panic(b.errorf(types.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
	}
}

func (b *binder) aggregateArgs(s *scope, n *pg.FuncCall, name string) []plan.Expr {
	if name == "count" && len(n.Args) == 0 && !n.AggStar {
		panic(b.errorf(types.WrongObjectType, "count(*) must be used to call a parameterless aggregate function"))
	}
	args := b.exprList(s, n.Args)
	if (name == "min" || name == "max") && len(args) == 1 && slices.Contains(unranked, args[0].Type().Kind) {
		b.at = n.Location
		panic(b.errorf(types.UndefinedFunction, "function %s(%s) does not exist", name, args[0].Type()))
	}
	for i, arg := range args {
		if n.AggDistinct && arg.Type().Kind != types.Unknown {
			args[i] = b.sortable(arg)
		}
	}
	return args
}

func (b *binder) filterClause(s *scope, n *pg.FuncCall) plan.Expr {
	if n.AggFilter == nil {
		return nil
	}
	return b.condition(s, n.AggFilter, "FILTER")
}

func (b *binder) groupingFunc(s *scope, n *pg.GroupingFunc) plan.Expr {
	if b.at = n.Location; len(n.Args) > maxGroupingArgs {
		panic(b.errorf(types.ProgramLimitExceeded, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1))
	}
	return b.aggregated(s, n.Location, func() *plan.AggregateCall {
		return &plan.AggregateCall{Typed: typed(types.Of(types.Int4)), Name: groupingName, Args: b.exprList(s, n.Args)}
	})
}

// aggregated hands a call to the SELECT that it belongs to, which is the
// innermost one whose columns it reads, and returns the column of its result.
func (b *binder) aggregated(s *scope, at int32, bind func() *plan.AggregateCall) plan.Expr {
	firstUse, restore := len(b.used), s.within(aggregateArguments)
	call := bind()
	restore()
	var owner *level
	for _, u := range b.used[firstUse:] {
		if u.level.depth <= s.level.depth && (owner == nil || u.level.depth > owner.depth) {
			owner = u.level
		}
	}
	if owner == nil {
		owner = s.level
	}
	switch b.at = at; {
	case owner.clause == aggregateArguments:
		panic(b.errorf(types.GroupingError, "aggregate function calls cannot be nested"))
	case !owner.clause.aggregates:
		panic(b.errorf(types.GroupingError, "aggregate functions are not allowed in %s", owner.clause.name))
	}
	return ref(b.intern(&owner.aggregates, call.Name, call))
}
