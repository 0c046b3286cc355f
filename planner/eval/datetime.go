package eval

import (
	"math"
	"time"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
	"github.com/dowser/dowser/types/picture"
)

var datePattern = remembered(func(pattern string) (picture.DateTime, error) { return picture.ForDateTime(pattern), nil })

func init() {
	for _, k := range []types.Kind{types.Date, types.Time, types.Timestamp, types.TimestampTZ} {
		define("cast", types.Of(k), func(z *calendar.Zone, a []types.Value) (types.Value, error) { return calendar.Convert(a[0], k, z) })
	}
	for _, k := range []types.Kind{types.Time, types.Timestamp, types.TimestampTZ, types.Interval} {
		define("round_time", types.Of(k), roundTime)
	}
	for _, t := range []types.Type{types.Of(types.Timestamp), types.Of(types.TimestampTZ)} {
		define("+", t, add)
		define("-", t, subtract)
		define("date_trunc", t, truncate)
		define("timezone", t, atZone)
		define("date_bin", t, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
			return calendar.Bin(a[0].Interval(), a[1], a[2])
		})
	}
	instant, float := types.Of(types.TimestampTZ), types.Of(types.Float8)
	define("date_add", instant, inNamedZone(2, add))
	define("date_subtract", instant, inNamedZone(2, subtract))
	define("date_trunc", types.Of(types.Interval), truncate)
	define("date_part", float, datePart)
	define("extract", float, extract)
	define("overlaps", types.Of(types.Bool), overlaps).SeesNull = true
	define("to_char", types.Of(types.Text), toChar)
	define("to_timestamp", instant, toTimestamp)
	define("to_date", types.Of(types.Date), func(z *calendar.Zone, a []types.Value) (types.Value, error) {
		return parseMoment(a, types.Date, z)
	})
	define("-", types.Of(types.Int4), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		if calendar.Infinity(a[0]) != 0 || calendar.Infinity(a[1]) != 0 {
			return types.Null, types.Errorf(types.DatetimeFieldOverflow, "cannot subtract infinite dates")
		}
		return types.NewInt(types.Int4, a[0].Int()-a[1].Int()), nil
	})
}

// calendarZone finds the zone whose days are counted in. There MSK is Moscow, with its summer times.
var calendarZone = zoneFinder(types.ZoneBehind, types.FindZone)

// inNamedZone lets a function take a time zone, in place of the session's, after so many arguments.
func inNamedZone(count int, call body) body { return inZoneFoundBy(calendarZone, count, call) }

func inZoneFoundBy(find func(string) (*calendar.Zone, error), count int, call body) body {
	return func(z *calendar.Zone, a []types.Value) (_ types.Value, err error) {
		if len(a) > count {
			if z, err = find(a[count].Str()); err != nil {
				return types.Null, err
			}
		}
		return call(z, a[:count])
	}
}

// add adds an interval or a time to a date or timestamp, in either order.
func add(z *calendar.Zone, a []types.Value) (_ types.Value, err error) {
	moment, length := a[0], a[1]
	if moment.Kind() == types.Interval || moment.Kind() == types.Time {
		moment, length = length, moment
	}
	if moment.Kind() == types.Date {
		if moment, err = calendar.Convert(moment, types.Timestamp, z); err != nil {
			return moment, err
		}
	}
	return calendar.Add(moment, spanOf(length), z)
}

func spanOf(v types.Value) types.Span {
	if v.Kind() == types.Time {
		return types.Span{Micros: v.Int()}
	}
	return v.Interval()
}

func subtract(z *calendar.Zone, a []types.Value) (types.Value, error) {
	back, err := calendar.Negate(a[1].Interval())
	if err != nil {
		return back, err
	}
	return add(z, []types.Value{a[0], back})
}

var truncate = inNamedZone(2, func(z *calendar.Zone, a []types.Value) (types.Value, error) {
	return calendar.Truncate(a[0].Str(), a[1], z)
})

// atZone is AT TIME ZONE, which turns each kind of timestamp into the other.
func atZone(z *calendar.Zone, a []types.Value) (_ types.Value, err error) {
	named, v, to, sign := a[0], a[len(a)-1], types.Timestamp, int64(1)
	if v.Kind() == types.Timestamp {
		to, sign = types.TimestampTZ, -1
	}
	switch {
	case len(a) == 1:
	case named.Kind() != types.Interval:
		z, err = ArgumentZone(named.Str())
	case named.Interval().Months != 0 || named.Interval().Days != 0:
		err = types.Errorf(types.InvalidParameterValue, "interval time zone must not include months or days")
	default:
		z = calendar.UTC
		v, err = calendar.Add(v, types.Span{Micros: sign * (named.Interval().Micros / calendar.Second * calendar.Second)}, z)
	}
	if err != nil {
		return types.Null, err
	}
	return calendar.Convert(v, to, z)
}

func datePart(z *calendar.Zone, a []types.Value) (_ types.Value, err error) {
	v := a[1]
	if v.Kind() == types.Date {
		if v, err = calendar.Convert(v, types.Timestamp, z); err != nil {
			return v, err
		}
	}
	return calendar.Part(a[0].Str(), v, z)
}

func extract(z *calendar.Zone, a []types.Value) (types.Value, error) {
	part, err := calendar.Part(a[0].Str(), a[1], z)
	if math.IsInf(part.Float(), 0) {
		return types.Null, types.Errorf(types.FeatureNotSupported, "infinite numeric values are not supported").WithHint("Use date_part.")
	}
	return part, err
}

// roundTime rounds to a multiple of a[1] microseconds. Halves go away from zero, which for timestamps is the year 2000.
func roundTime(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	v, step := a[0], a[1].Int()
	round := func(n int64) int64 { return n - n%step + n%step*2/step*step }
	switch k, span := v.Kind(), v.Interval(); {
	case calendar.Infinity(v) != 0:
		return v, nil
	case k == types.Interval:
		span.Micros = round(span.Micros)
		return types.NewInterval(span), nil
	case k == types.Time:
		return types.NewInt(k, round(v.Int())), nil
	}
	zero := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	return types.NewInt(v.Kind(), round(v.Int()-zero)+zero), nil
}

// period returns two ends in order, or the only one that is known as the start. The second may be given as a length.
func period(z *calendar.Zone, start, end types.Value) (_, _ types.Value, err error) {
	switch {
	case end.Kind() != types.Interval:
	case start.IsNull():
		end = types.Null
	case start.Kind() == types.Time:
		_, clock := types.SplitDays(start.Int() + end.Interval().Micros%calendar.Day)
		end = types.NewInt(types.Time, clock)
	default:
		end, err = calendar.Add(start, end.Interval(), z)
	}
	if start.IsNull() || !end.IsNull() && end.Int() < start.Int() {
		return end, start, err
	}
	return start, end, err
}

func overlaps(z *calendar.Zone, a []types.Value) (types.Value, error) {
	start, end, err := period(z, a[0], a[1])
	if err != nil {
		return types.Null, err
	}
	laterStart, laterEnd, err := period(z, a[2], a[3])
	if err != nil || start.IsNull() || laterStart.IsNull() {
		return types.Null, err
	}
	if laterStart.Int() < start.Int() {
		start, end, laterStart, laterEnd = laterStart, laterEnd, start, end
	}
	switch together := start.Int() == laterStart.Int(); {
	case !together && !end.IsNull() && laterStart.Int() < end.Int():
		return types.NewBool(true), nil
	case end.IsNull(), laterEnd.IsNull():
		return types.Null, nil
	default:
		return types.NewBool(together), nil
	}
}

func toChar(z *calendar.Zone, a []types.Value) (types.Value, error) {
	if a[0].Kind().IsNumber() {
		return formatNumber(z, a)
	}
	pattern, err := datePattern(a[1].Str())
	if err != nil {
		return types.Null, err
	}
	return pattern.Format(a[0], z)
}

func parseMoment(a []types.Value, k types.Kind, z *calendar.Zone) (types.Value, error) {
	pattern, err := datePattern(a[1].Str())
	if err != nil {
		return types.Null, err
	}
	return pattern.Parse(a[0].Str(), k, z)
}

func toTimestamp(z *calendar.Zone, a []types.Value) (types.Value, error) {
	if len(a) == 2 {
		return parseMoment(a, types.TimestampTZ, z)
	}
	switch seconds := a[0].Float(); {
	case math.IsInf(seconds, 0):
		return types.NewInt(types.TimestampTZ, int64(math.Copysign(1, seconds))*types.TimestampInfinity), nil
	case math.Abs(seconds) < math.MaxInt64/calendar.Second:
		// Postgres rounds the time since the year 2000.
		const zero = 946_684_800
		micros := math.RoundToEven((seconds - zero) * calendar.Second)
		return calendar.Add(types.NewInt(types.TimestampTZ, zero*calendar.Second), types.Span{Micros: int64(micros)}, z)
	}
	return types.Null, types.Errorf(types.DatetimeFieldOverflow, `timestamp out of range: "%g"`, a[0].Float())
}
