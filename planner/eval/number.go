package eval

import (
	"math"
	"math/big"
	"strconv"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
	"github.com/dowser/dowser/types/picture"
)

var numberPattern = remembered(picture.ForNumber)

// maxFactorial is the last number whose factorial fits in a numeric.
const maxFactorial = 33

func init() {
	decimal, whole := types.Of(types.Numeric), types.Of(types.Int4)
	for _, k := range []types.Kind{types.Int2, types.Int4, types.Int8} {
		define("<<", types.Of(k), shift(k, func(n, by int64) int64 { return n << by }))
		define(">>", types.Of(k), shift(k, func(n, by int64) int64 { return n >> by }))
	}
	define("div", decimal, wholeQuotient)
	define("factorial", decimal, factorial)
	define("to_number", decimal, parseNumber)
	define("width_bucket", whole, widthBucket)
	define("scale", whole, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		if !a[0].Kind().IsExact() {
			return types.Null, types.Errorf(types.FeatureNotSupported, "the scale of a quotient is not known")
		}
		_, scale := a[0].Numeric()
		return types.NewInt(types.Int4, int64(scale)), nil
	})
	define("min_scale", whole, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		scale, _ := picture.Rational(a[0]).FloatPrec()
		return types.NewInt(types.Int4, int64(scale)), nil
	})
}

func divisionByZero() error { return types.Errorf(types.DivisionByZero, "division by zero") }

func decimalText(r *big.Rat) types.Value {
	scale, _ := r.FloatPrec()
	return types.NewText(r.FloatString(scale))
}

// shift shifts as the processor does: the count wraps round, and bits fall off the end.
func shift(k types.Kind, by func(n, count int64) int64) body {
	return func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		switch n, count := a[0].Int(), a[1].Int(); k {
		case types.Int2:
			return types.NewInt(k, int64(int16(by(n, count&31)))), nil
		case types.Int4:
			return types.NewInt(k, int64(int32(by(n, count&31)))), nil
		default:
			return types.NewInt(k, by(n, count&63)), nil
		}
	}
}

func wholePart(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

func wholeQuotient(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	x, y := picture.Rational(a[0]), picture.Rational(a[1])
	if y.Sign() == 0 {
		return types.Null, divisionByZero()
	}
	return types.NewText(wholePart(x.Quo(x, y)).String()), nil
}

func factorial(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	switch n := a[0].Int(); {
	case n < 0:
		return types.Null, types.Errorf(types.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > maxFactorial:
		return types.Null, types.Errorf(types.NumericValueOutOfRange, "value overflows numeric format")
	default:
		return types.NewText(new(big.Int).MulRange(1, n).String()), nil
	}
}

func formatNumber(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	pattern, err := numberPattern(a[1].Str())
	if err != nil {
		return types.Null, err
	}
	// A third argument marks a quotient, which the engine cannot tell from a float. It is true if all its digits count.
	v := a[0]
	if len(a) > 2 {
		v = types.NewFloat(types.Quotient, v.Float())
	}
	if len(a) > 2 && a[2].Bool() {
		if exact, err := types.Parse(strconv.FormatFloat(v.Float(), 'g', -1, 64), types.Of(types.Numeric), nil); err == nil {
			v = exact
		}
	}
	text, err := pattern.Format(v)
	return types.NewText(text), err
}

func parseNumber(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	pattern, err := numberPattern(a[1].Str())
	if err != nil || a[1].Str() == "" {
		return types.Null, err
	}
	text, err := pattern.Parse(a[0].Str())
	return types.NewText(text), err
}

// approximate returns any number as a float.
func approximate(v types.Value) float64 {
	if v.Kind().IsFloat() {
		return v.Float()
	}
	n, scale := v.Numeric()
	if small, ok := n.Int64(); ok {
		return float64(small) / math.Pow10(scale)
	}
	return (math.Ldexp(float64(n.Hi), 64) + float64(n.Lo)) / math.Pow10(scale)
}

func widthBucket(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	if len(a) == 2 {
		return thresholdBucket(a[0], a[1].Items())
	}
	x, low, high, count := approximate(a[0]), approximate(a[1]), approximate(a[2]), float64(a[3].Int())
	var problem string
	switch {
	case count <= 0:
		problem = "count must be greater than zero"
	case math.IsNaN(x), math.IsNaN(low), math.IsNaN(high):
		problem = "operand, lower bound, and upper bound cannot be NaN"
	case math.IsInf(low, 0), math.IsInf(high, 0):
		problem = "lower and upper bounds must be finite"
	case low == high:
		problem = "lower bound cannot equal upper bound"
	}
	if problem != "" {
		return types.Null, types.Errorf(types.InvalidArgumentForWidthBucket, "%s", problem)
	}
	position := count * ((x - low) / (high - low))
	// Decimals are worked out exactly wherever rounding could have moved them over an edge.
	doubt := 1e-12 * count * (math.Abs(x) + math.Abs(low) + math.Abs(high)) / math.Abs(high-low)
	if math.Abs(position-math.Round(position)) <= doubt && (a[0].Kind().IsExact() || a[1].Kind().IsExact()) {
		x, low, high := picture.Rational(a[0]), picture.Rational(a[1]), picture.Rational(a[2])
		x.Mul(x.Quo(x.Sub(x, low), high.Sub(high, low)), picture.Rational(a[3]))
		position, _ = new(big.Int).Div(x.Num(), x.Denom()).Float64()
	}
	return types.NewInt(types.Int4, int64(min(max(math.Floor(position), -1), count))+1), nil
}

func thresholdBucket(v types.Value, thresholds []types.Value) (types.Value, error) {
	bucket := 0
	for i, threshold := range thresholds {
		if threshold.IsNull() {
			return types.Null, types.Errorf(types.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		if types.Compare(v, threshold) >= 0 {
			bucket = i + 1
		}
	}
	return types.NewInt(types.Int4, int64(bucket)), nil
}
