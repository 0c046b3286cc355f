package builtin

import "slices"

const (
	integers = "int2 int4 int8"
	floats   = "float4 float8"
)

// Postgres has operators for each mix of integer sizes and of float sizes.
var (
	mixedIntegers = slices.Concat(each(integers, "int2, X -> X"), each(integers, "int8, X -> int8"),
		[]string{"int4, int2 -> int4", "int4, int4 -> int4", "int4, int8 -> int8"})
	mixedFloats = slices.Concat(each(floats, "float4, X -> X"), each(floats, "float8, X -> float8"))
)

func init() {
	define(Scalar, table{
		"+ - * / %": mixedIntegers,
		"+ - * /":   mixedFloats,
		"+ - * %":   {"numeric, numeric -> scaled"},
		"/":         {"numeric, numeric -> numeric"},
		"+ - @ abs": append(each(integers+" "+floats, "X -> X"), "numeric -> scaled"),
		"& | #":     each(integers, "X, X -> X"),
		"~":         each(integers, "X -> X"),
		"mod":       append(each(integers, "X, X -> X"), "numeric, numeric -> scaled"),
		"<< >>":     each(integers, "X, int4 -> X"),
		"div":       {"numeric, numeric -> scaled"},
		"factorial": {"int8 -> scaled"},
		"to_number": {"text, text -> scaled"},
		"gcd lcm":   each("int4 int8", "X, X -> X"),

		"ceil ceiling floor round trunc sign": {"float8 -> float8", "numeric -> scaled"},
		"round trunc":                         {"numeric, int4 -> scaled"},

		"^ power pow":           {"float8, float8 -> float8", "numeric, numeric -> numeric"},
		"sqrt exp ln log log10": {"float8 -> float8", "numeric -> numeric"},
		"log":                   {"numeric, numeric -> numeric"},
		"scale min_scale":       {"numeric -> int4"},
		"width_bucket":          append(each("float8 numeric", "X, X, X, int4 -> int4"), "T, T[] -> int4"),
		"atan2 atan2d":          {"float8, float8 -> float8"},
		"pi":                    {"-> float8"},
		"|/ ||/ cbrt degrees radians sin cos tan cot asin acos atan sinh cosh tanh asinh acosh atanh": {"float8 -> float8"},
		"sind cosd tand cotd asind acosd atand erf erfc":                                              {"float8 -> float8"},
	})
	define(Volatile, table{"random": {"-> float8"}, "gen_random_uuid": {"-> uuid"}})
	define(SetReturning, table{
		"generate_series": slices.Concat(each("int4 int8", "X, X -> X[]"), each("int4 int8", "X, X, X -> X[]"),
			[]string{"numeric, numeric -> scaled", "numeric, numeric, numeric -> scaled"}),
	})
}
