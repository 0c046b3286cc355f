package types

import (
	"strings"
	"time"
	_ "time/tzdata" // for systems that have no zone files
)

// FindZone returns the IANA time zone of the given name. It forgives the wrong
// case in names that are all capitals or capitalise each word, as most do.
func FindZone(name string) (*time.Location, bool) {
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
	return local - offsetAt(local-MicrosPerDay)
}
