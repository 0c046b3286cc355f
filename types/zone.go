package types

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // for systems that have no zone files
)

// posixZone is a label and an offset west of Greenwich, as in UTC+3 or <+05:30>-05:30.
var posixZone = regexp.MustCompile(`^(?:<([^>]*)>|([a-zA-Z]*))([-+]?)(\d{1,3})(?::([0-5]?\d))?(?::([0-5]?\d))?$`)

// FindZone returns the time zone of an IANA name, or of a fixed offset in the
// POSIX style. The zone's String finds it again. It forgives the wrong case in
// names that are all capitals or capitalise each word, as most do.
func FindZone(name string) (*time.Location, bool) {
	if m := posixZone.FindStringSubmatch(name); m != nil {
		seconds := atoi(m[4])*3600 + atoi(m[5])*60 + atoi(m[6])
		if m[3] != "-" {
			seconds = -seconds
		}
		return time.FixedZone(strings.ToUpper(name), seconds), atoi(m[4]) < 7*24
	}
	titled := []byte(strings.ToLower(name))
	for i, c := range titled {
		if c >= 'a' && c <= 'z' && (i == 0 || strings.IndexByte("/_-", titled[i-1]) >= 0) {
			titled[i] = c - 'a' + 'A'
		}
	}
	if name == "" || string(titled) == "Local" {
		return nil, false
	}
	for _, spelling := range []string{name, string(titled), strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, true
		}
	}
	return nil, false
}

// LocalToInstant converts a finite timestamp on a zone's clocks to one with
// time zone. As in Postgres, a time that the clocks skipped takes the offset
// from before the change, and one that they repeated takes the offset from after.
func LocalToInstant(local int64, zone *time.Location) int64 {
	offsetAt := func(micros int64) int64 {
		_, seconds := time.UnixMicro(micros).In(zone).Zone()
		return int64(seconds) * MicrosPerSecond
	}
	if after := offsetAt(local + MicrosPerDay); offsetAt(local-after) == after {
		return local - after
	}
	instant := local - offsetAt(local-MicrosPerDay)
	if zone.String() == moscowTime { // An abbreviation has its new meaning in the skipped time too.
		return local - offsetAt(instant)
	}
	return instant
}
