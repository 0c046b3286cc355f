package delta

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// statistics describe a file's columns by their physical names. Tight or wide, they
// hold for the rows that a deletion vector leaves. Rows counts the deleted ones too.
type statistics struct {
	Rows  *int64                     `json:"numRecords"`
	Min   map[string]json.RawMessage `json:"minValues"`
	Max   map[string]json.RawMessage `json:"maxValues"`
	Nulls map[string]json.RawMessage `json:"nullCount"`
}

// side is the way in which a bound may be moved.
type side int

const lower, upper side = -1, 1

const (
	// usualPrefixLength is where Spark cuts the strings in statistics.
	usualPrefixLength = 32
	// doubleError exceeds the relative error of a decimal that has passed through a double.
	doubleError = 1e-14
)

// innerNames are those under which delta-rs counts the NULLs inside lists and
// maps, overwriting the count of any top-level column of that name.
var innerNames = []string{"item", "element", "list", "key", "keys", "value", "values"}

// readStatistics returns a file's rows and bounds. Statistics are optional, so any that are in doubt are left out.
func readStatistics(text string, columns []column) (rows int64, bounds []format.Bounds) {
	var stats statistics
	if json.Unmarshal([]byte(text), &stats) != nil {
		return format.UnknownRows, nil
	}
	rows = format.UnknownRows
	if stats.Rows != nil && *stats.Rows >= 0 {
		rows = *stats.Rows
	}
	bounds = make([]format.Bounds, len(columns))
	for i, c := range columns {
		if c.partition || c.t.Kind.IsNested() {
			continue
		}
		b := format.Bounds{Min: c.bound(stats.Min[c.physical], lower), Max: c.bound(stats.Max[c.physical], upper)}
		if nulls := number(string(stats.Nulls[c.physical])); nulls >= 0 && !c.miscounted {
			b.NoNulls, b.OnlyNulls = nulls == 0, nulls == rows && rows > 0
		}
		bounded := !b.Min.IsNull() || !b.Max.IsNull()
		if contradicts := b.OnlyNulls && bounded || !b.Min.IsNull() && types.Compare(b.Min, b.Max) > 0; !contradicts {
			bounds[i] = b
		}
	}
	return rows, bounds
}

// bound returns a value that is certain to lie on one side of all the column's values, or NULL.
func (c column) bound(raw json.RawMessage, s side) types.Value {
	if len(raw) == 0 {
		return types.Null
	}
	if raw[0] == '"' {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			return types.Null
		}
		switch c.t.Kind {
		case types.Text:
			return textBound(text, c.prefixLength, s)
		case types.Date, types.Timestamp, types.TimestampTZ:
			return timeBound(text, c.t.Kind, s)
		}
		return types.Null
	}
	switch text := string(raw); {
	case c.t.Kind == types.Bool && (text == "true" || text == "false"):
		return types.NewBool(text == "true")
	case c.t.Kind.IsInteger():
		if v, err := types.Parse(text, c.t, nil); err == nil {
			return v
		}
	case c.t.Kind == types.Numeric:
		return decimalBound(text, c.t, s)
	case c.t.Kind.IsFloat() && s == lower: // Writers leave NaN, the greatest value, out of the maximum.
		return c.floatMinimum(text)
	}
	return types.Null
}

func (c column) floatMinimum(text string) types.Value {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return types.Null
	}
	if c.t.Kind == types.Float4 || c.widened { // The text may stand for a float or for a double.
		f = float64(math.Nextafter32(float32(f), float32(math.Inf(-1))))
	}
	return types.NewFloat(c.t.Kind, f)
}

// decimalBound allows for delta-rs, which passes decimals through doubles, and clamps whole ones to 64 bits.
func decimalBound(text string, t types.Type, s side) types.Value {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(f) == 1<<63 {
		return types.Null
	}
	f *= math.Pow10(t.Scale)
	// Values are whole multiples of the last digit, or are rounded to those when they are read.
	f = math.Round(f + float64(s)*math.Abs(f)*doubleError)
	if !(math.Abs(f) < math.Pow10(t.Precision)) {
		return types.Null
	}
	whole, _ := big.NewFloat(f).Int(nil)
	unscaled, _ := types.Int128FromBig(whole)
	return types.NewNumeric(unscaled, t.Scale)
}

// textBound allows for a string that was cut short. U+FFFD is either half of a character
// or a mark of the cut that sorts too low, so nothing is known from there on.
func textBound(text string, prefixLength int, s side) types.Value {
	text, _, cut := strings.Cut(text, string(utf8.RuneError))
	if s == lower || !cut && len(text) < prefixLength {
		return types.NewText(text)
	}
	// Java writes half of a character as a question mark.
	for text = strings.TrimSuffix(text, "?"); text != ""; {
		last, size := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-size]
		if last < utf8.MaxRune && !utf16.IsSurrogate(last+1) {
			return types.NewText(text + string(last+1))
		}
	}
	return types.Null
}

// timeLayouts are the spellings of a timestamp without time zone. A date is one from before the column was widened.
var timeLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04:05Z", time.DateTime, time.DateOnly}

// timeBound allows for timestamps that were cut to milliseconds. It gives no bound before 1900,
// where files may follow the Julian calendar or local mean time although their statistics do not.
func timeBound(text string, k types.Kind, s side) types.Value {
	layouts := timeLayouts
	switch k {
	case types.Date:
		layouts = []string{time.DateOnly}
	case types.TimestampTZ:
		layouts = []string{time.RFC3339}
	}
	for _, layout := range layouts {
		t, err := time.Parse(layout, text)
		if err != nil || t.Year() < 1900 {
			continue
		}
		if k == types.Date {
			return types.NewInt(k, t.UnixMicro()/types.MicrosPerDay)
		}
		slack := time.Millisecond
		if _, offset := t.Zone(); offset != 0 && t.Year() <= 1972 { // Offsets had seconds then, which are not written.
			slack = time.Minute + time.Millisecond
		}
		return types.NewInt(k, t.UnixMicro()+int64(s)*(slack.Microseconds()-1))
	}
	return types.Null
}
