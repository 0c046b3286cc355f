package types

import "slices"

// TextBatch is a Batch that prints its commonest values without making a Value of each.
type TextBatch interface {
	Batch
	// AppendPlain appends a value as AppendText would. It reports false,
	// and appends nothing, for NULL and for whatever it leaves to AppendText.
	AppendPlain(buf []byte, row, column int) ([]byte, bool)
}

// maxInt64Digits is the most digits of an int64.
const maxInt64Digits = 19

// AppendScaled appends n / 10^scale, with scale digits after the point.
func AppendScaled(buf []byte, n int64, scale int) []byte {
	magnitude := uint64(n)
	if n < 0 {
		buf, magnitude = append(buf, '-'), -magnitude
	}
	digits := 1
	for bound := uint64(10); digits < maxInt64Digits && magnitude >= bound; bound *= 10 {
		digits++
	}
	whole, start := max(digits-scale, 1), len(buf)
	end := start + whole + min(scale, 1) + scale
	buf = slices.Grow(buf, end-start)[:end]
	if scale > 0 {
		buf[start+whole] = '.'
		magnitude = putDigits(buf[end-scale:], magnitude)
	}
	putDigits(buf[start:start+whole], magnitude)
	return buf
}

// putDigits fills a field with the last digits of n, and returns the others.
func putDigits(field []byte, n uint64) uint64 {
	i := len(field) - 1
	for ; i > 0; i -= 2 {
		pair := uint8(n % 100)
		field[i-1], field[i], n = '0'+pair/10, '0'+pair%10, n/100
	}
	if i == 0 {
		field[0], n = byte('0'+n%10), n/10
	}
	return n
}

// The days of 0001-01-01 and 9999-12-31.
const (
	firstPlainDay = -719_162
	lastPlainDay  = 2_932_896
)

// AppendPlainDate appends a Date of the years 1 to 9999, and reports whether it is one.
func AppendPlainDate(buf []byte, days int64) ([]byte, bool) {
	if days < firstPlainDay || days > lastPlainDay {
		return buf, false
	}
	// Counted from 0000-03-01, leap days end their years, and five months have 153 days.
	const daysIn400Years, daysIn4Years, marchToJanuary = 146_097, 1461, 306
	quarters := 4*uint32(days-firstPlainDay+marchToJanuary) + 3
	century, inCentury := quarters/daysIn400Years, quarters%daysIn400Years|3
	year, inYear := 100*century+inCentury/daysIn4Years, inCentury%daysIn4Years/4
	month, day := (5*inYear+2)/153+3, (5*inYear+2)%153/5+1
	if month > 12 {
		year, month = year+1, month-12
	}
	return append(buf, byte('0'+year/1000), byte('0'+year/100%10), byte('0'+year/10%10), byte('0'+year%10),
		'-', byte('0'+month/10), byte('0'+month%10), '-', byte('0'+day/10), byte('0'+day%10)), true
}
