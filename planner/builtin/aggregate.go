package builtin

// Spreads are the variances and deviations.
var Spreads = []string{"stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"}

func init() {
	define(Aggregate, table{
		"count": {"-> int8", "any -> int8"},
		"sum": append(each(floats+" interval", "X -> X"),
			"int2 -> int8", "int4 -> int8", "int8 -> scaled", "numeric -> scaled"),
		"avg": {"interval -> interval"},
		"avg stddev stddev_samp stddev_pop variance var_samp var_pop": append(each(integers+" numeric", "X -> numeric"),
			each(floats, "X -> float8")...),
		"min max any_value":      {"T -> T"},
		"bool_and bool_or every": {"bool -> bool"},
		"bit_and bit_or bit_xor": each(integers, "X -> X"),
		"string_agg":             {"text, text -> text"},
		"array_agg":              {"T -> T[]"},
		"regr_count":             {"float8, float8 -> int8"},
		"corr covar_pop covar_samp regr_slope regr_intercept regr_r2 regr_avgx regr_avgy regr_sxx regr_syy regr_sxy": {
			"float8, float8 -> float8",
		},
	})
	define(OrderedSet, table{
		"percentile_cont": {"float8, float8 -> float8", "float8[], float8 -> float8[]", "float8, interval -> interval"},
		"percentile_disc": {"float8, T -> T", "float8[], T -> T[]"},
		"mode":            {"T -> T"},
	})
	define(Window, table{
		"row_number rank dense_rank": {"-> int8"},
		"percent_rank cume_dist":     {"-> float8"},
		"ntile":                      {"int4 -> int4"},
		"lag lead":                   {"T -> T", "T, int4 -> T", "T, int4, T -> T"},
		"first_value last_value":     {"T -> T"},
		"nth_value":                  {"T, int4 -> T"},
	})
}
