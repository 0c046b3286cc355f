package eval

import (
	"math"
	"math/big"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Alike reports whether types.Compare orders values of the two kinds as the
// engine does. It is false for char, whose padding does not count, and for
// JSON and nested values.
func Alike(a, b types.Kind) bool {
	return family(a) != types.Unknown && family(a) == family(b)
}

func family(k types.Kind) types.Kind {
	switch {
	case k.IsExact():
		return types.Numeric
	case k.IsFloat():
		return types.Float8
	case k == types.Varchar:
		return types.Text
	case k == types.Date:
		return types.Timestamp
	case k == types.Char, k == types.JSON, k == types.JSONB, k.IsNested():
		return types.Unknown
	}
	return k
}

// Column returns the column whose value e always equals under types.Compare:
// e is that column, perhaps under casts that lose nothing. Otherwise it returns nil.
func Column(e plan.Expr) *plan.Column {
	switch e := e.(type) {
	case *plan.ColumnRef:
		return e.Col
	case *plan.Cast:
		if lossless(e.Arg.Type(), e.T) {
			return Column(e.Arg)
		}
	}
	return nil
}

// integerDigits is how many decimal digits each kind of integer may need.
var integerDigits = map[types.Kind]int{types.Int2: 5, types.Int4: 10, types.Int8: 19}

func lossless(from, to types.Type) bool {
	switch {
	case !Alike(from.Kind, to.Kind):
		return false
	case from.Equal(to):
		return true
	case to.Kind.IsInteger():
		return from.Kind.IsInteger() && from.Kind <= to.Kind
	case to.Kind == types.Numeric && from.Kind.IsInteger():
		return to.Scale >= 0 && to.Precision-to.Scale >= integerDigits[from.Kind]
	case to.Kind == types.Numeric:
		return from.Precision > 0 && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case to.Kind.IsString():
		return to.Length == 0
	}
	return to.Kind == types.Float8 || to.Kind == types.Timestamp
}

// Convert returns the value of type t that equals v, and false when t has
// none: 7.0 is an integer, but 7.5 is not. The kinds must be Alike.
func Convert(v types.Value, t types.Type) (types.Value, bool) {
	switch {
	case t.Kind.IsInteger() && v.Kind().IsInteger():
		return integer(v.Int(), t.Kind)
	case t.Kind.IsExact():
		unscaled, scale := v.Numeric()
		return exact(unscaled.Big(), scale, t)
	case t.Kind.IsFloat():
		f := v.Float()
		return types.NewFloat(t.Kind, f), t.Kind != types.Float4 || math.IsNaN(f) || float64(float32(f)) == f
	case t.Kind.IsString():
		return types.NewString(t.Kind, v.Str()), true
	case t.Kind == types.Date && v.Kind() == types.Timestamp:
		if isInfinite(v) {
			return types.NewInt(types.Date, v.Int()/types.TimestampInfinity*types.DateInfinity), true
		}
		days, rest := types.SplitDays(v.Int())
		return types.NewInt(types.Date, days), rest == 0
	case t.Kind == types.Timestamp && v.Kind() == types.Date:
		if isInfinite(v) {
			return types.NewInt(types.Timestamp, v.Int()/types.DateInfinity*types.TimestampInfinity), true
		}
		const limit = math.MaxInt64 / types.MicrosPerDay
		return types.NewInt(types.Timestamp, v.Int()*types.MicrosPerDay), -limit <= v.Int() && v.Int() <= limit
	}
	return v, true
}

func integer(n int64, k types.Kind) (types.Value, bool) {
	fits := k == types.Int8 || k == types.Int4 && n == int64(int32(n)) || n == int64(int16(n))
	return types.NewInt(k, n), fits
}

// exact returns unscaled / 10^scale in type t, unless that would round or overflow.
func exact(unscaled *big.Int, scale int, t types.Type) (types.Value, bool) {
	if t.Kind == types.Numeric && t.Precision == 0 {
		t = types.NumericOf(types.MaxPrecision, scale)
	}
	if t.Scale < 0 {
		return types.Null, false
	}
	n := new(big.Int).Mul(unscaled, types.Pow10(t.Scale))
	if _, rest := n.QuoRem(n, types.Pow10(scale), new(big.Int)); rest.Sign() != 0 {
		return types.Null, false
	}
	if t.Kind.IsInteger() {
		v, fits := integer(n.Int64(), t.Kind)
		return v, fits && n.IsInt64()
	}
	narrow, fits := types.Int128FromBig(n)
	return types.NewNumeric(narrow, t.Scale), fits && n.CmpAbs(types.Pow10(t.Precision)) < 0
}

func isInfinite(v types.Value) bool {
	limit := int64(types.TimestampInfinity)
	if v.Kind() == types.Date {
		limit = types.DateInfinity
	}
	return v.Int() >= limit || v.Int() <= -limit
}

// cast knows the casts that keep their argument's value, and those from short decimals to floats.
func cast(v types.Value, t types.Type) (types.Value, bool) {
	switch {
	case v.IsNull():
		return v, true
	case v.Kind() == types.Array && t.Kind == types.Array:
		items := make([]types.Value, len(v.Items()))
		for i, item := range v.Items() {
			var ok bool
			if items[i], ok = cast(item, t.Elem()); !ok {
				return types.Null, false
			}
		}
		return types.NewNested(types.Array, items), true
	case v.Kind().IsExact() && t.Kind.IsFloat():
		return nearestFloat(v, t.Kind)
	case !Alike(v.Kind(), t.Kind), t.Length > 0 && len(v.Str()) > t.Length:
		return types.Null, false
	case t.Kind == types.Quotient && v.Kind() != types.Quotient:
		return types.Null, false // Postgres rounds a float to 15 digits on its way to numeric.
	}
	return Convert(v, t)
}

// nearestFloat converts a decimal whose digits and power of ten are both exact
// as floats. One division then rounds correctly, here and in the engine.
func nearestFloat(v types.Value, k types.Kind) (types.Value, bool) {
	unscaled, scale := v.Numeric()
	n, fits := unscaled.Int64()
	limit, maxScale := int64(1)<<53, 22
	if k == types.Float4 {
		limit, maxScale = 1<<24, 10
	}
	if !fits || n >= limit || n <= -limit || scale > maxScale {
		return types.Null, false
	}
	f := float64(n) / math.Pow10(scale)
	if k == types.Float4 {
		f = float64(float32(f))
	}
	return types.NewFloat(k, f), true
}
