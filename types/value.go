package types

import (
	"math"
	"math/big"
	"strings"
)

// Value is one SQL value. The zero Value is NULL. Scalars need no allocation,
// so values can be passed by the million.
type Value struct {
	kind   Kind
	scale  uint8
	lo, hi int64
	bytes  string
	items  *[]Value
}

// Null is the NULL of every type.
var Null Value

// The infinities of dates and timestamps, as the engine holds them.
const (
	DateInfinity      = math.MaxInt32
	TimestampInfinity = math.MaxInt64
)

// Lengths of time, in microseconds.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerDay    = 86_400 * MicrosPerSecond
)

// Int128 is a signed integer of 128 bits.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// Int64 narrows n, and reports whether it fits.
func (n Int128) Int64() (int64, bool) { return int64(n.Lo), n.Hi == int64(n.Lo)>>63 }

// Big returns n as a new big.Int.
func (n Int128) Big() *big.Int {
	b := big.NewInt(n.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(n.Lo))
}

// Int128FromBig narrows b, and reports whether it fits.
func Int128FromBig(b *big.Int) (Int128, bool) {
	hi := new(big.Int).Rsh(b, 64)
	lo := new(big.Int).And(b, new(big.Int).SetUint64(math.MaxUint64))
	return Int128{Hi: hi.Int64(), Lo: lo.Uint64()}, hi.IsInt64()
}

// Span is the value of an interval.
type Span struct {
	Months, Days int32
	Micros       int64
}

// NewBool returns a Bool.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Bool, lo: 1}
	}
	return Value{kind: Bool}
}

// NewInt returns a value of a kind that is held as an integer: the integers,
// Date (days from 1970-01-01), Time (microseconds from midnight), and both
// timestamps (microseconds from 1970-01-01).
func NewInt(k Kind, n int64) Value { return Value{kind: k, lo: n} }

// NewFloat returns a Float4, Float8 or Quotient.
func NewFloat(k Kind, f float64) Value { return Value{kind: k, lo: int64(math.Float64bits(f))} }

// NewNumeric returns unscaled / 10^scale.
func NewNumeric(unscaled Int128, scale int) Value {
	return Value{kind: Numeric, scale: uint8(scale), lo: int64(unscaled.Lo), hi: unscaled.Hi}
}

// NewString returns a value of a kind that is held as bytes: the strings,
// Bytea, JSON, JSONB, and UUID (its 16 bytes).
func NewString(k Kind, s string) Value { return Value{kind: k, bytes: s} }

// NewText returns a Text.
func NewText(s string) Value { return NewString(Text, s) }

// NewInterval returns an Interval.
func NewInterval(s Span) Value {
	return Value{kind: Interval, lo: s.Micros, hi: int64(s.Months)<<32 | int64(uint32(s.Days))}
}

// NewNested returns an Array of elements, a Struct of its fields in order, or
// a Map of keys and values in turn.
func NewNested(k Kind, items []Value) Value { return Value{kind: k, items: &items} }

// Kind returns the value's kind, which is Unknown for NULL.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == Unknown }

// Bool returns what NewBool was given.
func (v Value) Bool() bool { return v.lo != 0 }

// Int returns what NewInt was given.
func (v Value) Int() int64 { return v.lo }

// Float returns what NewFloat was given.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Numeric returns an exact number of any kind as unscaled / 10^scale.
func (v Value) Numeric() (unscaled Int128, scale int) {
	if v.kind != Numeric {
		return Int128Of(v.lo), 0
	}
	return Int128{Hi: v.hi, Lo: uint64(v.lo)}, int(v.scale)
}

// Str returns what NewString was given.
func (v Value) Str() string { return v.bytes }

// Interval returns what NewInterval was given.
func (v Value) Interval() Span {
	return Span{Months: int32(v.hi >> 32), Days: int32(v.hi), Micros: v.lo}
}

// Items returns what NewNested was given, and nil for other values.
func (v Value) Items() []Value {
	if v.items == nil {
		return nil
	}
	return *v.items
}

// Clone returns a copy that outlives the Batch that v came from.
func (v Value) Clone() Value {
	v.bytes = strings.Clone(v.bytes)
	if v.items != nil {
		items := make([]Value, len(*v.items))
		for i, item := range *v.items {
			items[i] = item.Clone()
		}
		v.items = &items
	}
	return v
}
