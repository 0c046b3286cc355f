package picture

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// field is something that the text may say of a moment.
type field uint8

const (
	ignored field = iota
	year
	century
	month
	day
	dayOfYear
	weekday
	week
	weekOfMonth
	julian
	hour
	minute
	second
	secondOfDay
	micros
	afternoon
	beforeChrist
	zoneHour
	zoneMinute
	fieldCount
)

// numbers gives the field and the usual width of each keyword that stands for a number.
var numbers = map[string]struct {
	field field
	width int
}{
	"YYYY": {year, 4}, "YYY": {year, 3}, "YY": {year, 2}, "Y": {year, 1}, "CC": {century, 2},
	"IYYY": {year, 4}, "IYY": {year, 3}, "IY": {year, 2}, "I": {year, 1}, "IW": {week, 2}, "ID": {weekday, 1}, "IDDD": {dayOfYear, 3},
	"Q": {ignored, 1}, "MM": {month, 2}, "WW": {week, 2}, "W": {weekOfMonth, 1},
	"DD": {day, 2}, "DDD": {dayOfYear, 3}, "D": {ignored, 1}, "J": {julian, 1},
	"HH": {hour, 2}, "HH12": {hour, 2}, "HH24": {hour, 2}, "MI": {minute, 2}, "SS": {second, 2},
	"SSSS": {secondOfDay, 4}, "SSSSS": {secondOfDay, 5}, "MS": {micros, 3}, "US": {micros, 6},
	"FF1": {micros, 1}, "FF2": {micros, 2}, "FF3": {micros, 3}, "FF4": {micros, 4}, "FF5": {micros, 5}, "FF6": {micros, 6},
	"TZH": {zoneHour, 2}, "TZM": {zoneMinute, 2},
}

// names gives the words that a keyword stands for, which count from 1.
var names = func() map[string][]string {
	all := map[string][]string{
		"AM": {"AM", "PM"}, "PM": {"AM", "PM"}, "A.M.": {"A.M.", "P.M."}, "P.M.": {"A.M.", "P.M."},
		"AD": {"AD", "BC"}, "BC": {"AD", "BC"}, "A.D.": {"A.D.", "B.C."}, "B.C.": {"A.D.", "B.C."},
	}
	for m := time.January; m <= time.December; m++ {
		all["MONTH"], all["MON"] = append(all["MONTH"], m.String()), append(all["MON"], m.String()[:3])
		all["RM"] = append(all["RM"], roman(int(m)))
	}
	for d := range time.Weekday(7) {
		name := ((d + 1) % 7).String()
		all["DAY"], all["DY"] = append(all["DAY"], name), append(all["DY"], name[:3])
	}
	return all
}()

// reader gathers the fields of a text.
type reader struct {
	text, rest string
	fields     [fieldCount]int
	// exact is FX: no blanks are skipped.
	exact, iso, gregorian, twelveHours bool
	// skipped counts the characters passed over that the pattern has yet to account for.
	skipped    int
	yearDigits int
	// precision is the n of FFn.
	precision int
	// zoneSign is 0 when the text has no offset.
	zoneSign int
	zone     *calendar.Zone
}

// Parse is to_date or to_timestamp, as the kind says.
func (p DateTime) Parse(text string, k types.Kind, z *calendar.Zone) (types.Value, error) {
	r := reader{text: text, rest: text, zone: z}
	for i := 0; i < len(p) && r.rest != ""; i++ {
		if err := r.read(p[i], i == 0, p.endsAtSeparator(i)); err != nil {
			return types.Null, err
		}
	}
	c, err := r.civil()
	if err != nil {
		return types.Null, err
	}
	if k == types.Date {
		return c.Date()
	}
	if r.precision > 0 {
		step := int64(powersOfTen[6-r.precision])
		c.Clock = (c.Clock + step/2) / step * step
	}
	if r.zoneSign != 0 {
		c.Clock -= int64(r.zoneSign*(r.fields[zoneHour]*60+r.fields[zoneMinute])) * calendar.Minute
		r.zone = calendar.UTC
	}
	return r.zone.Timestamp(k, c)
}

// endsAtSeparator reports whether the number at p[i] may have any width, since no digit follows it.
func (p DateTime) endsAtSeparator(i int) bool {
	if p[i].trimmed || p[i].ordinal != "" || i+1 == len(p) {
		return true
	}
	_, isNumber := numbers[p[i+1].key]
	return (!isNumber || p[i+1].key == "TZH") && leadingDigits(p[i+1].text) == 0
}

func leadingDigits(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }

func isSeparator(c byte) bool {
	return c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c))
}

func (r *reader) skipBlanks() int {
	before := len(r.rest)
	r.rest = strings.TrimLeft(r.rest, " \t\n\r\v\f")
	return before - len(r.rest)
}

func (r *reader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *reader) read(t token, first, anyWidth bool) error {
	r.exact = r.exact || t.key == "FX"
	if !r.exact && (first || t.key != "") {
		r.skipped += r.skipBlanks()
	}
	switch {
	case t.key == "FX", t.text == "":
	case t.key != "":
		if err := r.keyword(t, anyWidth); err != nil {
			return err
		}
		if t.ordinal != "" {
			r.rest = r.rest[min(2, len(r.rest)):]
		}
		if !r.exact {
			r.skipped = r.skipBlanks()
		}
	case r.exact:
		r.skipCharacter()
	case isSeparator(t.text[0]):
		if r.skipped--; r.rest != "" && isSeparator(r.rest[0]) {
			r.skipCharacter()
			r.skipped++
		}
	case r.skipped > 0:
		r.skipped--
	default:
		r.skipCharacter()
	}
	return nil
}

func (r *reader) keyword(t token, anyWidth bool) error {
	r.iso = r.iso || t.key[0] == 'I'
	r.gregorian = r.gregorian || t.key[0] == 'Y' || strings.Contains(" DD DDD D MM MON MONTH RM W WW ", " "+t.key+" ")
	if r.iso && r.gregorian {
		return types.Errorf(types.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	switch t.key {
	case "MONTH", "MON", "RM":
		return r.name(t, month)
	case "DAY", "DY":
		return r.name(t, weekday)
	case "AM", "PM", "A.M.", "P.M.":
		r.twelveHours = true
		return r.name(t, afternoon)
	case "AD", "BC", "A.D.", "B.C.":
		return r.name(t, beforeChrist)
	case "Y,YYY":
		r.rest, t.key = strings.Replace(r.rest, ",", "", 1), "YYYY"
	case "TZ", "OF":
		return r.offset(t)
	case "TZH":
		r.sign()
	case "TZM":
		r.zoneSign = cmp.Or(r.zoneSign, 1)
	case "HH", "HH12":
		r.twelveHours = true
	}
	return r.number(t, anyWidth)
}

func (r *reader) invalid(t token, width int) error {
	return types.Errorf(types.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, r.rest[:min(width, len(r.rest))], t.text)
}

func (r *reader) set(t token, f field, n int) error {
	if f != ignored && r.fields[f] != 0 && r.fields[f] != n {
		return types.Errorf(types.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, t.text)
	}
	r.fields[f] = n
	return nil
}

func (r *reader) name(t token, f field) error {
	found, length := 0, 0
	for i, name := range names[t.key] {
		if len(name) > length && len(name) <= len(r.rest) && strings.EqualFold(name, r.rest[:len(name)]) {
			found, length = i+1, len(name)
		}
	}
	if found == 0 {
		return r.invalid(t, strings.IndexByte(r.rest+" ", ' '))
	}
	r.rest = r.rest[length:]
	return r.set(t, f, found)
}

func (r *reader) number(t token, anyWidth bool) error {
	r.skipBlanks()
	spec := numbers[t.key]
	sign, digits := cutAny(r.rest, "-", "+")
	length := len(sign) + leadingDigits(digits)
	if length == len(sign) || !anyWidth && length < spec.width {
		return r.invalid(t, spec.width)
	}
	if !anyWidth {
		length = spec.width
	}
	parsed, err := strconv.ParseInt(r.rest[:length], 10, 32)
	if err != nil {
		return types.Errorf(types.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, t.text)
	}
	n := int(parsed)
	switch r.rest = r.rest[length:]; spec.field {
	case micros:
		if t.key == "MS" {
			length = min(length, 3)
		}
		if n *= powersOfTen[max(6-length, 0)]; t.key[0] == 'F' {
			r.precision = spec.width
		}
	case year:
		if r.yearDigits = spec.width; spec.width < 4 && length < 4 {
			n = nearestYear(n)
		}
	}
	return r.set(t, spec.field, n)
}

// nearestYear completes a short year to be near 2020.
func nearestYear(n int) int {
	switch {
	case n < 70, n >= 100 && n < 520:
		return n + 2000
	case n < 100:
		return n + 1900
	}
	return n + 1000
}

// sign reads an offset's sign, which may have been taken for a separator.
func (r *reader) sign() {
	var sign string
	if sign, r.rest = cutAny(r.rest, "+", "-", " "); sign == "" && r.skipped > 0 {
		sign = r.text[len(r.text)-len(r.rest)-1:][:1]
	}
	if r.zoneSign = 1; sign == "-" {
		r.zoneSign = -1
	}
}

func (r *reader) offset(t token) error {
	if rest := strings.TrimLeftFunc(r.rest, unicode.IsLetter); t.key == "TZ" && rest != r.rest {
		word := strings.TrimSuffix(r.rest, rest)
		location, ok := types.AbbreviatedZone(word)
		if !ok {
			return r.invalid(t, len(word))
		}
		r.zone, r.rest = calendar.NewZone(location), rest
		return nil
	}
	r.sign()
	err := r.number(token{key: "TZH", text: t.text}, true)
	if rest, ok := strings.CutPrefix(r.rest, ":"); ok && err == nil {
		r.rest = rest
		return r.number(token{key: "TZM", text: t.text}, true)
	}
	return err
}
