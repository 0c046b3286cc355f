package emit

import (
	"strconv"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// narrowDigits is the widest decimal that the engine computes in 64 bits. It
// does not widen a result beyond that by itself: it fails.
const narrowDigits = 18

func init() {
	define(map[string]string{
		"+/2 -/2 * % & |": "$1 $name $2",
		"+/1":             "$1",
		"-/1 ~/1":         "$name $1",
		"mod":             "$1 % $2",
		"#":               "xor($1, $2)",
		"@":               "abs($1)",
		"/":               "$1 / $2",

		"/(numeric,numeric)": "CAST($1 AS DOUBLE) / CAST($2 AS DOUBLE)",
		"^ power pow":        "pow($1, $2)",
		"|/":                 "sqrt($1)",
		"||/":                "cbrt($1)",
		"log/1":              "log10($1)",
		"log/2":              "ln($2) / ln($1)",
		"round(float8)":      "round_even($1, 0)",
		"sign(numeric)":      "CAST(sign($1) AS $type)",
		"generate_series":    same,
		"random gen_random_uuid pi abs gcd lcm ceil ceiling floor round trunc sign sqrt cbrt exp ln log10": same,
		"degrees radians sin cos tan cot asin acos atan atan2 sinh cosh tanh asinh acosh atanh":            same,
	})
	for _, name := range []string{"+", "-", "*", "/"} {
		special[name] = (*printer).arithmetic
	}
	for _, name := range []string{"round", "trunc", "ceil", "ceiling", "floor"} {
		special[name] = (*printer).rounding
	}
}

func (p *printer) arithmetic(e *plan.Call) string {
	switch {
	case len(e.Args) == 1:
	case e.Name == "/" && e.T.Kind.IsInteger():
		return p.fill("$1 // $2", invoking(e))
	case e.T.Kind == types.Numeric && e.T.Precision > narrowDigits:
		wide := builtin.Digits(types.MaxPrecision, e.Args[0].Type().Scale)
		return p.fill("CAST($1 AS "+Type(wide)+") $name $2", invoking(e))
	}
	return ""
}

// rounding rounds a numeric as a decimal, half away from zero, to the scale that the binder gave it.
func (p *printer) rounding(e *plan.Call) string {
	from := e.Args[0].Type()
	if from.Kind == types.Float8 {
		return ""
	}
	value, places := "$1", ""
	if from.Kind == types.Quotient {
		// More places than the result has, so that only the function rounds.
		scale := e.T.Scale + quotientPlaces
		value = "CAST(" + significant("$1", from.Kind) + " AS DECIMAL(38," + strconv.Itoa(min(scale, maxQuotientScale)) + "))"
	}
	if len(e.Args) == 2 {
		// The engine rounds a decimal only to a constant number of places.
		if v, _ := p.constant(e.Args[1]); v.IsNull() {
			value = "CAST($1 AS DOUBLE)"
		}
		places = ", $2"
	}
	return p.fill("CAST($name("+value+places+") AS $type)", invoking(e))
}

// A quotient is rounded from a decimal with quotientPlaces more places, up to maxQuotientScale.
const (
	quotientPlaces   = 14
	maxQuotientScale = 24
)
