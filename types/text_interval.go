package types

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// appendInterval prints the "postgres" interval style.
func appendInterval(buf []byte, s Span) []byte {
	start, afterNegative := len(buf), false
	begin := func(n int64) {
		if len(buf) > start {
			buf = append(buf, ' ')
		}
		if afterNegative && n > 0 {
			buf = append(buf, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int32{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		begin(int64(n))
		buf = append(strconv.AppendInt(buf, int64(n), 10), [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			buf = append(buf, 's')
		}
	}
	if s.Micros == 0 && len(buf) > start {
		return buf
	}
	begin(s.Micros)
	if s.Micros < 0 {
		return appendClock(append(buf, '-'), -uint64(s.Micros))
	}
	return appendClock(buf, uint64(s.Micros))
}

// intervalUnits gives the length of each unit by each of its names.
var intervalUnits = func() map[string]Span {
	units := map[string]Span{}
	for names, length := range map[string]Span{
		"microsecond microseconds us usec usecs useconds": {Micros: 1},
		"millisecond milliseconds ms msec msecs mseconds": {Micros: 1000},
		"second seconds s sec secs":                       {Micros: MicrosPerSecond},
		"minute minutes m min mins":                       {Micros: microsPerMinute},
		"hour hours h hr hrs":                             {Micros: microsPerHour},
		"day days d":                                      {Days: 1},
		"week weeks w":                                    {Days: 7},
		"month months mon mons":                           {Months: 1},
		"year years y yr yrs":                             {Months: 12},
		"decade decades dec decs":                         {Months: 120},
		"century centuries c cent":                        {Months: 1200},
		"millennium millennia mil mils":                   {Months: 12000},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = length
		}
	}
	return units
}()

const isoNumber = `(-?\d+(?:\.\d*)?|-?\.\d+)`

var (
	// intervalField matches a sign, and then a clock, years-months, or a number with its unit.
	intervalField = regexp.MustCompile(`^([-+]?)\s*(?:(\d+):(\d+)(?::(\d+))?(\.\d*)?|(\d+)-(\d+)|(\d+\.?\d*|\.\d+)\s*([a-z]*))[\s,]*`)
	isoInterval   = regexp.MustCompile(strings.ReplaceAll(`^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", isoNumber))
	isoCalendar   = regexp.MustCompile(`^P(\d+)-(\d+)-()(\d+)(?:T(\d+):(\d+):(\d+(?:\.\d*)?))?$`)
)

// intervalInput adds up the fields of an interval.
type intervalInput struct {
	months, days, micros int64
	seen                 []Span
	invalid, overflow    bool
}

func parseInterval(text string) (Value, error) {
	var in intervalInput
	trimmed := strings.Trim(text, whitespace)
	if notFinite.MatchString(trimmed) && len(trimmed) >= len("infinity") {
		return Null, Errorf(FeatureNotSupported, "infinite intervals are not supported")
	}
	if strings.HasPrefix(trimmed, "P") {
		in.readISO(trimmed)
	} else {
		in.readWords(strings.ToLower(trimmed))
	}
	span := Span{Months: int32(in.months), Days: int32(in.days), Micros: in.micros}
	switch {
	case in.invalid || len(in.seen) == 0:
		return Null, Errorf(InvalidDatetimeFormat, `invalid input syntax for type interval: "%s"`, text)
	case in.overflow || int64(span.Months) != in.months || int64(span.Days) != in.days:
		return Null, Errorf(IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	}
	return NewInterval(span), nil
}

func (in *intervalInput) readISO(text string) {
	m := isoInterval.FindStringSubmatch(text)
	if m == nil {
		m = isoCalendar.FindStringSubmatch(text)
	}
	for i, unit := range []string{"year", "month", "week", "day", "hour", "minute", "second"} {
		if m != nil && m[i+1] != "" {
			in.add(m[i+1], unit)
		}
	}
}

func (in *intervalInput) readWords(text string) {
	text, ago := strings.CutSuffix(strings.TrimLeft(text, "@ "), " ago")
	for text != "" && !in.invalid {
		m := intervalField.FindStringSubmatch(text)
		if m == nil {
			in.invalid = true
			return
		}
		text = text[len(m[0]):]
		switch sign := m[1]; {
		case m[2] != "":
			in.readClock(sign, m[2], m[3], m[4], m[5])
		case m[6] != "":
			in.add(sign+m[6], "year")
			in.add(sign+m[7], "month")
			in.overflow = in.overflow || atoi(m[7]) > 11
		case m[9] != "":
			in.add(sign+m[8], m[9])
		case text == "":
			in.add(sign+m[8], "second")
		default:
			// A bare number counts days, and only before a clock or hours.
			next := intervalField.FindStringSubmatch(text)
			in.invalid = next == nil || (next[2] == "" && intervalUnits[next[9]].Micros != microsPerHour)
			in.add(sign+m[8], "day")
		}
	}
	if ago {
		in.months, in.days, in.micros = -in.months, -in.days, -in.micros
	}
}

func (in *intervalInput) readClock(sign, hours, minutes, seconds, fraction string) {
	if seconds == "" && fraction != "" {
		hours, minutes, seconds = "0", hours, minutes
	}
	in.add(sign+hours, "hour")
	in.add(sign+minutes, "minute")
	in.add(sign+seconds+fraction, "second")
	in.overflow = in.overflow || atoi(minutes) > 59 || atoi(seconds) > 60
}

// add adds a number of some unit. Fractions spill into the smaller fields, but
// those of a year or more stop at months.
func (in *intervalInput) add(number, unitName string) {
	unit, known := intervalUnits[unitName]
	in.invalid = in.invalid || !known || slices.Contains(in.seen, unit)
	in.seen = append(in.seen, unit)

	wholeDigits, fractionDigits, _ := strings.Cut(strings.TrimLeft(number, "+-"), ".")
	whole, err := strconv.ParseInt("0"+wholeDigits, 10, 64)
	in.overflow = in.overflow || err != nil
	fraction, _ := strconv.ParseFloat("0."+fractionDigits, 64)
	if strings.HasPrefix(number, "-") {
		whole, fraction = -whole, -fraction
	}
	in.accumulate(&in.months, whole, int64(unit.Months))
	in.accumulate(&in.days, whole, int64(unit.Days))
	in.accumulate(&in.micros, whole, unit.Micros)
	if unit.Months > 1 {
		in.months += roundToInt(fraction * float64(unit.Months))
		return
	}
	days, partOfDay := math.Modf(fraction * float64(unit.Months*30+unit.Days))
	in.days += int64(days)
	in.accumulate(&in.micros, roundToInt(partOfDay*MicrosPerDay+fraction*float64(unit.Micros)), 1)
}

func (in *intervalInput) accumulate(total *int64, n, unit int64) {
	product := n * unit
	sum := *total + product
	if (unit != 0 && product/unit != n) || (sum > *total) != (product > 0) {
		in.overflow = true
	}
	*total = sum
}

func roundToInt(f float64) int64 { return int64(math.RoundToEven(f)) }
