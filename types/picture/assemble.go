package picture

import (
	"cmp"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// secondName is the place of PM among AM and PM, and of BC among AD and BC.
const secondName = 2

// civil puts the fields together. Those that are missing are of midnight on 1 January, 1 BC.
func (r *reader) civil() (calendar.Civil, error) {
	f := &r.fields
	clock, err := r.clock()
	if err != nil {
		return calendar.Civil{}, err
	}
	c := calendar.Civil{Year: r.year(), Month: cmp.Or(f[month], 1), Day: cmp.Or(f[day], 1)}
	ordinal := f[dayOfYear]
	switch {
	case f[julian] != 0:
		c = calendar.CivilOfDate(int64(f[julian] - calendar.JulianEpoch))
	case r.iso && (f[week] != 0 || ordinal != 0):
		// The first ISO week is the one that has 4 January.
		monday := 5 - calendar.Civil{Year: c.Year, Month: 1, Day: 4}.ISOWeekday()
		ordinal = cmp.Or(ordinal, (f[week]-1)*7+cmp.Or(f[weekday], 1))
		c = calendar.CivilOfDate(calendar.Civil{Year: c.Year, Month: 1, Day: monday + ordinal - 1}.Days())
	case f[weekOfMonth] != 0:
		c.Day = (f[weekOfMonth]-1)*7 + 1
	case (f[week] != 0 || ordinal != 0) && (c.Month == 1 || c.Day == 1):
		if f[year] == 0 && f[century] == 0 {
			return c, types.Errorf(types.InvalidDatetimeFormat, "cannot calculate day of year without year information")
		}
		found := calendar.CivilOfDate(calendar.Civil{Year: c.Year, Month: 1, Day: cmp.Or(ordinal, (f[week]-1)*7+1)}.Days())
		if found.Year != c.Year {
			return c, r.outOfRange()
		}
		if c.Month == 1 {
			c.Month = found.Month
		}
		if c.Day == 1 {
			c.Day = found.Day
		}
	}
	if c.Clock = clock; !c.Valid() {
		return c, r.outOfRange()
	}
	return c, nil
}

func (r *reader) outOfRange() error {
	return types.Errorf(types.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, r.text)
}

func (r *reader) year() int {
	n, hundreds := r.fields[year], r.fields[century]
	if hundreds != 0 && r.yearDigits <= 2 {
		n = (hundreds-1)*100 + (cmp.Or(n, 1)+99)%100 + 1
	}
	if r.fields[beforeChrist] == secondName {
		n = -n
	}
	if n < 0 {
		n++
	}
	return n
}

func (r *reader) clock() (int64, error) {
	f := &r.fields
	h, m, s := cmp.Or(f[hour], f[secondOfDay]/3600), cmp.Or(f[minute], f[secondOfDay]/60%60), cmp.Or(f[second], f[secondOfDay]%60)
	if r.twelveHours {
		if h < 1 || h > 12 {
			return 0, types.Errorf(types.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, h).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		if h %= 12; f[afternoon] == secondName {
			h += 12
		}
	}
	switch {
	case min(h, m, s, f[micros]) < 0, h > 23, m > 59, s > 59, f[micros] >= calendar.Second:
		return 0, r.outOfRange()
	case min(f[zoneHour], f[zoneMinute]) < 0, f[zoneHour] > 15, f[zoneMinute] > 59:
		return 0, types.Errorf(types.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, r.text)
	}
	return int64(h*3600+m*60+s)*calendar.Second + int64(f[micros]), nil
}
