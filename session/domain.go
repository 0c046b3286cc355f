package session

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/types"
)

// reader checks a value, notes its meaning in s, and returns it as SHOW spells it.
type reader func(s *settings, value string) (string, bool)

// domain is the values that a parameter can take.
type domain struct {
	// kind is as in pg_settings.vartype.
	kind string
	// read is nil when the parameter cannot be changed.
	read reader
	// choices lists the values, where they are few.
	choices []string
	// An integer lies between min and max, which count in the first of units.
	min, max int64
	units    []unit
}

type unit struct {
	name string
	size int64
}

var (
	timeUnits   = []unit{{"ms", 1}, {"s", 1000}, {"min", 60_000}, {"h", 3_600_000}, {"d", 86_400_000}}
	memoryUnits = []unit{{"kB", 1}, {"MB", 1 << 10}, {"GB", 1 << 20}, {"TB", 1 << 30}}

	anyText    = text(func(_ *settings, value string) (string, bool) { return value, true })
	onOrOff    = domain{kind: "bool", read: readBool}
	indexModes = domain{kind: "enum", read: readIndexMode, choices: []string{"on", "off", "force"}}
	memory     = integer(64, math.MaxInt32, memoryUnits, nil)
)

func fixed(kind string) domain { return domain{kind: kind} }

func text(read reader) domain { return domain{kind: "string", read: read} }

func oneOf(choices ...string) domain {
	return domain{kind: "enum", choices: choices, read: func(_ *settings, value string) (string, bool) {
		if spelling, ok := readBool(nil, value); ok {
			value = spelling
		}
		i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		return choices[max(i, 0)], i >= 0
	}}
}

// only is the domain of a Boolean or text of which Dowser honours one value.
func only(value string) domain {
	d := oneOf(value)
	if d.kind = "string"; value == "on" || value == "off" {
		d.kind = "bool"
	}
	return d
}

// integer is the domain of a count. Note, if not nil, is given the value.
func integer(least, most int64, units []unit, note func(*settings, int64)) domain {
	return domain{kind: "integer", min: least, max: most, units: units, read: func(s *settings, value string) (string, bool) {
		n, ok := readAmount(value, units)
		if !ok || n < least || n > most {
			return "", false
		}
		if note != nil {
			note(s, n)
		}
		for _, u := range slices.Backward(units) {
			if n != 0 && n%u.size == 0 {
				return strconv.FormatInt(n/u.size, 10) + u.name, true
			}
		}
		return strconv.FormatInt(n, 10), true
	}}
}

func duration(note func(*settings, time.Duration)) domain {
	return integer(0, math.MaxInt32, timeUnits, func(s *settings, n int64) { note(s, time.Duration(n)*time.Millisecond) })
}

// accepted says what the domain holds, if that can be said briefly.
func (d domain) accepted() string {
	switch {
	case d.choices != nil:
		return "Available values: " + strings.Join(d.choices, ", ") + "."
	case d.units != nil:
		names := make([]string, len(d.units))
		for i, u := range d.units {
			names[i] = u.name
		}
		return fmt.Sprintf("The range is %d to %d %s. Valid units are %s.", d.min, d.max, names[0], strings.Join(names, ", "))
	case d.kind == "integer":
		return fmt.Sprintf("The range is %d to %d.", d.min, d.max)
	}
	return ""
}

var amount = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*([a-zA-Z]*)\s*$`)

// readAmount returns a number in the first of units.
func readAmount(value string, units []unit) (int64, bool) {
	m := amount.FindStringSubmatch(value)
	if m == nil {
		return 0, false
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	if m[2] != "" {
		i := slices.IndexFunc(units, func(u unit) bool { return u.name == m[2] })
		if i < 0 {
			return 0, false
		}
		number *= float64(units[i].size)
	}
	return int64(math.RoundToEven(number)), math.Abs(number) <= math.MaxInt32
}

func readBool(_ *settings, value string) (string, bool) {
	v, err := types.Parse(value, types.Of(types.Bool), nil)
	if v.Bool() {
		return "on", true
	}
	return "off", err == nil
}

func readIndexMode(s *settings, value string) (string, bool) {
	spelling, ok := readBool(s, value)
	if strings.EqualFold(value, "force") {
		spelling, ok = "force", true
	}
	s.mode = map[string]planner.Mode{"on": planner.On, "off": planner.Off, "force": planner.Force}[spelling]
	return spelling, ok
}

// readEncoding ignores punctuation, as Postgres does. SQL_ASCII asks for no conversion.
func readEncoding(_ *settings, value string) (string, bool) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", "'", "").Replace(value)) {
	case "utf8", "unicode":
		return "UTF8", true
	case "sqlascii":
		return "SQL_ASCII", true
	}
	return "", false
}

func readDateStyle(_ *settings, value string) (string, bool) {
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		if !slices.Contains([]string{"iso", "mdy", "us", "noneuro", "noneuropean", "default"}, strings.TrimSpace(word)) {
			return "", false
		}
	}
	return "ISO, MDY", true
}

func readUser(s *settings, value string) (string, bool) { return value, value == s.login.Role }

// pathEntry matches the next name of a list, quoted or not.
var pathEntry = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^",\s]+))\s*(?:,|$)`)

func readSearchPath(s *settings, value string) (string, bool) {
	s.searchPath = nil
	for rest := value; rest != ""; {
		m := pathEntry.FindStringSubmatch(rest)
		if m == nil {
			return "", false
		}
		s.searchPath = append(s.searchPath, strings.ReplaceAll(m[1], `""`, `"`)+strings.ToLower(m[2]))
		rest = rest[len(m[0]):]
	}
	return value, true
}

func readTimeZone(s *settings, value string) (string, bool) {
	zone, ok := types.FindZone(zoneName(value))
	s.zone = zone
	return zone.String(), ok
}
