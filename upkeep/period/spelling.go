package period

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// unit is the length of a period. Each but the last is counted within the one before.
type unit int

const (
	year unit = iota
	month
	day
	hour
	instant
)

// unitWords end the keys that count a unit.
var unitWords = map[unit][]string{
	year: {"year", "yr", "yyyy", "y"}, month: {"month", "mon", "mo", "mm", "m"}, day: {"day", "dd", "d"}, hour: {"hour", "hr", "hh", "h"},
}

// dateWords end the keys whose numbers are dates, though some are not.
var dateWords = []string{"date", "dt", "ds", "day", "month", "hour"}

// A number is a date only within these years.
const firstYear, lastYear = 1900, 2199

var (
	separated = regexp.MustCompile(`^(\d{4})[-/._](\d\d?)(?:[-/._](\d\d?)(?:[-/._T ](\d\d?))?)?$`)
	compact   = regexp.MustCompile(`^(\d{4})(?:(\d\d)(?:(\d\d)(?:[-_T]?(\d\d))?)?)?$`)
	clocked   = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
	// yearLast has its day and its month in an order that depends on the country.
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})$`)
)

// stamp is a period of one unit.
type stamp struct {
	start time.Time
	unit  unit
}

func (s stamp) period() Period {
	switch s.unit {
	case year:
		return Period{s.start, s.start.AddDate(1, 0, 0)}
	case month:
		return Period{s.start, s.start.AddDate(0, 1, 0)}
	case day:
		return Period{s.start, s.start.AddDate(0, 0, 1)}
	case hour:
		return Period{s.start, s.start.Add(time.Hour)}
	}
	return Period{s.start, s.start.Add(time.Microsecond)}
}

// narrowed returns the month, day or hour of a stamp that a text names, or else the stamp itself.
func (s stamp) narrowed(text string) stamp {
	n, err := strconv.Atoi(text)
	for _, spelling := range []string{"Jan", "January"} {
		if named, failure := time.Parse(spelling, text); failure == nil && s.unit == year {
			n, err = int(named.Month()), nil
		}
	}
	if err != nil || n < 0 || n > 31 {
		return s
	}
	part := stamp{s.start.Add(time.Duration(n) * time.Hour), s.unit + 1}
	switch part.unit {
	case month:
		part.start = s.start.AddDate(0, n-1, 0)
	case day:
		part.start = s.start.AddDate(0, 0, n-1)
	}
	if part.start.Before(s.start) || !part.start.Before(s.period().End) {
		return s
	}
	return part
}

// spelled reads a value that holds a year, and perhaps more.
func spelled(text string) (stamp, bool) {
	if clocked.MatchString(text) {
		v, err := types.Parse(text, types.Of(types.TimestampTZ), time.UTC)
		return stamp{time.UnixMicro(v.Int()).UTC(), instant}, err == nil
	}
	parts := separated.FindStringSubmatch(text)
	if parts == nil {
		if parts = compact.FindStringSubmatch(text); parts == nil {
			return stamp{}, false
		}
	}
	y, _ := strconv.Atoi(parts[1]) // It is four digits.
	s := stamp{time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC), year}
	for _, part := range parts[2:] {
		narrower := s.narrowed(part)
		if part != "" && narrower == s {
			return stamp{}, false
		}
		s = narrower
	}
	return s, y >= firstYear && y <= lastYear
}

// readKey returns the stamps of a key's values by their partitions' names. named is set if the user says that it holds dates.
func readKey(key string, names, values []string, named bool) (map[string]stamp, error) {
	_, word := splitKey(key)
	stamps, numbers, strays, short := map[string]stamp{}, true, false, true
	for i, text := range values {
		s, ok := spelled(text)
		switch {
		case text == null || text == "":
		case yearLast.MatchString(text):
			return nil, types.Errorf(types.InvalidDatetimeFormat, `the date "%s" of partition key "%s" is ambiguous`, text, key).
				WithHint("Only dates that begin with a year of four digits are read.")
		case !ok || s.unit == year && !named && !slices.Contains(unitWords[year], word):
			strays = true
		default:
			_, err := time.Parse("060102", text)
			stamps[names[i]], numbers, short = s, numbers && strings.Trim(text, "0123456789") == "", short && err == nil
		}
	}
	switch {
	case len(stamps) == 0, numbers && strays && !named && !slices.Contains(dateWords, word) && !slices.Contains(unitWords[year], word):
		return nil, nil
	case short && !slices.Contains(unitWords[month], word):
		return nil, types.Errorf(types.InvalidDatetimeFormat, `the dates of partition key "%s" are ambiguous: they read as YYYYMM and as YYMMDD`, key)
	}
	widen(stamps)
	return stamps, nil
}

// widen finds the unit to which dates or times were truncated. It takes several firsts of a month to show a table of months.
func widen(stamps map[string]stamp) {
	for _, u := range []unit{hour, day, month} {
		starts := map[time.Time]bool{}
		for _, s := range stamps {
			whole := s.start.Truncate(time.Hour).Equal(s.start) && (u == hour || s.start.Hour() == 0) && (u != month || s.start.Day() == 1)
			if s.unit > u && (!whole || s.unit > u+1) {
				return
			}
			starts[s.start] = true
		}
		for name, s := range stamps {
			if s.unit == u+1 && (u == hour || len(starts) > 1) {
				stamps[name] = stamp{s.start, u}
			}
		}
	}
}
