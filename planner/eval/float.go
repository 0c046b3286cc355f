package eval

import (
	"math"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

const degree = math.Pi / 180

func init() {
	for name, f := range map[string]func(float64) float64{
		"sind": sind, "cosd": cosd,
		"tand": func(x float64) float64 { return sind(x)/cosd(x) + 0 }, "cotd": func(x float64) float64 { return cosd(x)/sind(x) + 0 },
		"asind": inDegrees(math.Asin), "acosd": inDegrees(math.Acos), "atand": inDegrees(math.Atan),
		"cot": func(x float64) float64 { return 1 / math.Tan(x) }, "acosh": math.Acosh, "atanh": math.Atanh, "erf": math.Erf, "erfc": math.Erfc,
	} {
		define(name, types.Of(types.Float8), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
			result := f(a[0].Float())
			if math.IsNaN(result) && !math.IsNaN(a[0].Float()) {
				return types.Null, types.Errorf(types.NumericValueOutOfRange, "input is out of range")
			}
			return types.NewFloat(types.Float8, result), nil
		})
	}
	define("atan2d", types.Of(types.Float8), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		return types.NewFloat(types.Float8, wholeDegrees(math.Atan2(a[0].Float(), a[1].Float()))), nil
	})
}

// sind is exact where the sine is 0, a half or 1.
func sind(x float64) float64 {
	if x = math.Remainder(x, 360); math.Abs(x) > 90 {
		x = math.Copysign(180, x) - x
	}
	if math.Abs(x) == 30 {
		return math.Copysign(0.5, x)
	}
	return math.Sin(x*degree) + 0
}

func cosd(x float64) float64 { return sind(90 - math.Abs(math.Remainder(x, 360))) }

func inDegrees(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return wholeDegrees(f(x)) }
}

// wholeDegrees converts an angle, and makes it a whole number if only rounding kept it from being one.
func wholeDegrees(radians float64) float64 {
	degrees := radians / degree
	if whole := math.Round(degrees); math.Abs(degrees-whole) < 1e-15*math.Abs(whole) {
		return whole
	}
	return degrees
}
