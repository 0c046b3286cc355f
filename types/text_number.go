package types

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

const maxInt128Digits = 39

var (
	// radixInteger is an integer in base 2, 8 or 16.
	radixInteger   = regexp.MustCompile(`^[-+]?0(?:[xX](?:_?[0-9a-fA-F])+|[oO](?:_?[0-7])+|[bB](?:_?[01])+)$`)
	groupedInteger = regexp.MustCompile(`^[-+]?\d+(?:_\d+)+$`)
	decimalNumber  = regexp.MustCompile(`^([-+]?)(\d+(?:_\d+)*)?(?:\.(\d+(?:_\d+)*)?)?(?:[eE]([-+]?\d+))?$`)
	notFinite      = regexp.MustCompile(`(?i)^(?:nan|[-+]?inf(?:inity)?)$`)
)

func parseInteger(text string, k Kind) (Value, error) {
	digits, size := strings.Trim(text, whitespace), 8*int(pgTypes[k].size)
	n, err := strconv.ParseInt(digits, 10, size)
	switch {
	case err == nil:
	case radixInteger.MatchString(digits):
		n, err = strconv.ParseInt(digits, 0, size)
	case groupedInteger.MatchString(digits):
		n, err = strconv.ParseInt(strings.ReplaceAll(digits, "_", ""), 10, size)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return Null, Errorf(NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, k)
	case err != nil:
		return Null, invalidInput(k, text)
	}
	return NewInt(k, n), nil
}

func parseFloat(text string, k Kind) (Value, error) {
	number, size := strings.Trim(text, whitespace), 64
	if k == Float4 {
		size = 32
	}
	f, err := strconv.ParseFloat(number, size)
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	switch {
	case errors.Is(err, strconv.ErrSyntax), strings.Contains(number, "_"):
		return Null, invalidInput(k, text)
	case err != nil, f == 0 && strings.ContainsAny(mantissa, "123456789"):
		return Null, Errorf(NumericValueOutOfRange, `"%s" is out of range for type %s`, number, k)
	case k == Quotient && significantDigits(mantissa) != significantDigits(strconv.FormatFloat(f, 'f', -1, 64)):
		return Null, Errorf(FeatureNotSupported, `"%s" has more digits than a numeric without a precision keeps`, number).
			WithHint("Cast it to numeric(precision, scale).")
	}
	return NewFloat(k, f), nil
}

// significantDigits returns the digits of a number from the first to the last that is not zero.
func significantDigits(number string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, number), "0")
}

// parseDecimal reads a number of any size as unscaled / 10^scale, with a scale that is not negative.
func parseDecimal(text string) (unscaled *big.Int, scale int, err error) {
	const maxExponent = 16383
	number := strings.Trim(text, whitespace)
	m := decimalNumber.FindStringSubmatch(number)
	switch {
	case m != nil && m[2]+m[3] != "":
	case radixInteger.MatchString(number):
		unscaled, _ = new(big.Int).SetString(number, 0)
		return unscaled, 0, nil
	case notFinite.MatchString(number):
		return nil, 0, Errorf(FeatureNotSupported, `numeric value "%s" is not supported`, number).
			WithHint("Use double precision.")
	default:
		return nil, 0, invalidInput(Numeric, text)
	}
	fraction := strings.ReplaceAll(m[3], "_", "")
	exponent, err := strconv.Atoi(m[4])
	if (err != nil && m[4] != "") || max(exponent, -exponent, len(fraction), len(m[2])) > maxExponent {
		return nil, 0, Errorf(NumericValueOutOfRange, "value overflows numeric format")
	}
	unscaled, _ = new(big.Int).SetString(m[1]+strings.ReplaceAll(m[2], "_", "")+fraction, 10)
	scale = len(fraction) - exponent
	return rescale(unscaled, scale, max(scale, 0)), max(scale, 0), nil
}

// rescale changes the scale of n in place, rounding halves away from zero.
func rescale(n *big.Int, from, to int) *big.Int {
	if to >= from {
		return n.Mul(n, Pow10(to-from))
	}
	half := Pow10(from - to - 1)
	half.Mul(half, big.NewInt(int64(5*n.Sign())))
	return n.Quo(n.Add(n, half), Pow10(from-to))
}

func parseNumeric(text string, t Type) (Value, error) {
	unscaled, scale, err := parseDecimal(text)
	if err != nil {
		return Null, err
	}
	if t.Precision > 0 {
		unscaled, scale = rescale(unscaled, scale, t.Scale), t.Scale
		if unscaled.CmpAbs(Pow10(t.Precision)) >= 0 {
			bound := "1"
			if t.Precision > t.Scale {
				bound = fmt.Sprintf("10^%d", t.Precision-t.Scale)
			}
			return Null, Errorf(NumericValueOutOfRange, "numeric field overflow").WithDetail(fmt.Sprintf(
				"A field with precision %d, scale %d must round to an absolute value less than %s.", t.Precision, t.Scale, bound))
		}
	}
	if scale > MaxPrecision || unscaled.CmpAbs(Pow10(MaxPrecision)) >= 0 {
		return Null, Errorf(NumericValueOutOfRange, "value overflows numeric format").
			WithDetail(fmt.Sprintf("A numeric holds at most %d digits.", MaxPrecision))
	}
	narrow, _ := Int128FromBig(unscaled)
	return NewNumeric(narrow, scale), nil
}

// AppendDigits appends the decimal digits of n, without a sign.
func (n Int128) AppendDigits(buf []byte) []byte {
	hi, lo := uint64(n.Hi), n.Lo
	if n.Hi < 0 {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		hi = -hi - borrow
	}
	if hi == 0 {
		return strconv.AppendUint(buf, lo, 10)
	}
	// The magnitude is at most 2^127, so the quotient fits in 64 bits.
	upper, lower := bits.Div64(hi, lo, 1e19)
	return appendPadded(strconv.AppendUint(buf, upper, 10), lower, 19)
}

// appendPadded appends n with leading zeros up to the given width.
func appendPadded(buf []byte, n uint64, width int) []byte {
	if width == 2 && n < 100 {
		return append(buf, byte('0'+n/10), byte('0'+n%10))
	}
	var space [20]byte
	digits := strconv.AppendUint(space[:0], n, 10)
	return append(appendZeros(buf, width-len(digits)), digits...)
}

func appendZeros(buf []byte, n int) []byte {
	for range n {
		buf = append(buf, '0')
	}
	return buf
}

func appendNumeric(buf []byte, v Value) []byte {
	unscaled, scale := v.Numeric()
	if n, ok := unscaled.Int64(); ok {
		return AppendScaled(buf, n, scale)
	}
	var space [maxInt128Digits]byte
	return appendDecimal(buf, unscaled.Hi < 0, unscaled.AppendDigits(space[:0]), scale)
}

func appendDecimal(buf []byte, negative bool, digits []byte, scale int) []byte {
	if negative {
		buf = append(buf, '-')
	}
	switch whole := len(digits) - scale; {
	case scale == 0:
		return append(buf, digits...)
	case whole > 0:
		return append(append(append(buf, digits[:whole]...), '.'), digits[whole:]...)
	default:
		return append(appendZeros(append(buf, "0."...), -whole), digits...)
	}
}

// appendFloat prints the shortest text that reads back as f.
func appendFloat(buf []byte, f float64, k Kind) []byte {
	size, smallest, limit := 64, 1e-4, 1e15
	if k == Float4 {
		size, smallest, limit = 32, float64(float32(1e-4)), 1e6
	}
	switch magnitude := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case f != 0 && (magnitude < smallest || magnitude >= limit):
		out := strconv.AppendFloat(buf, f, 'e', -1, size)
		for isHalfway(out[len(buf):], magnitude, size) {
			mantissa, _, _ := bytes.Cut(out[len(buf):], []byte("e"))
			_, decimals, _ := bytes.Cut(mantissa, []byte("."))
			out = strconv.AppendFloat(buf, f, 'e', len(decimals)+1, size)
		}
		return out
	}
	return strconv.AppendFloat(buf, f, 'f', -1, size)
}

// isHalfway reports whether text, in exponent form, lies exactly between a
// float and its neighbour, as 1e+23 does. Go prints such text; Postgres adds digits.
func isHalfway(text []byte, magnitude float64, size int) bool {
	precision := 53
	if size == 32 {
		precision = 24
	}
	fraction, twos := math.Frexp(magnitude)
	if twos <= precision {
		return false
	}
	var digits uint64
	mantissa, exponent, _ := bytes.Cut(text, []byte("e+"))
	tens := atoi(string(exponent)) + 1
	for _, c := range mantissa {
		if c >= '0' {
			digits, tens = digits*10+uint64(c-'0'), tens-1
		}
	}
	// Compare both as an odd number times a power of two.
	halves, zeros := uint64(math.Ldexp(fraction, precision+1)), bits.TrailingZeros64(digits)
	odd, fives := digits>>zeros, tens
	for ; fives > 0 && odd < halves; fives-- {
		odd *= 5
	}
	return fives == 0 && zeros+tens == twos-precision-1 && (odd == halves+1 || odd == halves-1)
}

// appendQuotient prints f with the scale that Postgres gives most quotients of
// its size: 16 decimals for a value below 10000, and four more or fewer with
// each power of 10000. Digits beyond a double's are zeros.
func appendQuotient(buf []byte, f float64, unpadded bool) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return appendFloat(buf, f, Float8)
	}
	weight := -1.0
	if f == 0 {
		f = 0 // A numeric has no negative zero.
	} else if magnitude := math.Abs(f); magnitude != 1 {
		weight = math.Floor(math.Log10(magnitude) / 4)
	}
	scale, start := max(16-4*int(weight), 0), len(buf)
	buf = strconv.AppendFloat(buf, f, 'f', -1, 64)
	point := bytes.IndexByte(buf[start:], '.')
	switch {
	case unpadded:
	case point >= 0:
		return appendZeros(buf, scale-(len(buf)-start-point-1))
	case scale > 0:
		return appendZeros(append(buf, '.'), scale)
	}
	return buf
}
