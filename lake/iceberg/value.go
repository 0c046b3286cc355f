package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/dowser/dowser/types"
)

// The functions here give a field's exact values, whatever narrower type a file was written under. An exact
// value is a SQL value, except that it keeps nanoseconds. Each reports false for what is no value of the field.

const (
	day = 24 * time.Hour
	// noUnit is the unit of an integer that is not known to count time.
	noUnit time.Duration = 0
)

func (f *field) unit() time.Duration {
	switch {
	case f.nanos:
		return time.Nanosecond
	case f.Type.Kind == types.Date:
		return day
	}
	return time.Microsecond
}

// toSQL drops an exact value's nanoseconds.
func (f *field) toSQL(v types.Value) types.Value {
	if !f.nanos || v.IsNull() {
		return v
	}
	return types.NewInt(v.Kind(), time.Unix(0, v.Int()).UnixMicro())
}

// fromInteger takes a number, the digits of a decimal, or a count of some unit of time.
func (f *field) fromInteger(n int64, unit time.Duration) (types.Value, bool) {
	switch kind := f.Type.Kind; kind {
	case types.Int4, types.Int8:
		return types.NewInt(kind, n), unit == noUnit
	case types.Numeric:
		return types.NewNumeric(types.Int128Of(n), f.Type.Scale), unit == noUnit
	case types.Date, types.Time, types.Timestamp, types.TimestampTZ:
		if unit == noUnit {
			return types.NewInt(kind, n), true
		}
		if unit < f.unit() {
			return types.NewInt(kind, time.Unix(0, n).UnixMicro()), unit == time.Nanosecond && kind != types.Date
		}
		ratio := int64(unit / f.unit())
		return types.NewInt(kind, n*ratio), n >= math.MinInt64/ratio && n <= math.MaxInt64/ratio
	}
	return types.Null, false
}

func (f *field) fromFloat(x float64) (types.Value, bool) {
	if math.IsNaN(x) {
		x = math.NaN() // All NaNs are one value.
	}
	return types.NewFloat(f.Type.Kind, x), f.Type.Kind.IsFloat()
}

// fromBytes takes a string, or the digits of a decimal in big-endian two's complement.
func (f *field) fromBytes(raw []byte) (types.Value, bool) {
	switch kind := f.Type.Kind; {
	case kind == types.Text, kind == types.Bytea, kind == types.UUID && len(raw) == len(uuid.UUID{}):
		return types.NewString(kind, string(raw)), true
	case kind == types.Numeric && len(raw) > 0:
		digits := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		unscaled, fits := types.Int128FromBig(digits)
		return types.NewNumeric(unscaled, f.Type.Scale), fits
	}
	return types.Null, false
}

// fromPartition takes a value of a manifest's partition tuple.
func (f *field) fromPartition(v any) (types.Value, bool) {
	switch v := v.(type) {
	case nil:
		return types.Null, true
	case bool:
		return types.NewBool(v), f.Type.Kind == types.Bool
	case int32:
		return f.fromInteger(int64(v), noUnit)
	case int64:
		return f.fromInteger(v, noUnit)
	case float32:
		return f.fromFloat(float64(v))
	case float64:
		return f.fromFloat(v)
	case ice.Date:
		return f.fromInteger(int64(v), day)
	case ice.Time:
		return f.fromInteger(int64(v), time.Microsecond)
	case ice.Timestamp:
		return f.fromInteger(int64(v), time.Microsecond)
	case ice.TimestampNano:
		return f.fromInteger(int64(v), time.Nanosecond)
	case ice.DecimalLiteral:
		unscaled := types.Int128{Hi: v.Val.HighBits(), Lo: v.Val.LowBits()}
		return types.NewNumeric(unscaled, v.Scale), f.Type.Kind == types.Numeric && f.Type.Scale == v.Scale
	case uuid.UUID:
		return f.fromBytes(v[:])
	case []byte:
		return f.fromBytes(v)
	case string:
		if f.Type.Kind == types.UUID {
			id, err := uuid.Parse(v)
			return types.NewString(types.UUID, string(id[:])), err == nil
		}
		return types.NewText(v), f.Type.Kind == types.Text
	}
	return types.Null, false
}

// fromJSON takes a default value. The parts of a nested one are SQL values.
func (f *field) fromJSON(raw json.RawMessage) (types.Value, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return types.Null, nil
	}
	if f.Type.Kind.IsNested() {
		return f.nestedFromJSON(raw)
	}
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return types.Null, err
		}
	}
	switch {
	case f.Type.Kind == types.Bytea:
		bytes, err := hex.DecodeString(text)
		return types.NewString(types.Bytea, string(bytes)), err
	case f.nanos:
		if !strings.Contains(text, "T") { // It was a date when the default was set.
			text += "T00:00:00"
		}
		if f.Type.Kind == types.Timestamp {
			text += "Z"
		}
		t, err := time.Parse(time.RFC3339Nano, text)
		return types.NewInt(f.Type.Kind, t.UnixNano()), err
	}
	return types.Parse(text, f.Type, nil)
}

func (f *field) nestedFromJSON(raw json.RawMessage) (types.Value, error) {
	var items []types.Value
	var failure error
	add := func(part *field, raw json.RawMessage) {
		v, err := part.fromJSON(raw)
		items, failure = append(items, part.toSQL(v)), errors.Join(failure, err)
	}
	switch f.Type.Kind {
	case types.Array:
		var elements []json.RawMessage
		failure = json.Unmarshal(raw, &elements)
		for _, element := range elements {
			add(f.parts[0], element)
		}
	case types.Map:
		var entries struct{ Keys, Values []json.RawMessage }
		if failure = json.Unmarshal(raw, &entries); len(entries.Keys) != len(entries.Values) {
			return types.Null, errors.New("keys and values differ in number")
		}
		for i := range entries.Keys {
			add(f.parts[0], entries.Keys[i])
			add(f.parts[1], entries.Values[i])
		}
	default:
		var byID map[string]json.RawMessage
		failure = json.Unmarshal(raw, &byID)
		for _, part := range f.parts {
			if given, ok := byID[strconv.Itoa(part.id())]; ok {
				add(part, given)
			} else {
				items = append(items, part.Default)
			}
		}
	}
	return types.NewNested(f.Type.Kind, items), failure
}
