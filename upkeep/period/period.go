// Package period reads the names of a table's partitions as spans of time, in UTC.
//
//	dt=2026-01-31/region=eu        a day
//	dt=20260131/hr=7               an hour
//	year=2026/month=1              a month
//	at_hour=2026-01-31-07          an hour, as Iceberg's transforms spell it
//
// All the names are read together, since one value seldom shows whether a key is a date.
package period

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// KeyOption is the option of a rule that names the partition key to read.
const KeyOption = "time_key"

const null = "__HIVE_DEFAULT_PARTITION__"

// Period is the time that a partition holds, from Start until just before End.
type Period struct{ Start, End time.Time }

// Of returns the period of each partition that has one. Those whose value is NULL or no date are left out.
// It fails if there are partitions and none has a period, or if there is more than one reading.
// key, unless empty, is the partition key that holds the date or its year.
func Of(partitions []string, key string) (map[string]Period, error) {
	periods := map[string]Period{}
	layouts, dated := layoutsOf(partitions), false
	for _, l := range layouts {
		stamps, err := l.read(key)
		if err != nil {
			return nil, err
		}
		dated = dated || stamps != nil
		for name, s := range stamps {
			periods[name] = s.period()
		}
	}
	switch {
	case dated || len(partitions) == 0:
		return periods, nil
	case len(layouts) == 0:
		return nil, types.Errorf(types.InvalidParameterValue, "the table has no partitions, so it has none by time")
	case key != "":
		return nil, types.Errorf(types.InvalidDatetimeFormat, `the table has no partition key "%s" that holds dates`, key).WithHint(spellingHint)
	}
	return nil, types.Errorf(types.InvalidDatetimeFormat, `no key of partition "%s" holds a date`, layouts[0].names[0]).WithHint(spellingHint)
}

const spellingHint = "Dates are read as in 2026-01-31, 20260131, 2026/01/31, 2026-01 and 2026-01-31-07, or from the keys year, month, day and hour."

// layout is the partitions that have the same keys. A table whose partitioning has changed has several.
type layout struct {
	keys, names []string
	// values has a list for each key, with an entry for each name.
	values [][]string
}

func layoutsOf(partitions []string) []*layout {
	byKeys := map[string]*layout{}
	for _, name := range partitions {
		if name == "" {
			continue
		}
		var keys, values []string
		for segment := range strings.SplitSeq(name, "/") {
			key, value, _ := strings.Cut(segment, "=")
			keys, values = append(keys, unescaped(key)), append(values, unescaped(value))
		}
		id := strings.Join(keys, "\x00")
		if byKeys[id] == nil {
			byKeys[id] = &layout{keys: keys, values: make([][]string, len(keys))}
		}
		l := byKeys[id]
		l.names = append(l.names, name)
		for i, value := range values {
			l.values[i] = append(l.values[i], value)
		}
	}
	return slices.SortedFunc(maps.Values(byKeys), func(a, b *layout) int { return slices.Compare(a.keys, b.keys) })
}

func unescaped(text string) string {
	plain, _ := url.PathUnescape(text)
	return cmp.Or(plain, text)
}

// reading is what one key, with those that refine it, says of each partition.
type reading struct {
	key    string
	stamps map[string]stamp
}

// read returns nil if no key holds dates.
func (l *layout) read(wanted string) (map[string]stamp, error) {
	var readings []reading
	var doubt error
	for i, key := range l.keys {
		if wanted != "" && !strings.EqualFold(key, wanted) {
			continue
		}
		stamps, err := readKey(key, l.names, l.values[i], wanted != "")
		if doubt = cmp.Or(doubt, err); len(stamps) > 0 {
			l.refine(key, stamps)
			readings = append(readings, reading{key, stamps})
		}
	}
	if doubt != nil || readings == nil {
		return nil, doubt
	}
	finest := readings[0]
	for _, other := range readings[1:] {
		if other.within(finest) {
			finest = other
		} else if !finest.within(other) {
			return nil, types.Errorf(types.AmbiguousColumn, `partition keys "%s" and "%s" both hold dates`, finest.key, other.key).
				WithHint("Name one of them with " + KeyOption + ".")
		}
	}
	return finest.stamps, nil
}

// within reports whether another reading says nothing that this one does not, as month=2026-01 beside dt=2026-01-31.
func (r reading) within(outer reading) bool {
	for name, s := range r.stamps {
		if o, dated := outer.stamps[name]; dated && (s.start.Before(o.start) || s.period().End.After(o.period().End)) {
			return false
		}
	}
	return true
}

// refine narrows the stamps of a key by the keys that count months, days and hours within it.
func (l *layout) refine(key string, stamps map[string]stamp) {
	for _, u := range []unit{month, day, hour} {
		part := l.partOf(key, u)
		if part < 0 {
			continue
		}
		for i, name := range l.names {
			if s, dated := stamps[name]; dated && s.unit == u-1 {
				stamps[name] = s.narrowed(l.values[part][i])
			}
		}
	}
}

// partOf returns the place of the key that counts a unit for another, or -1. So order_month goes with order_year, and ship_month does not.
func (l *layout) partOf(key string, u unit) int {
	subject, _ := splitKey(key)
	for _, wanted := range []string{subject, ""} {
		if i := slices.IndexFunc(l.keys, func(other string) bool {
			s, word := splitKey(other)
			return other != key && s == wanted && slices.Contains(unitWords[u], word)
		}); i >= 0 {
			return i
		}
	}
	return -1
}

// splitKey returns the last word of a key, and what comes before it.
func splitKey(key string) (subject, word string) {
	key = strings.ToLower(key)
	i := strings.LastIndexByte(key, '_')
	return key[:i+1], key[i+1:]
}
