package rollup

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// The summaries that a view stores.
const (
	Count = "count"
	Sum   = "sum"
	Min   = "min"
	Max   = "max"
)

// RowCount is the column that every view has.
var RowCount = index.Column{Name: "rows", Summary: Count, Type: countType}

// Summaries returns those that an aggregate is computed from, or nil if a view cannot hold it.
func Summaries(aggregate string) []string {
	switch aggregate {
	case Sum, "avg":
		return []string{Sum, Count}
	case Count, Min, Max:
		return []string{aggregate}
	}
	return nil
}

// SummaryType returns the type of a summary of values of a type, and whether there is one.
func SummaryType(summary string, of types.Type) (types.Type, bool) {
	switch k := of.Kind; {
	case summary == Count:
		return countType, true
	case summary == Min || summary == Max:
		return of, !k.IsNested()
	case summary != Sum:
	case k == types.Int2 || k == types.Int4:
		return countType, true
	case k.IsExact():
		return builtin.Digits(types.MaxPrecision, of.Scale), true
	case k == types.Float4: // The engine adds them up in double precision.
		return types.Of(types.Float8), true
	case k.IsFloat() || k == types.Interval:
		return of, true
	}
	return of, false
}

// idempotent are the aggregates that a repeated value does not change.
var idempotent = []string{"bool_and", "bool_or", "every", "bit_and", "bit_or", "any_value"}

// aggregate returns what computes one of the grouping's aggregates from those of the merge.
func (a *answer) aggregate(original *plan.AggregateCall) plan.Expr {
	arg, filter := plan.Expr(nil), original.Filter
	switch {
	case original.Name != Min && original.Name != Max && (original.Distinct || slices.Contains(idempotent, original.Name)):
		return a.overKeys(original)
	case Summaries(original.Name) == nil:
		return a.lack(Lack{Aggregate: original}, original)
	case len(original.Args) > 0:
		arg = onlyIf(filter, original.Args[0])
	case filter != nil:
		arg = onlyIf(filter, &plan.Const{Typed: plan.Typed{T: types.Of(types.Int4)}, Value: types.NewInt(types.Int4, 1)})
	}
	switch original.Name {
	case Count:
		return a.count(arg)
	case Sum:
		return a.sum(arg, original.T)
	case Min, Max:
		term := a.term(a.partial(original.Name, a.inline(arg)), arg)
		return a.merged(&plan.AggregateCall{Typed: original.Typed, Name: original.Name, Overload: original.Overload, Args: []plan.Expr{term}})
	}
	t, _ := SummaryType(Sum, arg.Type())
	if t.Kind.IsExact() {
		t = builtin.Digits(types.MaxPrecision, t.Scale) // A mean is right even where the sum overflows a bigint.
	}
	sum, count := a.sum(arg, t), a.count(arg)
	if t.Kind == types.Interval {
		return call("/", "interval,float8", t, sum, cast(count, types.Of(types.Float8)))
	}
	return call(plan.Mean, "", original.T, sum, count)
}

// count returns the number of the values that are not NULL, or of rows if arg is nil.
func (a *answer) count(arg plan.Expr) plan.Expr {
	var stored plan.Expr
	appended := number(1)
	if arg == nil {
		stored = a.rows()
	} else {
		stored, appended = a.partial(Count, a.inline(arg)), onlyIf(&plan.Not{Arg: &plan.IsNull{Arg: arg}}, appended)
	}
	return call("coalesce", "", countType, a.total(a.term(stored, appended), countType), number(0))
}

func (a *answer) sum(arg plan.Expr, result types.Type) plan.Expr {
	return a.total(a.term(a.partial(Sum, a.inline(arg)), arg), result)
}

// total adds up a term.
func (a *answer) total(term plan.Expr, result types.Type) plan.Expr {
	overload := term.Type().ShortName()
	if result.Kind == types.Float4 {
		overload = result.ShortName()
	}
	return a.merged(&plan.AggregateCall{Typed: plan.Typed{T: result}, Name: Sum, Overload: overload, Args: []plan.Expr{term}})
}

// overKeys computes an aggregate that does not count repeats, and so can be given one row of each group.
func (a *answer) overKeys(original *plan.AggregateCall) plan.Expr {
	return a.merged(plan.WithOperands(original, func(operand plan.Expr) plan.Expr {
		if _, known := eval.Value(operand, a.params); known {
			return operand
		}
		if operand != original.Filter {
			operand = onlyIf(original.Filter, operand)
		}
		return a.term(a.onKeys(a.inline(operand)), operand)
	}))
}

// partial returns a summary of e over the rows that one of the view's stands for. A count of none may be NULL.
func (a *answer) partial(summary string, e plan.Expr) plan.Expr {
	t, _ := SummaryType(summary, e.Type())
	if found, ok := a.attempt(func() plan.Expr { return a.findPartial(summary, e, t) }); ok && found != nil {
		return cast(found, t)
	}
	return a.lack(Lack{Summary: summary, Value: e}, null(t))
}

func (a *answer) findPartial(summary string, e plan.Expr, t types.Type) plan.Expr {
	if place := a.find(summary, e); place >= 0 {
		return a.read(place)
	}
	if value, ok := a.attempt(func() plan.Expr { return a.onKeys(e) }); ok {
		return a.repeated(summary, value, t)
	}
	if inner := unwidened(e); inner != e {
		return a.partial(summary, inner)
	}
	// All the rows of a group take the same arm, if the keys decide which.
	choice, ok := e.(*plan.Case)
	if !ok {
		return nil
	}
	if tested, value := a.whereNotNull(choice); tested != nil && (summary == Min || summary == Max) {
		some := &plan.Compare{Op: plan.Gt, Left: a.partial(Count, tested), Right: number(0)}
		return onlyIf(some, a.onKeys(value))
	}
	arm := func(result plan.Expr) plan.Expr { return cast(a.partial(summary, result), t) }
	partials := &plan.Case{Typed: plan.Typed{T: t}, Else: arm(choice.Else)}
	for _, when := range choice.Whens {
		partials.Whens = append(partials.Whens, plan.When{Cond: a.onKeys(when.Cond), Result: arm(when.Result)})
	}
	return partials
}

// whereNotNull takes apart CASE WHEN tested IS NOT NULL THEN value END, which is how the scale of a sum's terms is given.
func (a *answer) whereNotNull(e *plan.Case) (tested, value plan.Expr) {
	if v, known := eval.Value(e.Else, a.params); !known || !v.IsNull() || len(e.Whens) != 1 {
		return nil, nil
	}
	if not, ok := e.Whens[0].Cond.(*plan.Not); ok {
		if _, known := eval.Value(e.Whens[0].Result, a.params); known {
			if test, ok := not.Arg.(*plan.IsNull); ok {
				return test.Arg, e.Whens[0].Result
			}
		}
	}
	return nil, nil
}

// repeated returns the summary, of type t, of a value that is the same in all the rows of a group, or nil.
func (a *answer) repeated(summary string, value plan.Expr, t types.Type) plan.Expr {
	v, known := eval.Value(value, a.params)
	switch {
	case known && v.IsNull():
		return null(t)
	case summary == Count:
		return onlyIf(&plan.Not{Arg: &plan.IsNull{Arg: value}}, a.rows())
	case summary != Sum, isZero(value):
		return value
	case t.Kind == types.Int8:
		return call("*", "int8,int8", t, cast(value, t), a.rows())
	case t.Kind == types.Numeric:
		return call("*", "numeric,numeric", t, cast(value, t), cast(a.rows(), builtin.AsNumeric(countType)))
	}
	return nil // A product of floats is not rounded as their sum is.
}

func isZero(e plan.Expr) bool {
	if c, ok := e.(*plan.Cast); ok && c.T.Kind.IsNumber() {
		return isZero(c.Arg)
	}
	c, ok := e.(*plan.Const)
	return ok && c.Value.Kind().IsInteger() && c.Value.Int() == 0
}
