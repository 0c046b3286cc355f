package builtin

import (
	"slices"
	"strings"
)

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

		"date_trunc":   each(timestamps+" interval", "text, X -> X"),
		"date_part":    each(timestamps+" date time interval", "text, X -> float8"),
		"extract":      each(timestamps+" date time interval", "text, X -> scaled"),
		"make_date":    {"int4, int4, int4 -> date"},
		"to_timestamp": {"float8 -> timestamptz"},
		"isfinite":     each(timestamps+" date", "X -> bool"),
	})
	define(SetReturning, table{"generate_series": each(timestamps, "X, X, interval -> X[]")})
}

// timeUnits gives each field of a date or time its other spellings.
var timeUnits = map[string]string{
	"microsecond": "microseconds us usec usecs usecond useconds",
	"millisecond": "milliseconds ms msec msecs msecond mseconds",
	"second":      "seconds s sec secs",
	"minute":      "minutes m min mins",
	"hour":        "hours h hr hrs",
	"day":         "days d",
	"week":        "weeks w",
	"month":       "months mon mons",
	"quarter":     "qtr",
	"year":        "years y yr yrs",
	"decade":      "decades dec decs",
	"century":     "centuries c cent",
	"millennium":  "millennia mil mils",
}

// TimeUnit returns the usual name for a field given to EXTRACT or date_trunc.
func TimeUnit(written string) string {
	written = strings.ToLower(written)
	for unit, others := range timeUnits {
		if slices.Contains(strings.Fields(others), written) {
			return unit
		}
	}
	return written
}
