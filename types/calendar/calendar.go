// Package calendar is Postgres's arithmetic on dates, times and intervals.
//
// An instant is a timestamp with time zone; a local time is what a zone's
// clocks show, held as a timestamp without one. Both count microseconds from
// 1970. Years are astronomical: 1 BC is the year 0.
package calendar

import (
	"time"

	"github.com/dowser/dowser/types"
)

// Lengths of time, in microseconds.
const (
	Second = types.MicrosPerSecond
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = types.MicrosPerDay
)

const (
	secondsPerDay = Day / Second
	daysPerMonth  = 30
	// JulianEpoch is the Julian day of 1970-01-01. Dates begin with Julian day 0.
	JulianEpoch = 2_440_588
	lastDate    = 2_145_042_905
	// lastDay, of timestamps, leaves room for any zone's offset.
	lastDay = types.TimestampInfinity/Day - 8
)

// Civil is a local time, field by field.
type Civil struct {
	Year, Month, Day int
	// Clock counts microseconds from midnight.
	Clock int64
}

// CivilOfDate splits a date.
func CivilOfDate(days int64) Civil {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	return Civil{Year: year, Month: int(month), Day: day}
}

// CivilOf splits a finite local time.
func CivilOf(local int64) Civil {
	days, clock := types.SplitDays(local)
	c := CivilOfDate(days)
	c.Clock = clock
	return c
}

// Midnight returns the start of c's day, in UTC. Months and days out of their range carry over.
func (c Civil) Midnight() time.Time {
	return time.Date(c.Year, time.Month(c.Month), c.Day, 0, 0, 0, 0, time.UTC)
}

// Days returns c's date.
func (c Civil) Days() int64 { return c.Midnight().Unix() / secondsPerDay }

// Valid reports whether c's month has its day.
func (c Civil) Valid() bool {
	return c.Month >= 1 && c.Month <= 12 && c.Day >= 1 && c.Day <= c.monthLength()
}

func (c Civil) monthLength() int { return Civil{Year: c.Year, Month: c.Month + 1}.Midnight().Day() }

// ISOWeekday counts from 1 for Monday.
func (c Civil) ISOWeekday() int { return (int(c.Midnight().Weekday())+6)%7 + 1 }

// Date returns c's date as a value.
func (c Civil) Date() (types.Value, error) {
	days := c.Days()
	if days < -JulianEpoch || days > lastDate {
		return types.Null, outOfRange("date")
	}
	return types.NewInt(types.Date, days), nil
}

// Local returns c as a local time.
func (c Civil) Local() (int64, error) { return localOf(c.Days(), c.Clock) }

func localOf(days, micros int64) (int64, error) {
	carry, clock := types.SplitDays(micros)
	if days += carry; days < -JulianEpoch || days > lastDay {
		return 0, outOfRange("timestamp")
	}
	return days*Day + clock, nil
}

func outOfRange(what string) error {
	return types.Errorf(types.DatetimeFieldOverflow, "%s out of range", what)
}

// Infinity returns 1 or -1 for an infinite date or timestamp, and otherwise 0.
func Infinity(v types.Value) int64 {
	switch v.Kind() {
	case types.Date:
		return v.Int() / types.DateInfinity
	case types.Timestamp, types.TimestampTZ:
		return v.Int() / types.TimestampInfinity
	}
	return 0
}

// Convert casts a date or timestamp to a date, time or timestamp.
func Convert(v types.Value, to types.Kind, z *Zone) (types.Value, error) {
	switch sign := Infinity(v); {
	case v.Kind() == to:
		return v, nil
	case sign != 0 && to == types.Time:
		return types.Null, nil
	case sign != 0 && to == types.Date:
		return types.NewInt(to, sign*types.DateInfinity), nil
	case sign != 0:
		return types.NewInt(to, sign*types.TimestampInfinity), nil
	case v.Kind() == types.Date:
		local, err := localOf(v.Int(), 0)
		return z.moment(to, local), err
	}
	return z.moment(to, z.local(v)), nil
}

// floorTo rounds n down to a multiple of step.
func floorTo(n, step int64) int64 { return n - (n%step+step)%step }
