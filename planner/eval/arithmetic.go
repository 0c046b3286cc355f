package eval

import (
	"time"

	"github.com/dowser/dowser/types"
)

// Calendar arithmetic is done only within this many days of 1970, and by at
// most as many, which keeps every step far from overflow.
const maxDays = 10_000 * 366

func negate(v types.Value, t types.Type) (types.Value, bool) {
	if v.Kind().IsFloat() && v.Kind() == t.Kind {
		return types.NewFloat(t.Kind, -v.Float()), true
	}
	return arithmetic("-", types.NewInt(types.Int4, 0), v, t)
}

// arithmetic applies +, - or *, whose result has type t.
func arithmetic(op string, a, b types.Value, t types.Type) (types.Value, bool) {
	if a.Kind().IsExact() && b.Kind().IsExact() && t.Kind.IsExact() {
		return exactArithmetic(op, a, b, t)
	}
	if op == "+" && isMoment(b) {
		a, b = b, a
	}
	if op == "*" || !isMoment(a) {
		return types.Null, false
	}
	sign := int64(1)
	if op == "-" {
		sign = -1
	}
	switch {
	case a.Kind() == types.Date && b.Kind().IsInteger() && t.Kind == types.Date:
		return types.NewInt(types.Date, a.Int()+sign*b.Int()), near(a.Int()) && near(b.Int())
	case b.Kind() == types.Interval && t.Kind == types.Timestamp:
		return shift(a, b.Interval(), sign)
	}
	return types.Null, false
}

func isMoment(v types.Value) bool { return v.Kind() == types.Date || v.Kind() == types.Timestamp }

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

// shift adds sign times span to a date or timestamp: first the months, stopping
// at the end of a shorter month, then the days, then the time.
func shift(moment types.Value, span types.Span, sign int64) (types.Value, bool) {
	days, micros := moment.Int(), int64(0)
	if moment.Kind() == types.Timestamp {
		days, micros = types.SplitDays(moment.Int())
	}
	if !near(days) || !near(int64(span.Months)*31) || !near(int64(span.Days)) || !near(span.Micros/types.MicrosPerDay) {
		return types.Null, false
	}
	year, month, day := time.Unix(days*86_400, 0).UTC().Date()
	month += time.Month(sign * int64(span.Months))
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	midnight := time.Date(year, month, min(day, lastDay), 0, 0, 0, 0, time.UTC).UnixMicro()
	return types.NewInt(types.Timestamp, midnight+micros+sign*(int64(span.Days)*types.MicrosPerDay+span.Micros)), true
}
