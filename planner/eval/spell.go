package eval

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// Postgres chooses the scale of an inexact result by its size, to keep about 16 digits. These stand for its
// ways of doing so. They lie far apart, so that the sum or greatest of some scales still names one.
const (
	RootScale = 10_000
	// PowerScale is also that of logarithms.
	PowerScale = 100_000
	// SpreadScale is that of a variance or deviation: a quotient's, except that zero has no places.
	SpreadScale   = 1_000_000
	QuotientScale = 10_000_000
)

// floatDigits is how many digits of a double can be trusted.
const floatDigits = 15

func init() {
	whole, spellings := types.Of(types.Int4), types.ArrayOf(types.Of(types.JSON))
	for _, k := range []types.Kind{types.Text, types.JSON} {
		define("spell", types.Of(k), func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
			if k == types.JSON && !isFinite(a[0]) {
				return types.Null, types.Errorf(types.FeatureNotSupported, "numeric NaN and infinities are not supported here")
			}
			return spell(a[0], a[1]), nil
		})
	}
	define("written_scale", whole, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		if a[0].Kind().IsFloat() {
			return writtenScale(strconv.FormatFloat(a[0].Float(), 'e', -1, 64)), nil
		}
		return writtenScale(a[0].Str()), nil
	})
	define("parsed_scale", whole, func(z *calendar.Zone, a []types.Value) (types.Value, error) {
		number, err := parseNumber(z, a)
		return writtenScale(number.Str()), err
	})
	define("extracted_scale", whole, func(_ *calendar.Zone, a []types.Value) (types.Value, error) {
		_, scale := ExtractedDigits(a[0].Str(), a[1].Kind())
		return types.NewInt(types.Int4, int64(scale)), nil
	})
	define("input_spelling", spellings, spellEach(func(_ int, text types.Value, _ []types.Value) (types.Value, error) {
		number, err := types.Parse(text.Str(), types.Of(types.Numeric), nil)
		return types.NewText(string(types.AppendText(nil, number, types.Type{}, nil))), err
	}))
	define("series_spelling", spellings, spellEach(func(i int, v types.Value, scales []types.Value) (types.Value, error) {
		return spell(v, scales[min(i, 1)]), nil
	}))
	define("spellings_among", spellings, spellingsAmong)
}

// ExtractedDigits returns the digits before and after the point in a field of a date or time.
func ExtractedDigits(field string, from types.Kind) (whole, scale int) {
	switch unit := calendar.Unit(field); {
	case unit == "epoch" && from == types.Date:
		return 18, 0
	case unit == "epoch":
		return 18, 6
	case unit == "julian" && from != types.Date:
		return 12, QuotientScale
	case unit == "second":
		return 2, 6
	case unit == "millisecond":
		return 5, 3
	}
	return 12, 0
}

func isFinite(v types.Value) bool {
	return !v.Kind().IsFloat() || !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
}

// writtenScale returns the scale that Postgres gives the text of a number.
func writtenScale(text string) types.Value {
	mantissa, exponent := strings.TrimSpace(text), 0
	if i := strings.IndexAny(mantissa, "eE"); i >= 0 && !strings.ContainsAny(mantissa, "xX") {
		exponent, _ = strconv.Atoi(mantissa[i+1:]) // The conversion itself reports bad text.
		mantissa = mantissa[:i]
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return types.NewInt(types.Int4, int64(min(max(len(fraction)-strings.Count(fraction, "_")-exponent, 0), RootScale-1)))
}

// spell prints a number with so many places.
func spell(v, places types.Value) types.Value {
	var space [48]byte
	text, scale := space[:0], int(places.Int())
	switch {
	case !v.Kind().IsFloat():
		text = types.AppendText(text, v, types.Type{}, nil)
	case scale >= SpreadScale && scale < QuotientScale && v.Float() == 0:
		return types.NewText("0")
	case scale >= SpreadScale || !isFinite(v):
		return types.NewText(string(types.AppendText(text, types.NewFloat(types.Quotient, v.Float()), types.Of(types.Quotient), nil)))
	default:
		scale = scaleBySize(v.Float(), scale)
		text = appendRounded(text, v.Float(), scale)
	}
	point := bytes.IndexByte(text, '.')
	if point < 0 {
		point, text = len(text), append(text, '.')
	}
	for len(text) <= point+scale {
		text = append(text, '0')
	}
	return types.NewText(string(text[:point+min(scale, 1)+scale]))
}

// scaleBySize turns RootScale and PowerScale into the places of a value.
func scaleBySize(f float64, scale int) int {
	size := 0.0
	if f != 0 {
		size = math.Log10(math.Abs(f))
	}
	switch {
	case scale >= PowerScale:
		return max(floatDigits+1-int(size), 0)
	case scale >= RootScale:
		return max(floatDigits-2*int(math.Floor(size/2)), 0)
	}
	return scale
}

// appendRounded prints f with at most so many places, and no more than tell it from its neighbours.
func appendRounded(buf []byte, f float64, scale int) []byte {
	text := strconv.AppendFloat(buf, f, 'f', -1, 64)
	if _, fraction, _ := bytes.Cut(text, []byte(".")); len(fraction) > scale {
		text = strconv.AppendFloat(buf, f, 'f', scale, 64)
	}
	if len(bytes.Trim(text, "-0.")) == 0 {
		return append(buf, '0') // A numeric has no negative zero.
	}
	return text
}

// spellEach makes a function that spells the elements of its first argument, given their places and its other arguments.
func spellEach(one func(i int, v types.Value, others []types.Value) (types.Value, error)) body {
	return func(_ *calendar.Zone, a []types.Value) (_ types.Value, err error) {
		spellings := make([]types.Value, len(a[0].Items()))
		for i, v := range a[0].Items() {
			if !v.IsNull() && err == nil {
				spellings[i], err = one(i, v, a[1:])
			}
		}
		return types.NewNested(types.Array, spellings), err
	}
}

// spellingsAmong spells an array by pairs of a value and its spelling. Of several spellings it takes the longest.
func spellingsAmong(z *calendar.Zone, a []types.Value) (types.Value, error) {
	longest := map[types.Value]types.Value{}
	for _, pair := range a[1].Items() {
		if v, spelling := pair.Items()[0], pair.Items()[1]; len(spelling.Str()) > len(longest[v].Str()) {
			longest[v] = spelling
		}
	}
	return spellEach(func(_ int, v types.Value, _ []types.Value) (types.Value, error) { return longest[v], nil })(z, a)
}
