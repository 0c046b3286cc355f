package types

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // for systems that have no zone files
)

// posixZone is a label and an offset west of Greenwich, as in UTC+3 or <+05:30>-05:30.
var posixZone = regexp.MustCompile(`^(?:<([^>]*)>|([a-zA-Z]*))([-+]?)(\d{1,3})(?::([0-5]?\d))?(?::([0-5]?\d))?$`)

// zoneAbbreviations gives offsets in minutes east of Greenwich.
var zoneAbbreviations = map[string]int{
	"z": 0, "zulu": 0, "ut": 0, "uct": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 60, "cet": 60, "met": 60, "mez": 60, "wat": 60,
	"cest": 120, "mest": 120, "mesz": 120, "eet": 120, "ist": 120, "sast": 120, "eest": 180, "eat": 180, "idt": 180, "msk": 180,
	"pkt": 300, "npt": 345, "ict": 420, "awst": 480, "hkt": 480, "myt": 480, "pht": 480, "jst": 540, "kst": 540,
	"acst": 570, "aest": 600, "acdt": 630, "aedt": 660, "nzst": 720, "nzdt": 780,
	"brst": -120, "ndt": -150, "adt": -180, "brt": -180, "nst": -210, "ast": -240, "edt": -240, "est": -300, "cdt": -300,
	"cot": -300, "pet": -300, "cst": -360, "mdt": -360, "mst": -420, "pdt": -420, "pst": -480, "akdt": -480, "akst": -540, "hst": -600,
}

// AbbreviatedZone returns the fixed offset that an abbreviation such as PST stands for.
func AbbreviatedZone(name string) (*time.Location, bool) {
	minutes, ok := zoneAbbreviations[strings.ToLower(name)]
	return time.FixedZone(strings.ToUpper(name), minutes*60), ok
}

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
	return local - offsetAt(local-MicrosPerDay)
}
