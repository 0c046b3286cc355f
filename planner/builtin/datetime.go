package builtin

import "slices"

const timestamps = "timestamp timestamptz"

func init() {
	define(Scalar, table{
		"+ -": append(each(timestamps+" time interval", "X, interval -> X"),
			"date, int4 -> date", "date, interval -> timestamp"),
		"+": append(each(timestamps+" time", "interval, X -> X"),
			"int4, date -> date", "interval, date -> timestamp", "date, time -> timestamp", "time, date -> timestamp"),
		"-":   append(each(timestamps+" time", "X, X -> interval"), "date, date -> int4", "interval -> interval"),
		"* /": {"interval, float8 -> interval"},
		"*":   {"float8, interval -> interval"},

		"date_trunc": append(each(timestamps+" interval", "text, X -> X"), "text, timestamptz, text -> timestamptz"),
		"date_part":  each(timestamps+" date time interval", "text, X -> float8"),
		"extract":    each(timestamps+" date time interval", "text, X -> scaled"),
		"date_bin":   each(timestamps, "interval, X, X -> X"),
		"age":        each(timestamps, "X, X -> interval"),
		"isfinite":   each(timestamps+" date interval", "X -> bool"),
		"timezone": slices.Concat(each("text interval", "X, timestamp -> timestamptz"), each("text interval", "X, timestamptz -> timestamp"),
			[]string{"timestamp -> timestamptz", "timestamptz -> timestamp"}),
		"overlaps": slices.Concat(each(timestamps+" time", "X, X, X, X -> bool"), each(timestamps+" time", "X, interval, X, interval -> bool"),
			each(timestamps+" time", "X, X, X, interval -> bool"), each(timestamps+" time", "X, interval, X, X -> bool")),
		"date_add date_subtract":                      {"timestamptz, interval -> timestamptz", "timestamptz, interval, text -> timestamptz"},
		"justify_days justify_hours justify_interval": {"interval -> interval"},

		"make_date":      {"int4, int4, int4 -> date"},
		"make_time":      {"int4, int4, float8 -> time"},
		"make_timestamp": {"int4, int4, int4, int4, int4, float8 -> timestamp"},
		"make_interval":  {"int4, int4, int4, int4, int4, int4, float8 -> interval"},
		"make_timestamptz": {
			"int4, int4, int4, int4, int4, float8 -> timestamptz", "int4, int4, int4, int4, int4, float8, text -> timestamptz",
		},

		"to_char":      each(timestamps+" interval int4 int8 numeric "+floats, "X, text -> text"),
		"to_date":      {"text, text -> date"},
		"to_timestamp": {"float8 -> timestamptz", "text, text -> timestamptz"},
	})
	define(Volatile, table{"clock_timestamp": {"-> timestamptz"}})
	define(SetReturning, table{
		"generate_series": append(each(timestamps, "X, X, interval -> X[]"), "timestamptz, timestamptz, interval, text -> timestamptz[]"),
	})
}
