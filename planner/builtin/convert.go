package builtin

import (
	"slices"

	"github.com/dowser/dowser/types"
)

// Implicit reports whether Postgres converts from one type to the other unasked.
func Implicit(from, to types.Type) bool {
	f, t := from.Kind, to.Kind
	switch {
	case f == types.Unknown:
		return true
	case f == types.Array && t == types.Array:
		return Implicit(from.Elem(), to.Elem())
	case f.IsNested() && f == t:
		return fieldsConvert(from, to, Implicit)
	case f == types.Quotient && t == types.Numeric:
		return true
	case f.IsNumber() && t.IsNumber():
		return f <= t
	case f.IsString() && t.IsString():
		return true
	case t == types.OID:
		return f.IsInteger() || f == t || f.IsReference()
	case t.IsReference():
		return f.IsInteger() || f == t || f == types.OID || f.IsString() && t == types.Regclass || f == types.Regproc && t == types.Regprocedure
	case f.IsNested() && from.Shown().Kind == types.JSONB:
		return t == types.JSONB
	case f == types.Date:
		return t == types.Date || t == types.Timestamp || t == types.TimestampTZ
	case f == types.Timestamp:
		return t == types.Timestamp || t == types.TimestampTZ
	case f == types.Time:
		return t == types.Time || t == types.Interval
	}
	return f == t
}

// Explicit reports whether CAST converts from one type to the other.
func Explicit(from, to types.Type) bool {
	f, t := from.Kind, to.Kind
	switch {
	case Implicit(from, to), f.IsString() && t != types.Struct && t != types.Map, t.IsString():
		return true
	case f == types.Array && t == types.Array:
		return Explicit(from.Elem(), to.Elem())
	case f.IsNumber() && t.IsNumber():
		return true
	case f == types.OID || f.IsReference():
		return t == types.Int4 || t == types.Int8
	case f == types.Timestamp || f == types.TimestampTZ:
		return t == types.Date || t == types.Time || t == types.Timestamp
	case f == types.JSONB:
		return t == types.JSON || t == types.Bool || t.IsNumber()
	case f == types.Struct || f == types.Map:
		return t == types.JSON
	}
	return f == types.Bool && t == types.Int4 || f == types.Int4 && t == types.Bool ||
		f == types.JSON && t == types.JSONB || f == types.Interval && t == types.Time
}

func fieldsConvert(from, to types.Type, converts func(from, to types.Type) bool) bool {
	if len(from.Fields) != len(to.Fields) {
		return false
	}
	for i, f := range from.Fields {
		if !converts(f.Type, to.Fields[i].Type) {
			return false
		}
	}
	return true
}

// Common returns the type that values of both types take in a CASE or a UNION.
// It is Unknown when both are.
func Common(a, b types.Type) (types.Type, bool) {
	switch {
	case a.Kind == types.Unknown:
		return Unbounded(b), true
	case b.Kind == types.Unknown:
		return Unbounded(a), true
	case a.Kind.IsNumber() && b.Kind.IsNumber() && max(a.Kind, b.Kind) == types.Quotient:
		return Unscaled(a, b), true
	case a.Equal(b):
		return a, true
	case a.Kind.IsNested() && a.Kind == b.Kind:
		return commonNested(a, b)
	case a.Kind.IsExact() && b.Kind.IsExact() && max(a.Kind, b.Kind) == types.Numeric:
		a, b = AsNumeric(a), AsNumeric(b)
		scale := max(a.Scale, b.Scale)
		return Digits(max(a.Precision-a.Scale, b.Precision-b.Scale), scale), true
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return types.Of(max(a.Kind, b.Kind)), true
	case a.Kind.IsString() && b.Kind.IsString():
		return types.Of(min(a.Kind, b.Kind)), true
	case a.Kind.IsReference() || b.Kind.IsReference():
		oid := types.Of(types.OID)
		return oid, Implicit(a, oid) && Implicit(b, oid)
	case Implicit(a, b):
		return b, true
	}
	return a, Implicit(b, a)
}

func commonNested(a, b types.Type) (types.Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return a, false
	}
	common := types.Type{Kind: a.Kind, Record: a.Record && b.Record}
	for i, f := range a.Fields {
		t, ok := Common(f.Type, b.Fields[i].Type)
		if !ok {
			return a, false
		}
		common.Fields = append(common.Fields, types.Field{Name: f.Name, Type: t})
	}
	return common, true
}

// Unbounded returns t as a computed value has it: with no declared length or precision.
func Unbounded(t types.Type) types.Type {
	t.Length = 0
	t.Computed = t.Kind == types.Numeric
	return t
}

// Digits returns a computed Numeric with so many digits before and after the point.
func Digits(whole, scale int) types.Type {
	return Unbounded(types.NumericOf(min(max(whole+scale, 1), types.MaxPrecision), scale))
}

// AsNumeric returns the narrowest decimal type for a number's type. A float has no fixed scale.
func AsNumeric(t types.Type) types.Type {
	switch t.Kind {
	case types.Int2:
		return Digits(5, 0)
	case types.Int4:
		return Digits(10, 0)
	case types.Int8:
		return Digits(19, 0)
	case types.Numeric:
		return Unbounded(t)
	}
	return Unscaled(t)
}

// Unscaled returns the numeric of no fixed scale that is made, without dividing, from values of these types.
func Unscaled(from ...types.Type) types.Type {
	padded := func(t types.Type) bool { return t.Kind == types.Quotient && !t.Unpadded }
	inexact := func(t types.Type) bool { return t.Kind.IsFloat() && !t.Exact }
	return types.Type{Kind: types.Quotient, Unpadded: !slices.ContainsFunc(from, padded), Exact: !slices.ContainsFunc(from, inexact)}
}
