package text

import (
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// order is a set of ways to read a date's three numbers.
type order uint8

const (
	dayFirst order = 1 << iota
	monthFirst
	yearFirst
)

// moment is a date, a time of day or both, as written.
type moment struct {
	// days has the date in each order, and orders holds those that make it one.
	days   [3]int64
	orders order
	// fixed is set if the spelling shows the order, and shortYear if the century is missing.
	fixed, shortYear bool

	hasClock, hasZone bool
	clock, offset     int64 // microseconds
}

func (m *moment) class() class {
	switch {
	case m.orders == 0:
		return isTime
	case m.hasZone:
		return isZoned
	case m.hasClock:
		return isTimestamp
	}
	return isDate
}

// date returns the day in one of the given orders, and how many different days they give.
func (m *moment) date(allowed order) (day int64, readings int) {
	for i, d := range m.days {
		if o := order(1) << i; m.orders&o != 0 && (m.fixed || allowed&o != 0) && (readings == 0 || d != day) {
			day, readings = d, readings+1
		}
	}
	return day, readings
}

// readMoment reads trimmed text as a date or time, however people write one.
func readMoment(s string) (m moment, ok bool) {
	const shortest, longest = len("1:00"), 64
	if len(s) < shortest || len(s) > longest {
		return m, false
	}
	if _, rest := cutDigits(s); strings.HasPrefix(rest, ":") {
		rest, ok = m.readClock(s)
		return m, ok && rest == ""
	}
	if s, ok = m.readDate(s); !ok || s == "" {
		return m, ok
	}
	clock := strings.TrimLeft(s, "Tt, ")
	if clock == s {
		return m, false
	}
	s, ok = m.readClock(clock)
	return m, ok && m.readZone(strings.TrimLeft(s, " "))
}

func cutLetters(s string) (letters, rest string) {
	n := 0
	for n < len(s) && s[n]|0x20-'a' < 26 {
		n++
	}
	return s[:n], s[n:]
}

// abbreviates reports whether a word is a name, or its first three letters or more.
func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func atoi(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func (m *moment) readDate(s string) (rest string, ok bool) {
	if word, after := cutLetters(s); word != "" {
		for day := range time.Weekday(7) {
			if abbreviates(word, day.String()) {
				s = strings.TrimLeft(after, ", ")
			}
		}
	}
	var numbers, lengths [3]int
	var separators [3]string
	named := -1
	for i := range numbers {
		if i > 0 {
			after := strings.TrimLeft(s, "-/., ")
			if separators[i], s = s[:len(s)-len(after)], after; separators[i] == "" {
				return "", false
			}
		}
		var digits, word string
		if digits, s = cutDigits(s); digits != "" {
			numbers[i], lengths[i] = atoi(digits), len(digits)
			if suffix, after := cutLetters(s); i < 2 && (suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th") {
				s = after
			}
			continue
		}
		word, s = cutLetters(s)
		for month := time.January; month <= time.December && named < 0; month++ {
			if abbreviates(word, month.String()) {
				numbers[i], lengths[i], named = int(month), 2, i
			}
		}
		if named != i {
			return "", false
		}
	}
	// 1.2.10 is a version, and 1 2 2024 or 1,2,2024 a list.
	separator := strings.TrimRight(separators[1], " ")
	if named < 0 && (separators[1] != separators[2] || len(separator) != 1 || separator == "," ||
		separator != "/" && lengths[0] < 4 && lengths[2] < 4 && lengths != [3]int{2, 2, 2} ||
		separator == "." && lengths[0] == 4 && lengths != [3]int{4, 2, 2} && separators[1] == separator) {
		return "", false
	}
	m.shortYear = lengths[0] != 4 && lengths[2] != 4
	m.fixed = lengths[0] == 4 || named >= 0 && !m.shortYear || named == 0
	for i, at := range [...]struct{ y, m, d int }{{2, 1, 0}, {2, 0, 1}, {0, 1, 2}} {
		year := numbers[at.y]
		if m.shortYear {
			year = 1970 + (year+30)%100
		}
		if (lengths[at.y] == 4 || lengths[at.y] == 2 && m.shortYear) && lengths[at.m] <= 2 && lengths[at.d] <= 2 && (named < 0 || named == at.m) {
			m.tryDate(i, year, numbers[at.m], numbers[at.d])
		}
	}
	return s, m.orders != 0
}

func (m *moment) tryDate(i, year, month, day int) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year > 0 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date.Day() == day) {
		m.days[i] = date.Unix() / (types.MicrosPerDay / types.MicrosPerSecond)
		m.orders |= 1 << i
	}
}

func (m *moment) readClock(s string) (rest string, ok bool) {
	var minutes, seconds, fraction string
	hours, s := cutDigits(s)
	if s, ok = strings.CutPrefix(s, ":"); !ok || hours == "" || len(hours) > 2 {
		return "", false
	}
	if minutes, s = cutDigits(s); strings.HasPrefix(s, ":") {
		if seconds, s = cutDigits(s[1:]); len(seconds) != 2 {
			return "", false
		}
		if len(s) > 1 && (s[0] == '.' || s[0] == ',') {
			fraction, s = cutDigits(s[1:])
		}
	}
	hour := atoi(hours)
	if half, after := cutLetters(strings.TrimLeft(s, " \u202F")); strings.EqualFold(half, "am") || strings.EqualFold(half, "pm") {
		if hour > 12 {
			return "", false
		}
		if hour, s = hour%12, after; half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	fraction = fraction[:min(len(fraction), 6)]
	micros := atoi(fraction)
	for range 6 - len(fraction) {
		micros *= 10
	}
	m.hasClock = true
	m.clock = int64(hour*3600+atoi(minutes)*60+atoi(seconds))*types.MicrosPerSecond + int64(micros)
	return s, len(minutes) == 2 && hour < 24 && atoi(minutes) < 60 && atoi(seconds) < 60
}

// readZone reads an offset. Abbreviations such as CST mean several zones, and are left as text.
func (m *moment) readZone(s string) bool {
	m.hasZone = s != ""
	if word, after := cutLetters(s); strings.EqualFold(word, "Z") || word == "UTC" || word == "GMT" {
		s = after
	}
	if s == "" {
		return true
	}
	hours, rest := cutDigits(s[1:])
	var minutes string
	if len(hours) == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if len(rest) == len(":00") && rest[0] == ':' {
		minutes, rest = cutDigits(rest[1:])
	}
	if m.offset = int64(atoi(hours)*3600+atoi(minutes)*60) * types.MicrosPerSecond; s[0] == '-' {
		m.offset = -m.offset
	}
	return (s[0] == '+' || s[0] == '-') && rest == "" && hours != "" && len(hours) <= 2 && atoi(hours) < 16 && atoi(minutes) < 60
}
