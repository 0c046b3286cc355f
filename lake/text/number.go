package text

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/dowser/dowser/types"
)

// mark is a set of decimal marks.
type mark uint8

const (
	point mark = 1 << iota
	comma
)

// number is a number as it was written, less its thousands marks.
type number struct {
	negative        bool
	whole, fraction string
	exponent        int
	scientific      bool
	// special is NaN or an infinity, as strconv spells it.
	special string
	// unit is a currency symbol.
	unit string
	// needs is the decimal mark without which it is no number, if there is one.
	needs mark
	// either is the mark in a number such as 1,234, which is read as a decimal one until settle says otherwise.
	either mark
	// code is set if the number would lose something as one: the zeros of 007, or the plus of a phone number.
	code bool
	// doubtful is set if it is as likely to be something else: (212), 555 123 456 or 192.168.100.200.
	doubtful bool
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return s[:n], s[n:]
}

// readNumber reads trimmed text as a number, however people write one.
func readNumber(s string) (n number, ok bool) {
	if s == "" || s[0]|0x20 >= 'a' && s[0]|0x20 <= 'z' && len(s) > len("infinity") {
		return n, false
	}
	if n.readDigits(s) {
		return n, true
	}
	n = number{}
	s = strings.ReplaceAll(width.Narrow.String(s), "−", "-")
	if inner, opens := strings.CutPrefix(s, "("); opens && strings.HasSuffix(inner, ")") {
		s, n.negative, n.doubtful = trim(inner[:len(inner)-1]), true, true
	}
	s = n.cutUnit(s)
	plus := false
	switch {
	case n.negative:
	case strings.HasPrefix(s, "-"):
		s, n.negative = s[1:], true
	case strings.HasPrefix(s, "+"):
		s, plus = s[1:], true
	case strings.HasSuffix(s, "-"):
		s, n.negative, n.doubtful = s[:len(s)-1], true, true
	}
	switch s = n.cutUnit(s); {
	case strings.EqualFold(s, "nan") && !n.negative:
		return number{special: "NaN"}, true
	case (strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity")) && n.negative:
		return number{special: "-Inf"}, true
	case strings.EqualFold(s, "inf"), strings.EqualFold(s, "infinity"):
		return number{special: "Inf"}, true
	}
	ok = n.readDigits(s)
	const phoneDigits = 7
	n.code = n.code || plus && n.fraction == "" && len(n.whole) >= phoneDigits
	n.doubtful = n.doubtful && n.fraction == "" && n.unit == ""
	return n, ok
}

// readLiteral reads a number of JSON, whose marks say nothing of how its strings are written.
func readLiteral(s string) (number, bool) {
	n, ok := readNumber(s)
	n.settle(point)
	n.needs = 0
	return n, ok
}

func (n *number) cutUnit(s string) string {
	if n.unit != "" {
		return s
	}
	if first, size := utf8.DecodeRuneInString(s); unicode.Is(unicode.Sc, first) {
		n.unit = string(first)
		return trim(s[size:])
	}
	if last, size := utf8.DecodeLastRuneInString(s); unicode.Is(unicode.Sc, last) {
		n.unit = string(last)
		return trim(s[:len(s)-size])
	}
	return s
}

var marks = [utf8.RuneSelf]mark{'.': point, ',': comma}

// readDigits reads a number that has no sign.
func (n *number) readDigits(s string) bool {
	n.whole, s = cutDigits(s)
	n.code = len(n.whole) > 1 && n.whole[0] == '0'
	if s == "" {
		return n.whole != ""
	}
	var thousands rune
	if len(n.whole) >= 1 && len(n.whole) <= 3 && n.whole[0] != '0' {
		lead, rest := n.whole, s
		var groups int
		if thousands, s, groups = n.readGroups(s); groups > 0 && strings.ContainsAny(s, "eE") {
			n.whole, s, thousands = lead, rest, 0 // Thousands are not marked before an exponent.
		}
		isMark := thousands == '.' || thousands == ','
		if isMark && groups == 1 && s == "" {
			n.whole, n.fraction, n.either = lead, rest[1:], marks[thousands]
			return true
		}
		n.doubtful = n.doubtful || s == "" && (thousands == ' ' || thousands == '.')
		if isMark {
			n.needs = (point | comma) &^ marks[thousands]
		}
	}
	if s != "" && (s[0] == '.' || s[0] == ',') && rune(s[0]) != thousands {
		n.needs = marks[s[0]]
		if n.fraction, s = cutDigits(s[1:]); n.fraction == "" {
			return false
		}
	}
	var ok bool
	n.exponent, ok = readExponent(s)
	n.scientific = s != ""
	return ok && len(n.whole)+len(n.fraction) > 0
}

// readGroups adds groups of three digits to the whole part, or of two and then three as in India.
func (n *number) readGroups(s string) (thousands rune, rest string, groups int) {
	separator, size := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(",.' ’\u00A0\u202F\u2009", separator) {
		return 0, s, 0
	}
	rest = s
	for whole, count, prefix := n.whole, 0, s[:size]; strings.HasPrefix(s, prefix); {
		var digits string
		if digits, s = cutDigits(s[size:]); len(digits) != 3 && (len(digits) != 2 || separator != ',' || groups > 0) {
			break
		}
		if len(digits) == 2 && !strings.HasPrefix(s, prefix) {
			break
		}
		if whole, count = whole+digits, count+1; len(digits) == 3 {
			n.whole, thousands, rest, groups = whole, separator, s, count
		}
	}
	return thousands, rest, groups
}

// readExponent reads what is left after a number's digits.
func readExponent(s string) (int, bool) {
	if s == "" {
		return 0, true
	}
	if s[0]|0x20 != 'e' {
		return 0, false
	}
	exponent, err := strconv.ParseInt(s[1:], 10, 16)
	return int(exponent), err == nil
}

// settle reads a number such as 1,234 as the given decimal mark has it.
func (n *number) settle(decimal mark) {
	if n.either != 0 && n.either != decimal {
		n.whole, n.fraction = n.whole+n.fraction, ""
	}
	n.either = 0
}

// digits returns how many digits the number has before and after its point, and how many of them matter.
func (n *number) digits() (whole, scale, significant int) {
	whole = len(strings.TrimLeft(n.whole, "0"))
	fraction := strings.TrimRight(n.fraction, "0")
	if significant = whole + len(fraction); whole == 0 {
		significant = len(strings.TrimLeft(fraction, "0"))
	}
	return max(whole+n.exponent, 0), max(len(n.fraction)-n.exponent, 0), significant
}

// roundedByDouble reports whether it is an integer that no program would print for a double, such as 2^53 + 1.
func (n *number) roundedByDouble() bool {
	const safeDigits = 15
	if len(n.whole) <= safeDigits || n.scientific || strings.TrimRight(n.fraction, "0") != "" {
		return false
	}
	whole := strings.TrimLeft(n.whole, "0")
	f, _ := strconv.ParseFloat("0"+whole, 64)
	return strconv.FormatFloat(f, 'f', 0, 64) != whole && strconv.FormatFloat(f, 'f', -1, 64) != whole
}

// unscaled returns the number times 10^scale, if that is whole and has at most so many digits.
func (n *number) unscaled(scale, precision int) (types.Int128, bool) {
	shift := scale + n.exponent - len(n.fraction)
	if count := len(n.whole) + len(n.fraction) + shift; shift >= 0 && count <= min(precision, 18) {
		var v int64
		for _, part := range [...]string{n.whole, n.fraction} {
			for i := range len(part) {
				v = v*10 + int64(part[i]-'0')
			}
		}
		for range shift {
			v *= 10
		}
		if n.negative {
			v = -v
		}
		return types.Int128Of(v), n.special == ""
	}
	all := strings.TrimLeft(n.whole+n.fraction, "0")
	digits := strings.TrimRight(all, "0")
	if shift += len(all) - len(digits); digits == "" {
		return types.Int128{}, n.special == ""
	}
	if shift < 0 || len(digits)+shift > precision {
		return types.Int128{}, false
	}
	v, _ := new(big.Int).SetString(digits+strings.Repeat("0", shift), 10)
	if n.negative {
		v.Neg(v)
	}
	return types.Int128FromBig(v)
}

// integer returns the number as an int64, if it is one.
func (n *number) integer() (int64, bool) {
	wide, whole := n.unscaled(0, 19)
	v, fits := wide.Int64()
	return v, whole && fits
}

// String spells the number as strconv and Postgres read it.
func (n *number) String() string {
	if n.special != "" {
		return n.special
	}
	sign := ""
	if n.negative {
		sign = "-"
	}
	return sign + "0" + n.whole + "." + n.fraction + "e" + strconv.Itoa(n.exponent)
}
