package eval

import (
	"math/big"
	"strconv"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
	"github.com/dowser/dowser/types/picture"
)

// HeldScale is the scale in which exact arithmetic is done on numbers whose own is not known, or is too large.
const HeldScale = 20

// maxRoundedPlaces bounds the second argument of round and trunc. No value has a digit further from the point.
const maxRoundedPlaces = 400

func init() {
	decimal := types.Of(types.Numeric)
	define("held_exactly", decimal, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		return held(strconv.FormatFloat(a[0].Float(), 'f', -1, 64))
	})
	define("exact_product", decimal, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		x, xScale := a[0].Numeric()
		y, yScale := a[1].Numeric()
		product := x.Big()
		return held(decimalText(new(big.Rat).SetFrac(product.Mul(product, y.Big()), types.Pow10(xScale+yScale))).Str())
	})
	for name, nudge := range map[string]int64{"round": 1, "trunc": 0} {
		define(name, decimal, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
			return decimalText(rounded(a[0], a[1], nudge)), nil
		})
		define(name, types.Of(types.Quotient), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
			if !isFinite(a[0]) {
				return a[0], nil
			}
			f, _ := rounded(a[0], a[1], nudge).Float64()
			return types.NewFloat(types.Quotient, f), nil
		})
	}
}

// held returns a number's text, if HeldScale has room for all its digits.
func held(text string) (types.Value, error) {
	scale := int(writtenScale(text).Int())
	whole := len(text) - scale - min(scale, 1)
	if text[0] == '-' {
		whole--
	}
	if scale > HeldScale || whole > types.MaxPrecision-HeldScale {
		return types.Null, types.Errorf(types.FeatureNotSupported, "%s has too many digits for exact arithmetic on numerics without a precision", text).
			WithHint("Cast the operands to numeric(precision, scale), or to double precision.")
	}
	return types.NewText(text), nil
}

// rounded cuts v to some places, after moving it away from zero by so many halves of the last.
func rounded(v, places types.Value, halves int64) *big.Rat {
	n := int(min(max(places.Int(), -maxRoundedPlaces), maxRoundedPlaces))
	unit := new(big.Rat).SetFrac(types.Pow10(max(-n, 0)), types.Pow10(max(n, 0)))
	r := picture.Rational(v)
	r.Add(r.Quo(r, unit), big.NewRat(halves*int64(r.Sign()), 2))
	return r.Mul(r.SetInt(wholePart(r)), unit)
}
