package calendar

import (
	"math"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// spellings gives each name of a field its usual one.
var spellings = func() map[string]string {
	usual := map[string]string{}
	for _, names := range []string{
		"microsecond microseconds us usec usecs usecond useconds", "millisecond milliseconds ms msec msecs msecond mseconds",
		"second seconds s sec secs", "minute minutes m min mins", "hour hours h hr hrs", "day days d", "week weeks w",
		"month months mon mons", "quarter qtr", "year years y yr yrs", "decade decades dec decs", "century centuries c cent",
		"millennium millennia mil mils", "dow", "isodow", "doy", "isoyear", "epoch", "julian j jd",
		"timezone", "timezone_hour timezone_h", "timezone_minute timezone_m",
	} {
		all := strings.Fields(names)
		for _, name := range all {
			usual[name] = all[0]
		}
	}
	return usual
}()

// Unit returns the usual name for a field given to EXTRACT or date_trunc, and nothing if there is no such field.
func Unit(written string) string { return spellings[strings.ToLower(written)] }

// ClockLength returns the microseconds in a unit that is shorter than a day, and 0 for any other.
func ClockLength(unit string) int64 {
	switch unit {
	case "microsecond":
		return 1
	case "millisecond":
		return Second / 1000
	case "second":
		return Second
	case "minute":
		return Minute
	case "hour":
		return Hour
	}
	return 0
}

var unitMonths = map[string]int64{"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200, "millennium": 12000}

// Grows reports whether a field keeps growing with time, and so is infinite where time is.
func Grows(unit string) bool {
	return slices.Contains([]string{"year", "isoyear", "decade", "century", "millennium", "epoch", "julian"}, unit)
}

func unitError(written string, k types.Kind, recognized bool) error {
	if recognized {
		return types.Errorf(types.FeatureNotSupported, "unit %q not supported for type %s", strings.ToLower(written), k)
	}
	return types.Errorf(types.InvalidParameterValue, "unit %q not recognized for type %s", strings.ToLower(written), k)
}

// Truncate is date_trunc.
func Truncate(written string, v types.Value, z *Zone) (types.Value, error) {
	unit := Unit(written)
	length, months := ClockLength(unit), unitMonths[unit]
	switch {
	case length == 0 && months == 0 && unit != "day" && (unit != "week" || v.Kind() == types.Interval):
		return v, unitError(written, v.Kind(), unit == "week" || strings.HasPrefix(unit, "timezone"))
	case v.Kind() == types.Interval:
		return types.NewInterval(truncateSpan(v.Interval(), length, months)), nil
	case Infinity(v) != 0:
		return v, nil
	case length != 0:
		// The offset stays, so the two passes through a repeated hour stay apart.
		local := z.local(v)
		return types.NewInt(v.Kind(), v.Int()-local+floorTo(local, length)), nil
	case unit == "day":
		return z.moment(v.Kind(), floorTo(z.local(v), Day)), nil
	}
	c := z.Civil(v)
	if unit == "week" {
		return z.Timestamp(v.Kind(), Civil{Year: c.Year, Month: c.Month, Day: c.Day + 1 - c.ISOWeekday()})
	}
	// Centuries and millennia start in the year 1; decades in the year 0.
	first := int64(0)
	if months > unitMonths["decade"] {
		first = 12
	}
	month := floorTo(int64(c.Year*12+c.Month-1)-first, months) + first
	return z.Timestamp(v.Kind(), Civil{Month: int(month) + 1, Day: 1})
}

func truncateSpan(s types.Span, length, months int64) types.Span {
	switch {
	case months != 0:
		return types.Span{Months: s.Months - s.Months%int32(months)}
	case length != 0:
		s.Micros -= s.Micros % length
	default:
		s.Micros = 0
	}
	return s
}

// Part is date_part, except that a date has no time.
func Part(written string, v types.Value, z *Zone) (types.Value, error) {
	unit, k := Unit(written), v.Kind()
	var part float64
	ok := true
	switch onClock := ClockLength(unit) != 0; {
	case k == types.Interval:
		part, ok = spanPart(unit, v.Interval())
	case unit == "", k == types.Date && onClock, k == types.Time && !onClock && unit != "epoch",
		k != types.TimestampTZ && strings.HasPrefix(unit, "timezone"):
		ok = false
	case Infinity(v) != 0 && Grows(unit):
		part = math.Inf(int(Infinity(v)))
	case Infinity(v) != 0:
		return types.Null, nil
	case onClock:
		part = clockPart(unit, z.Civil(v).Clock)
	default:
		part = momentPart(unit, v, z)
	}
	if !ok {
		return types.Null, unitError(written, k, unit != "")
	}
	return types.NewFloat(types.Float8, part), nil
}

func clockPart(unit string, micros int64) float64 {
	switch unit {
	case "hour":
		return float64(micros / Hour)
	case "minute":
		return float64(micros / Minute % 60)
	}
	return float64(micros%Minute) / float64(ClockLength(unit))
}

func spanPart(unit string, s types.Span) (float64, bool) {
	months := int64(s.Months)
	switch unit {
	case "day":
		return float64(s.Days), true
	case "month":
		return float64(months % 12), true
	case "week":
		return float64(s.Days / 7), true
	case "quarter":
		return float64(months%12/3) + math.Copysign(1, float64(months)), true
	case "year", "decade", "century", "millennium":
		return float64(months / unitMonths[unit]), true
	case "epoch":
		days := float64(months/12)*365.25 + float64(months%12*daysPerMonth+int64(s.Days))
		return days*secondsPerDay + float64(s.Micros)/Second, true
	}
	return clockPart(unit, s.Micros), ClockLength(unit) != 0
}

// Era numbers the year, century or millennium of an astronomical year. There is no number 0.
func Era(year, years int) int {
	if year > 0 {
		return (year + years - 1) / years
	}
	return -((years - year) / years)
}

func momentPart(unit string, v types.Value, z *Zone) float64 {
	c := z.Civil(v)
	var n int
	switch unit {
	case "epoch":
		if v.Kind() == types.Date {
			return float64(v.Int() * secondsPerDay)
		}
		return float64(v.Int()) / Second
	case "julian":
		return float64(c.Days()+JulianEpoch) + float64(c.Clock)/Day
	case "timezone":
		n = int(z.Offset(v.Int()) / Second)
	case "timezone_hour":
		n = int(z.Offset(v.Int()) / Hour)
	case "timezone_minute":
		n = int(z.Offset(v.Int()) / Minute % 60)
	case "day":
		n = c.Day
	case "dow":
		n = c.ISOWeekday() % 7
	case "isodow":
		n = c.ISOWeekday()
	case "doy":
		n = c.Midnight().YearDay()
	case "week":
		_, n = c.Midnight().ISOWeek()
	case "month":
		n = c.Month
	case "quarter":
		n = (c.Month + 2) / 3
	case "isoyear":
		year, _ := c.Midnight().ISOWeek()
		n = Era(year, 1)
	case "decade":
		n = int(floorTo(int64(c.Year), 10) / 10)
	default:
		n = Era(c.Year, int(unitMonths[unit]/12))
	}
	return float64(n)
}
