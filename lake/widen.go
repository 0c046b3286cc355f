package lake

import (
	"math"
	"slices"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// integerDigits is how many decimal digits each kind of integer needs.
var integerDigits = map[types.Kind]int{types.Int2: 5, types.Int4: 10, types.Int8: 19}

// commonKinds lists the lossless widenings between kinds without parameters, lower kind first.
var commonKinds = map[[2]types.Kind]types.Kind{
	{types.Int2, types.Int4}: types.Int4, {types.Int2, types.Int8}: types.Int8, {types.Int4, types.Int8}: types.Int8,
	{types.Int2, types.Float4}: types.Float4, {types.Int2, types.Float8}: types.Float8,
	{types.Int4, types.Float4}: types.Float8, {types.Int4, types.Float8}: types.Float8,
	{types.Float4, types.Float8}:  types.Float8,
	{types.Date, types.Timestamp}: types.Timestamp,
	{types.Text, types.JSON}:      types.Text,
}

// widen returns a type that holds every value of a and of b exactly, if there is one.
func widen(a, b types.Type) (types.Type, bool) {
	switch {
	case a.Kind == types.Unknown:
		return b, true
	case b.Kind == types.Unknown || a.Equal(b):
		return a, true
	case a.Kind == b.Kind && a.Kind.IsNested():
		return widenFields(a, b)
	case a.Kind.IsExact() && b.Kind.IsExact() && max(a.Kind, b.Kind) == types.Numeric:
		scale := max(a.Scale, b.Scale)
		precision := max(wholeDigits(a), wholeDigits(b)) + scale
		return types.NumericOf(precision, scale), precision <= types.MaxPrecision
	}
	kind, ok := commonKinds[[2]types.Kind{min(a.Kind, b.Kind), max(a.Kind, b.Kind)}]
	return types.Of(kind), ok
}

// Wider returns a type that holds the values of both, or else the later one.
func Wider(earlier, later types.Type) types.Type {
	if wide, ok := widen(earlier, later); ok {
		return wide
	}
	return later
}

func wholeDigits(t types.Type) int {
	if t.Kind == types.Numeric {
		return t.Precision - t.Scale
	}
	return integerDigits[t.Kind]
}

// widenFields merges nested types by field name. Two structs must share a field.
func widenFields(a, b types.Type) (types.Type, bool) {
	merged := types.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for _, field := range b.Fields {
		id := footer.Fold(field.Name)
		i := slices.IndexFunc(a.Fields, func(f types.Field) bool { return footer.Fold(f.Name) == id })
		if i < 0 {
			merged.Fields = append(merged.Fields, field)
			continue
		}
		var ok bool
		if merged.Fields[i].Type, ok = widen(a.Fields[i].Type, field.Type); !ok {
			return types.Type{}, false
		}
	}
	return merged, len(merged.Fields) < len(a.Fields)+len(b.Fields)
}

// widenStats restates a file's bounds in the type of the table's column.
func widenStats(own footer.Stats, t types.Type) ColumnStats {
	stats := ColumnStats(own)
	stats.Min, stats.Max = widenValue(own.Min, t), widenValue(own.Max, t)
	stats.Ordered = own.Ordered && !stats.Min.IsNull()
	return stats
}

// widenValue returns v in a type that widen gave for its own, or NULL if it does not fit.
func widenValue(v types.Value, t types.Type) types.Value {
	switch {
	case v.IsNull():
		return v
	case t.Kind == types.Numeric:
		unscaled, scale := v.Numeric()
		if scale != t.Scale {
			factor := types.Pow10(t.Scale - scale)
			var fits bool
			if unscaled, fits = types.Int128FromBig(factor.Mul(factor, unscaled.Big())); !fits {
				return types.Null
			}
		}
		return types.NewNumeric(unscaled, t.Scale)
	case v.Kind() == t.Kind:
		return v
	case t.Kind == types.Int2 && v.Int() != int64(int16(v.Int())):
		return types.Null
	case t.Kind.IsInteger():
		return types.NewInt(t.Kind, v.Int())
	case t.Kind.IsFloat() && v.Kind().IsInteger():
		return types.NewFloat(t.Kind, float64(v.Int()))
	case t.Kind.IsFloat():
		return types.NewFloat(t.Kind, v.Float())
	case isTimestamp(v.Kind()) && isTimestamp(t.Kind):
		return types.NewInt(t.Kind, v.Int())
	case v.Kind() == types.JSON && t.Kind == types.Text:
		return types.NewText(v.Str())
	case v.Kind() == types.Date && max(v.Int(), -v.Int()) < math.MaxInt64/types.MicrosPerDay:
		return types.NewInt(t.Kind, v.Int()*types.MicrosPerDay)
	}
	return types.Null
}

func isTimestamp(k types.Kind) bool { return k == types.Timestamp || k == types.TimestampTZ }
