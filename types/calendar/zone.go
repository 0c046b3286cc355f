package calendar

import (
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// Zone is a time zone with a table of its offsets, which is several times
// quicker to search than its rules are to apply.
type Zone struct {
	Location *time.Location
	// offsets[i] holds from starts[i] to starts[i+1].
	starts, offsets []int64
	fixed           bool
}

// UTC is the zone without an offset.
var UTC = NewZone(time.UTC)

// NewZone tabulates a zone for the years 1970 to 2100.
func NewZone(location *time.Location) *Zone {
	z, at := &Zone{Location: location}, time.Unix(0, 0).In(location)
	for {
		_, seconds := at.Zone()
		z.starts, z.offsets = append(z.starts, at.UnixMicro()), append(z.offsets, int64(seconds)*Second)
		start, end := at.ZoneBounds()
		z.fixed = start.IsZero() && end.IsZero()
		if !end.After(at) || at.Year() > 2100 {
			return z
		}
		at = end
	}
}

// Fixed reports whether the zone's offset never changes.
func (z *Zone) Fixed() bool { return z.fixed }

// IsUTC reports whether the zone's clocks always show UTC.
func (z *Zone) IsUTC() bool { return z.fixed && z.offsets[0] == 0 }

// Offset returns how far the zone's clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.fixed {
		return z.offsets[0]
	}
	if next, _ := slices.BinarySearch(z.starts, instant+1); next > 0 && next < len(z.starts) {
		return z.offsets[next-1]
	}
	_, seconds := time.UnixMicro(instant).In(z.Location).Zone()
	return int64(seconds) * Second
}

// Abbreviation returns what the zone is called at an instant.
func (z *Zone) Abbreviation(instant int64) string {
	name, _ := time.UnixMicro(instant).In(z.Location).Zone()
	if label, _, ok := strings.Cut(name, ">"); ok {
		return label[1:]
	}
	if z.fixed {
		return strings.TrimRight(name, "+-:0123456789")
	}
	return name
}

// Instant converts a finite local time as types.LocalToInstant does.
func (z *Zone) Instant(local int64) int64 {
	if after := z.Offset(local + Day); z.Offset(local-after) == after {
		return local - after
	}
	return types.LocalToInstant(local, z.Location)
}

// Steady reports whether the clocks do not change within two days of an instant.
// Local times then compare with its local time as their instants do with it.
func (z *Zone) Steady(instant int64) bool {
	offset := z.Offset(instant)
	return z.Offset(instant-2*Day) == offset && z.Offset(instant+2*Day) == offset
}

// local returns the local time of a finite timestamp of either kind.
func (z *Zone) local(v types.Value) int64 {
	if v.Kind() == types.TimestampTZ {
		return v.Int() + z.Offset(v.Int())
	}
	return v.Int()
}

// Civil splits a finite date, time or timestamp.
func (z *Zone) Civil(v types.Value) Civil {
	switch v.Kind() {
	case types.Date:
		return CivilOfDate(v.Int())
	case types.Time:
		return Civil{Clock: v.Int()}
	}
	return CivilOf(z.local(v))
}

// moment returns a local time as a value of the given kind.
func (z *Zone) moment(k types.Kind, local int64) types.Value {
	switch days, clock := types.SplitDays(local); k {
	case types.Date:
		return types.NewInt(k, days)
	case types.Time:
		return types.NewInt(k, clock)
	case types.TimestampTZ:
		return types.NewInt(k, z.Instant(local))
	}
	return types.NewInt(k, local)
}

// Timestamp returns c as a timestamp of the given kind.
func (z *Zone) Timestamp(k types.Kind, c Civil) (types.Value, error) {
	local, err := c.Local()
	return z.moment(k, local), err
}
