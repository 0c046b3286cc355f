package bind

import (
	"strings"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/picture"
)

// maxScale is the most decimal places in which the engine multiplies numbers of
// any size. Beyond it too few digits would be left before the point.
const maxScale = 24

// These calls give a heldType, and fail rather than lose a digit.
const (
	// heldExactly converts a numeric that was read from text.
	heldExactly = "held_exactly"
	// exactProduct multiplies decimals whose scales add up to more than maxScale.
	exactProduct = "exact_product"
)

var heldType = builtin.Digits(types.MaxPrecision, eval.HeldScale)

// origin says where a column's values come from: a table, an expression, or other columns.
type origin struct {
	table   *lake.Snapshot
	ordinal int
	expr    plan.Expr
	either  []*plan.Column
}

// scaledType returns the type of a call whose result is a decimal with Postgres's scale.
//
// The engine computes in 64 bits up to 18 digits, and several times slower
// beyond. So the precision is not the declared one but what the files'
// statistics show the values to need.
func (b *binder) scaledType(call *plan.Call) types.Type {
	first := call.Args[0]
	switch call.Name {
	case "extract":
		return extractedType(first, call.Args[1].Type())
	case "div", "factorial":
		for i, arg := range call.Args {
			call.Args[i] = asDecimal(arg)
		}
		return builtin.Digits(types.MaxPrecision, 0)
	case "to_number":
		return b.parsedType(first, call.Args[1])
	case "generate_series":
		return b.seriesType(call.Args)
	}
	if strings.HasSuffix(call.Overload, ",int4") || len(call.Args) == 1 {
		return b.unaryType(call)
	}
	x, y := first.Type(), call.Args[1].Type()
	if !builtin.Unscaled(x, y).Exact {
		for i, arg := range call.Args {
			call.Args[i] = b.coerce(arg, types.Of(types.Quotient))
		}
		return builtin.Unscaled(x, y)
	}
	first, call.Args[1] = asDecimal(first), asDecimal(call.Args[1])
	call.Args[0], x, y = first, first.Type(), call.Args[1].Type()
	xWhole, yWhole := b.wholeDigits(first), b.wholeDigits(call.Args[1])
	if scale := x.Scale + y.Scale; call.Name == "*" && scale > maxScale && xWhole+yWhole+scale > types.MaxPrecision {
		call.Name = exactProduct
		return heldType
	}
	if call.Name == "*" || call.Name == "+" || call.Name == "-" {
		call.Args[0], call.Args[1] = narrowed(first, xWhole), narrowed(call.Args[1], yWhole)
	}
	if call.Name == "*" {
		return builtin.Digits(xWhole+yWhole, x.Scale+y.Scale)
	}
	return builtin.Digits(max(xWhole, yWhole)+1, max(x.Scale, y.Scale))
}

// asDecimal readies a numeric for arithmetic. One that was read from text is a double until then, and would not stay exact.
func asDecimal(e plan.Expr) plan.Expr {
	if e.Type().Exact {
		return invoke(heldExactly, heldType, e)
	}
	return e
}

// narrowed converts an integer to no more digits than it needs. All 19 of a bigint would take 128 bits.
func narrowed(e plan.Expr, digits int) plan.Expr {
	if cast, ok := e.(*plan.Cast); ok && cast.Arg.Type().Kind == types.Int8 && cast.T.Kind == types.Numeric && cast.T.Scale == 0 {
		return &plan.Cast{Typed: typed(builtin.Digits(max(digits, 1), 0)), Arg: cast.Arg, Fits: eval.Lossless(cast)}
	}
	return e
}

func (b *binder) unaryType(call *plan.Call) types.Type {
	arg := call.Args[0].Type()
	switch call.Name {
	case "sum":
		call.Args[0] = asDecimal(call.Args[0])
		if arg = call.Args[0].Type(); arg.Kind == types.Quotient {
			return arg
		}
		return builtin.Digits(types.MaxPrecision, arg.Scale)
	case "+", "-", "@", "abs":
		return builtin.Unbounded(arg)
	case "sign":
		return builtin.Digits(1, 0)
	}
	places := 0
	if len(call.Args) == 2 {
		c, ok := call.Args[1].(*plan.Const)
		switch {
		case ok && c.Value.Int() <= maxScale:
			places = max(int(c.Value.Int()), 0)
		case arg.Kind == types.Quotient && !arg.Exact:
			return builtin.Unscaled(types.Of(types.Float8))
		default:
			call.Args[0] = asDecimal(call.Args[0])
			arg = call.Args[0].Type()
			places = arg.Scale // Any further places are zeros, which only printing adds.
		}
	}
	if arg.Kind == types.Quotient {
		return builtin.Digits(types.MaxPrecision, places)
	}
	return builtin.Digits(arg.Precision-arg.Scale+1, places)
}

// extractedType returns the type of EXTRACT(field FROM a value of type from).
func extractedType(field plan.Expr, from types.Type) types.Type {
	c, ok := field.(*plan.Const)
	if !ok {
		return types.Of(types.Quotient)
	}
	whole, scale := eval.ExtractedDigits(c.Value.Str(), from.Kind)
	if scale == eval.QuotientScale {
		return types.Of(types.Quotient)
	}
	return builtin.Digits(whole, scale)
}

// parsedType returns the type of to_number(text, pattern).
func (b *binder) parsedType(text, pattern plan.Expr) types.Type {
	c, ok := pattern.(*plan.Const)
	if !ok {
		panic(b.unsupported("to_number with a pattern that is not a constant"))
	}
	p, err := picture.ForNumber(c.Value.Str())
	if err != nil {
		panic(b.placed(err))
	}
	scale := p.Decimals()
	if c, ok := text.(*plan.Const); ok {
		number, _ := p.Parse(c.Value.Str()) // The call itself reports a failure.
		_, fraction, _ := strings.Cut(number, ".")
		scale = len(fraction)
	}
	return builtin.Digits(types.MaxPrecision, min(scale, types.MaxPrecision))
}

// seriesType returns the type of a series of decimals, whose end does not affect its scale.
func (b *binder) seriesType(args []plan.Expr) types.Type {
	scale := 0
	for i, arg := range args {
		switch t := arg.Type(); {
		case i == 1:
		case t.Kind == types.Quotient:
			panic(b.unsupported("a series that starts at or steps by a quotient").WithHint("Cast it to numeric(precision, scale)."))
		default:
			scale = max(scale, t.Scale)
		}
	}
	return types.ArrayOf(builtin.Digits(types.MaxPrecision, scale))
}

// wholeDigits bounds the digits before the point in the values of an exact number.
func (b *binder) wholeDigits(e plan.Expr) int {
	t := builtin.AsNumeric(e.Type())
	declared := t.Precision - t.Scale
	switch e := e.(type) {
	case *plan.Cast:
		if from := e.Arg.Type(); from.Kind.IsExact() && from.Scale <= t.Scale {
			return min(declared, b.wholeDigits(e.Arg))
		}
	case *plan.ColumnRef:
		return min(declared, b.columnDigits(e.Col))
	}
	return declared
}

func (b *binder) columnDigits(col *plan.Column) int {
	if digits, ok := b.digits[col]; ok {
		return digits
	}
	digits := 0
	switch from := b.origins[col]; {
	case from.expr != nil:
		digits = b.wholeDigits(from.expr)
	case from.table != nil:
		for _, f := range from.table.Files {
			if stats := &f.Stats[from.ordinal]; !stats.OnlyNulls && f.Live() > 0 {
				digits = max(digits, valueDigits(stats.Min), valueDigits(stats.Max))
			}
		}
	case from.either != nil:
		for _, other := range from.either {
			digits = max(digits, b.wholeDigits(ref(other)))
		}
	default:
		digits = types.MaxPrecision
	}
	b.digits[col] = digits
	return digits
}

func valueDigits(v types.Value) int {
	if !v.Kind().IsExact() {
		return types.MaxPrecision
	}
	t := types.NewNumeric(v.Numeric()).Type()
	return t.Precision - t.Scale
}
