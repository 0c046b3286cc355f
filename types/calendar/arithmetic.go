package calendar

import (
	"math"

	"github.com/dowser/dowser/types"
)

// Add adds an interval to a timestamp: first the months, stopping at the end of
// a shorter month, then the days, both on the zone's clocks, and then the time.
func Add(v types.Value, span types.Span, z *Zone) (types.Value, error) {
	if Infinity(v) != 0 {
		return v, nil
	}
	var err error
	if span.Months != 0 {
		c := z.Civil(v)
		c.Month += int(span.Months)
		c.Day = min(c.Day, c.monthLength())
		if v, err = z.Timestamp(v.Kind(), c); err != nil {
			return v, err
		}
	}
	if span.Days != 0 {
		local, err := localOf(int64(span.Days), z.local(v))
		if err != nil {
			return v, err
		}
		v = z.moment(v.Kind(), local)
	}
	days, clock := types.SplitDays(v.Int())
	sum, err := localOf(days+span.Micros/Day, clock+span.Micros%Day)
	return types.NewInt(v.Kind(), sum), err
}

// NewSpan makes an interval, if its fields fit.
func NewSpan(months, days, micros int64) (types.Value, error) {
	span := types.Span{Months: int32(months), Days: int32(days), Micros: micros}
	if int64(span.Months) != months || int64(span.Days) != days {
		return types.Null, outOfRange("interval")
	}
	return types.NewInterval(span), nil
}

// Negate turns an interval round.
func Negate(s types.Span) (types.Value, error) {
	if s.Micros == math.MinInt64 {
		return types.Null, outOfRange("interval")
	}
	return NewSpan(-int64(s.Months), -int64(s.Days), -s.Micros)
}

// Scale applies a multiplication or division to each field. Fractions of
// months spill into days, and those of days into the time.
func Scale(s types.Span, by func(float64) float64) (types.Value, error) {
	toMicro := func(f float64) float64 { return math.RoundToEven(f*Second) / Second }
	months, partOfMonth := math.Modf(by(float64(s.Months)))
	days, partOfDay := math.Modf(by(float64(s.Days)))
	spilled, spilledPart := math.Modf(toMicro(partOfMonth * daysPerMonth))
	seconds := toMicro((partOfDay + spilledPart) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	micros := math.RoundToEven(by(float64(s.Micros)) + (seconds-carried*secondsPerDay)*Second)
	if largest := max(math.Abs(months), math.Abs(days), math.Abs(micros)); math.IsNaN(largest) || largest >= math.MaxInt64 {
		return types.Null, outOfRange("interval")
	}
	return NewSpan(int64(months), int64(days+spilled+carried), int64(micros))
}

// Age subtracts two timestamps field by field, borrowing the length of the earlier one's month.
func Age(later, earlier types.Value, z *Zone) (types.Value, error) {
	if Infinity(later) != 0 || Infinity(earlier) != 0 {
		return types.Null, types.Errorf(types.FeatureNotSupported, "infinite intervals are not supported")
	}
	a, b, sign := z.Civil(later), z.Civil(earlier), int64(1)
	if later.Int() < earlier.Int() {
		a, b, sign = b, a, -1
	}
	months, days, clock := (a.Year-b.Year)*12+a.Month-b.Month, a.Day-b.Day, a.Clock-b.Clock
	if clock < 0 {
		days, clock = days-1, clock+Day
	}
	for days < 0 {
		months, days = months-1, days+b.monthLength()
	}
	return NewSpan(sign*int64(months), sign*int64(days), sign*clock)
}

// carry moves whole units from small to large, and leaves both with one sign.
func carry(large, small, unit int64) (int64, int64) {
	large, small = large+small/unit, small%unit
	switch {
	case large > 0 && small < 0:
		return large - 1, small + unit
	case large < 0 && small > 0:
		return large + 1, small - unit
	}
	return large, small
}

// JustifyHours makes a day of every 24 hours.
func JustifyHours(s types.Span) (types.Value, error) {
	days, micros := carry(int64(s.Days), s.Micros, Day)
	return NewSpan(int64(s.Months), days, micros)
}

// JustifyDays makes a month of every 30 days.
func JustifyDays(s types.Span) (types.Value, error) {
	months, days := carry(int64(s.Months), int64(s.Days), daysPerMonth)
	return NewSpan(months, days, s.Micros)
}

// Justify does both, and leaves all fields with one sign.
func Justify(s types.Span) (types.Value, error) {
	days, micros := carry(int64(s.Months)*daysPerMonth+int64(s.Days), s.Micros, Day)
	return NewSpan(days/daysPerMonth, days%daysPerMonth, micros)
}

// Bin rounds a timestamp down to a whole number of strides from an origin.
func Bin(stride types.Span, v, origin types.Value) (types.Value, error) {
	step, err := localOf(int64(stride.Days), stride.Micros)
	switch {
	case Infinity(v) != 0:
		return v, nil
	case Infinity(origin) != 0:
		return v, outOfRange("origin")
	case stride.Months != 0:
		return v, types.Errorf(types.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case err != nil:
		return v, outOfRange("interval")
	case step <= 0:
		return v, types.Errorf(types.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	phase := origin.Int() % step
	binned, err := localOf(0, floorTo(v.Int()-phase, step)+phase)
	return types.NewInt(v.Kind(), binned), err
}
