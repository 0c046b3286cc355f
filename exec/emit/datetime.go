package emit

import (
	"slices"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// intervalMicros is the part of the interval $1 that is neither days nor months.
const intervalMicros = "(date_part('hour', $1) * 60 + date_part('minute', $1)) * 60000000 + date_part('microsecond', $1)"

func init() {
	define(map[string]string{
		"make_date to_timestamp isfinite": same,

		"-(time,time)": "to_microseconds(epoch_us($1) - epoch_us($2))",
		"round_time":   "$1 + to_microseconds($2 // 2 - ((epoch_us($1) + $2 // 2) % $2 + $2) % $2)",
	})
	special["date_trunc"] = (*printer).dateTrunc
	special["date_part"] = (*printer).datePart
	special["extract"] = (*printer).datePart
}

var (
	clockUnits    = []string{"microsecond", "millisecond", "second", "minute", "hour"}
	calendarUnits = []string{"day", "week", "month", "quarter", "year", "decade", "century", "millennium"}
	dayUnits      = []string{"dow", "isodow", "doy", "isoyear"}
)

// timeUnit returns the field that a call names, if its second argument has it and it is among the given ones.
func (p *printer) timeUnit(e *plan.Call, others ...string) (string, bool) {
	v, ok := p.constant(e.Args[0])
	if !ok {
		p.unsupported("%s with a field that is not a constant", e.Name)
		return "", false
	}
	unit, from := builtin.TimeUnit(v.Str()), e.Args[1].Type()
	switch {
	case !slices.Contains(slices.Concat(clockUnits, calendarUnits, others), unit):
		p.fail(types.Errorf(types.InvalidParameterValue, "unit %q not recognized for type %s", v.Str(), from))
	case from.Kind == types.Date && e.Name == "extract" && slices.Contains(clockUnits, unit),
		from.Kind == types.Time && !slices.Contains(clockUnits, unit) && unit != "epoch",
		from.Kind == types.Interval && (slices.Contains(dayUnits, unit) || unit == "week"):
		p.fail(types.Errorf(types.FeatureNotSupported, "unit %q not supported for type %s", v.Str(), from))
	}
	return unit, p.err == nil
}

func (p *printer) dateTrunc(e *plan.Call) string {
	unit, ok := p.timeUnit(e)
	if !ok {
		return "NULL"
	}
	if (unit == "century" || unit == "millennium") && e.T.Kind != types.Interval {
		// Postgres's centuries start in the year 1, the engine's in the year 0.
		return p.fill("date_trunc("+String(unit)+", $2 - INTERVAL 1 YEAR) + INTERVAL 1 YEAR", invoking(e))
	}
	return p.fill("date_trunc("+String(unit)+", $2)", invoking(e))
}

func (p *printer) datePart(e *plan.Call) string {
	unit, ok := p.timeUnit(e, append([]string{"epoch"}, dayUnits...)...)
	if !ok {
		return "NULL"
	}
	const micros = "CAST(date_part('microsecond', $2) AS DECIMAL(8,0))"
	value := "date_part(" + String(unit) + ", $2)"
	switch from := e.Args[1].Type().Kind; {
	case unit == "second":
		value = micros + " * 0.000001"
	case unit == "millisecond":
		value = micros + " * 0.001"
	case unit == "epoch" && from != types.Interval:
		value = "CAST(epoch_us($2) AS DECIMAL(19,0)) * 0.000001"
	}
	return p.fill("CAST("+value+" AS $type)", invoking(e))
}
