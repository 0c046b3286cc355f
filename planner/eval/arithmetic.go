package eval

import (
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// Days are added to dates only within this many days of 1970, and by at
// most as many, which keeps every step far from overflow.
const maxDays = 10_000 * 366

func negate(v types.Value, t types.Type) (types.Value, bool) {
	if v.Kind().IsFloat() && v.Kind() == t.Kind {
		return types.NewFloat(t.Kind, -v.Float()), true
	}
	if v.Kind() == types.Interval {
		back, err := calendar.Negate(v.Interval())
		return back, err == nil
	}
	return arithmetic("-", types.NewInt(types.Int4, 0), v, t)
}

// arithmetic applies +, - or *, whose result has type t.
func arithmetic(op string, a, b types.Value, t types.Type) (types.Value, bool) {
	if a.Kind().IsExact() && b.Kind().IsExact() && t.Kind.IsExact() {
		return exactArithmetic(op, a, b, t)
	}
	if op == "+" && b.Kind() == types.Date {
		a, b = b, a
	}
	if a.Kind() != types.Date || !b.Kind().IsInteger() {
		return types.Null, false
	}
	days := b.Int()
	if op == "-" {
		days = -days
	}
	return types.NewInt(types.Date, a.Int()+days), near(a.Int()) && near(days)
}

func near(days int64) bool { return -maxDays <= days && days <= maxDays }

func exactArithmetic(op string, a, b types.Value, t types.Type) (types.Value, bool) {
	aUnscaled, aScale := a.Numeric()
	bUnscaled, bScale := b.Numeric()
	x, y := aUnscaled.Big(), bUnscaled.Big()
	if op == "*" {
		return exact(x.Mul(x, y), aScale+bScale, t)
	}
	scale := max(aScale, bScale)
	x.Mul(x, types.Pow10(scale-aScale))
	y.Mul(y, types.Pow10(scale-bScale))
	if op == "-" {
		y.Neg(y)
	}
	return exact(x.Add(x, y), scale, t)
}
