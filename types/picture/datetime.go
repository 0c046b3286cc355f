package picture

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

var dateKeywords = append([]string{"Day", "Dy", "Month", "Mon"}, keywords(
	"A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J "+
		"MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y")...)

// DateTime is a pattern for timestamps and intervals.
type DateTime []token

// ForDateTime compiles a pattern.
func ForDateTime(pattern string) DateTime { return tokenize(pattern, dateKeywords, true) }

// moment is what a pattern prints. An interval's fields are those of its Civil.
type moment struct {
	calendar.Civil
	value      types.Value
	zone       *calendar.Zone
	isInterval bool
	offset     int64
}

// Format is to_char for a timestamp or an interval.
func (p DateTime) Format(v types.Value, z *calendar.Zone) (types.Value, error) {
	m := moment{value: v, zone: z, isInterval: v.Kind() == types.Interval}
	switch span := v.Interval(); {
	case len(p) == 0, calendar.Infinity(v) != 0:
		return types.Null, nil
	case m.isInterval:
		m.Civil = calendar.Civil{Year: int(span.Months / 12), Month: int(span.Months % 12), Day: int(span.Days), Clock: span.Micros}
	default:
		m.Civil = z.Civil(v)
	}
	if v.Kind() == types.TimestampTZ {
		m.offset = z.Offset(v.Int())
	}
	out := make([]byte, 0, 32)
	for _, t := range p {
		if t.key == "" {
			out = append(out, t.text...)
			continue
		}
		if m.isInterval && strings.Contains(" A.D. AD B.C. BC DAY DY D ID MONTH MON OF TZ TZH TZM ", " "+t.key+" ") {
			return types.Null, types.Errorf(types.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		}
		if n, width, ok := m.number(t.key); ok {
			out = appendNumber(out, n, width, t)
		} else {
			out = append(out, m.word(t)...)
		}
	}
	return types.NewText(string(out)), nil
}

func appendNumber(out []byte, n, width int, t token) []byte {
	if n < 0 {
		out, n = append(out, '-'), -n
		if t.key == "DD" {
			width--
		}
	}
	digits := strconv.Itoa(n)
	if isFraction := t.key == "MS" || t.key == "US" || t.key[0] == 'F'; !t.trimmed || isFraction {
		out = append(out, padding("0", width-len(digits))...)
	}
	if out = append(out, digits...); t.ordinal != "" {
		out = append(out, ordinalSuffix(digits, t.ordinal)...)
	}
	return out
}

var powersOfTen = [...]int{1, 10, 100, 1000, 10_000, 100_000, 1_000_000}

// year shows an astronomical year as people count it, BC or AD.
func (m moment) year(year int) int {
	if year <= 0 && !m.isInterval {
		return 1 - year
	}
	return year
}

func (m moment) dayOfYear() int {
	if m.isInterval {
		return (m.Year*12+m.Month)*30 + m.Day
	}
	return m.Midnight().YearDay()
}

// number returns the value and the width of a keyword that stands for a number.
func (m moment) number(key string) (n, width int, ok bool) {
	micros := int(m.Clock % calendar.Second)
	switch key {
	case "HH24":
		return int(m.Clock / calendar.Hour), 2, true
	case "HH", "HH12":
		if n = int(m.Clock / calendar.Hour % 12); n == 0 {
			n = 12
		}
		return n, 2, true
	case "MI":
		return int(m.Clock / calendar.Minute % 60), 2, true
	case "SS":
		return int(m.Clock / calendar.Second % 60), 2, true
	case "SSSS", "SSSSS":
		return int(m.Clock / calendar.Second), 1, true
	case "MS":
		return micros / 1000, 3, true
	case "US":
		return micros, 6, true
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = int(key[2] - '0')
		return micros / powersOfTen[6-width], width, true
	case "YYYY", "YYY", "YY", "Y", "IYYY", "IYY", "IY", "I":
		if n = m.Year; key[0] == 'I' {
			n, _ = m.Midnight().ISOWeek()
		}
		if n = m.year(n); len(key) < 4 {
			n %= powersOfTen[len(key)]
		}
		return n, len(key), true
	case "CC":
		if m.isInterval {
			return m.Year / 100, 2, true
		}
		return calendar.Era(m.Year, 100), 2, true
	case "MM":
		return m.Month, 2, true
	case "Q":
		return (m.Month-1)/3 + 1, 1, m.Month != 0
	case "DD":
		return m.Day, 2, true
	case "DDD":
		return m.dayOfYear(), 3, true
	case "IDDD":
		_, week := m.Midnight().ISOWeek()
		return (week-1)*7 + m.ISOWeekday(), 3, true
	case "D":
		return m.ISOWeekday()%7 + 1, 1, true
	case "ID":
		return m.ISOWeekday(), 1, true
	case "W":
		return (m.Day-1)/7 + 1, 1, true
	case "WW":
		return (m.dayOfYear()-1)/7 + 1, 2, true
	case "IW":
		_, week := m.Midnight().ISOWeek()
		return week, 2, true
	case "J":
		return int(m.Days() + calendar.JulianEpoch), 1, true
	}
	return 0, 0, false
}

// word prints the other keywords.
func (m moment) word(t token) string {
	var word string
	width := 0
	switch t.key {
	case "AM", "PM", "A.M.", "P.M.":
		word = either(m.Clock%calendar.Day >= 12*calendar.Hour, "PM", "AM", t.key)
	case "AD", "BC", "A.D.", "B.C.":
		word = either(m.Year <= 0, "BC", "AD", t.key)
	case "MONTH":
		word, width = time.Month(m.Month).String(), 9
	case "MON":
		word = time.Month(m.Month).String()[:3]
	case "DAY":
		word, width = m.Midnight().Weekday().String(), 9
	case "DY":
		word = m.Midnight().Weekday().String()[:3]
	case "RM":
		if m.Month != 0 || m.Year != 0 {
			word, width = roman((m.Month+23)%12+1), 4
		}
	case "Y,YYY":
		word = fmt.Sprintf("%d,%03d", m.year(m.Year)/1000, m.year(m.Year)%1000)
		if t.ordinal != "" {
			return word + ordinalSuffix(word, t.ordinal)
		}
	case "TZ":
		if m.value.Kind() == types.TimestampTZ {
			word = m.zone.Abbreviation(m.value.Int())
		}
	case "TZH", "TZM", "OF":
		word = formatOffset(m.offset, t)
	}
	if !t.trimmed && !t.translated {
		word += padding(" ", width-len(word))
	}
	return cased(word, t.text)
}

// either picks one of two pairs of letters, with dots if the keyword has them.
func either(first bool, a, b, key string) string {
	if !first {
		a = b
	}
	if len(key) > len(a) {
		return a[:1] + "." + a[1:] + "."
	}
	return a
}

func formatOffset(offset int64, t token) string {
	sign, width := "+", 2
	if offset < 0 {
		sign, offset = "-", -offset
	}
	if t.trimmed && t.key == "OF" {
		width = 1
	}
	hours, minutes := fmt.Sprintf("%s%0*d", sign, width, offset/calendar.Hour), fmt.Sprintf("%02d", offset/calendar.Minute%60)
	switch {
	case t.key == "TZM":
		return minutes
	case t.key == "OF" && offset%calendar.Hour != 0:
		return hours + ":" + minutes
	}
	return hours
}
