package text

import (
	"math"
	"regexp"
	"strconv"

	"github.com/dowser/dowser/types"
)

// Spreadsheets keep a date as a count of days, and write that out if the cell has lost its format.
const (
	// These are the numbers of 1970-01-01 in the two systems.
	serial1900, serial1904 = 25569, 24107
	noSerials              = -1
)

var dateName = regexp.MustCompile(`(?i)^day$|(^|[ _])(date|timestamp)$|(?-i:[a-z]Date$)|datum$|^date[ _]of[ _]|ed[ _]?at$`)

// mayBeSerial reports whether the number would be a date from 1982 to 2064.
func (n *number) mayBeSerial() bool {
	return len(n.whole) == 5 && n.whole[0] >= '3' && n.whole[0] <= '5' && !n.negative && !n.scientific && n.unit == ""
}

// mayBeSerials reports whether a column has numbers that may all be serial dates, and nothing else but dates.
func (p *profile) mayBeSerials() bool {
	return p.Seen&^(isDate|isTimestamp) == isNumber && !p.NoSerial && p.Either == 0
}

// holdsSerials reports whether the column's name, or dates beside the numbers, show that they are.
func (p *profile) holdsSerials() bool {
	return p.mayBeSerials() && (p.Seen != isNumber || dateName.MatchString(p.Name))
}

func (p *profile) serialType() types.Type {
	if p.Scale > 0 || p.Seen&isTimestamp != 0 {
		return types.Of(types.Timestamp)
	}
	return types.Of(types.Date)
}

// serial reads the number as days from an epoch, to the millisecond, as spreadsheets keep time.
func (n *number) serial(epoch int64) (moment, bool) {
	// Excel counts a 29 February 1900, so what comes before is off by a day. Its last date is in 9999.
	const first, last = 61, 2_958_465
	days, err := strconv.ParseFloat(n.String(), 64)
	day, clock := types.SplitDays(int64(math.Round(days*types.MicrosPerDay/1000)) * 1000)
	m := moment{days: [3]int64{day - epoch}, orders: dayFirst, fixed: true, clock: clock}
	return m, err == nil && days >= first && days <= last && n.either == 0 && n.unit == ""
}
