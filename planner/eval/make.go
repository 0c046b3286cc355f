package eval

import (
	"math"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

func init() {
	define("make_date", types.Of(types.Date), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		c, err := makeDate(a)
		if err != nil {
			return types.Null, err
		}
		return c.Date()
	})
	define("make_time", types.Of(types.Time), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		clock, err := makeClock(a)
		return types.NewInt(types.Time, clock), err
	})
	define("make_timestamp", types.Of(types.Timestamp), makeTimestamp(types.Timestamp))
	define("make_timestamptz", types.Of(types.TimestampTZ), makeInstant)
	define("make_interval", types.Of(types.Interval), makeInterval)
}

func makeDate(a []types.Value) (calendar.Civil, error) {
	c := calendar.Civil{Year: int(a[0].Int()), Month: int(a[1].Int()), Day: int(a[2].Int())}
	if c.Year < 0 {
		c.Year++
	}
	if a[0].Int() == 0 || !c.Valid() {
		return c, types.Errorf(types.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", a[0].Int(), c.Month, c.Day)
	}
	return c, nil
}

func makeClock(a []types.Value) (int64, error) {
	hour, minute, second := a[0].Int(), a[1].Int(), a[2].Float()
	clock := hour*calendar.Hour + minute*calendar.Minute + int64(math.RoundToEven(second*calendar.Second))
	if hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && clock <= calendar.Day {
		return clock, nil
	}
	return 0, types.Errorf(types.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
}

func makeTimestamp(k types.Kind) body {
	return func(z *calendar.Zone, a []types.Value) (types.Value, error) {
		c, err := makeDate(a)
		if err != nil {
			return types.Null, err
		}
		if c.Clock, err = makeClock(a[3:]); err != nil {
			return types.Null, err
		}
		return z.Timestamp(k, c)
	}
}

// makeInstant reads a bare offset as east of Greenwich, as no other function does.
func makeInstant(z *calendar.Zone, a []types.Value) (types.Value, error) {
	const fields = 6
	if zone := a[len(a)-1].Str(); zone != "" && (zone[0] == '+' || zone[0] == '-') {
		local, err := makeTimestamp(types.TimestampTZ)(calendar.UTC, a)
		if err != nil {
			return local, err
		}
		shift, err := types.Parse("1970-01-01 00:00"+zone, types.Of(types.TimestampTZ), nil)
		return types.NewInt(types.TimestampTZ, local.Int()+shift.Int()), err
	}
	return inZoneFoundBy(ArgumentZone, fields, makeTimestamp(types.TimestampTZ))(z, a)
}

func makeInterval(_ *calendar.Zone, a []types.Value) (types.Value, error) {
	minutes, micros := a[4].Int()*60+a[5].Int(), math.RoundToEven(a[6].Float()*calendar.Second)
	if total := math.Abs(float64(minutes)*calendar.Minute) + math.Abs(micros); total >= math.MaxInt64 || math.IsNaN(total) {
		return types.Null, types.Errorf(types.DatetimeFieldOverflow, "interval out of range")
	}
	return calendar.NewSpan(a[0].Int()*12+a[1].Int(), a[2].Int()*7+a[3].Int(), minutes*calendar.Minute+int64(micros))
}
