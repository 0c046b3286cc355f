package duckdb

import (
	"encoding/binary"
	"math"
	"math/big"
	"unicode/utf8"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// writer fills the vector that a Function returns.
type writer struct {
	target  capi.Vector
	typ     types.Type
	storage storage
	data    unsafe.Pointer
	// parts write a struct's fields.
	parts []writer
}

func newWriter(target capi.Vector, t types.Type) (writer, error) {
	w := writer{target: target, typ: t}
	if t.Kind == types.Struct {
		w.storage, w.parts = storedStruct, make([]writer, len(t.Fields))
		for i, field := range t.Fields {
			var err error
			if w.parts[i], err = newWriter(capi.StructVectorGetChild(target, capi.IdxT(i)), field.Type); err != nil {
				return w, err
			}
		}
		return w, nil
	}
	layout, err := newVector(capi.VectorGetColumnType(target), t)
	w.storage, w.data = layout.storage, capi.VectorGetData(target)
	return w, err
}

func (w *writer) set(row int, v types.Value) error {
	if v.IsNull() {
		w.setNull(row)
		return nil
	}
	if !w.accepts(v) {
		return types.Errorf(types.InternalError, "a function returned %s in place of %s", v.Kind(), w.typ)
	}
	switch w.storage {
	case storedBool:
		*entry[bool](w.data, row) = v.Bool()
	case storedFloat32:
		*entry[float32](w.data, row) = float32(v.Float())
	case storedFloat64:
		*entry[float64](w.data, row) = v.Float()
	case storedInterval:
		*entry[types.Span](w.data, row) = v.Interval()
	case storedUUID:
		b := []byte(v.Str())
		*entry[hugeint](w.data, row) = hugeint{
			upper: int64(binary.BigEndian.Uint64(b)) ^ math.MinInt64,
			lower: binary.BigEndian.Uint64(b[8:]),
		}
	case storedString:
		return w.setString(row, v.Str())
	case storedStruct:
		for i, item := range v.Items() {
			if err := w.parts[i].set(row, item); err != nil {
				return err
			}
		}
	case storedList, storedMap:
		return w.setList(row, v.Items())
	default:
		return w.setInteger(row, v)
	}
	return nil
}

func (w *writer) accepts(v types.Value) bool {
	got, want := v.Kind(), w.typ.Kind
	switch {
	case got == want:
		return want != types.Struct || len(v.Items()) == len(w.parts)
	case want.IsExact():
		return got.IsInteger()
	case want.IsFloat():
		return got.IsFloat()
	}
	return w.storage == storedString && engineTypes[got] == engineTypes[want]
}

func (w *writer) setNull(row int) {
	capi.VectorEnsureValidityWritable(w.target)
	*entry[uint64](capi.VectorGetValidity(w.target), row>>6) &^= 1 << (row & 63)
	for i := range w.parts {
		w.parts[i].setNull(row)
	}
}

func (w *writer) setString(row int, s string) error {
	if w.typ.Kind != types.Bytea && !utf8.ValidString(s) {
		return types.Errorf(types.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	capi.UnsafeVectorAssignStringElementLen(w.target, capi.IdxT(row), unsafe.Slice(unsafe.StringData(s), len(s)))
	return nil
}

func (w *writer) setInteger(row int, v types.Value) error {
	n, scale := v.Numeric()
	if w.typ.Kind == types.Numeric {
		var err error
		if n, err = rescale(n, scale, w.typ); err != nil {
			return err
		}
	} else if !fits(v.Int(), w.typ.Kind) {
		return types.Errorf(types.NumericValueOutOfRange, "%s out of range", w.typ.Kind)
	}
	switch w.storage {
	case storedInt16:
		*entry[int16](w.data, row) = int16(n.Lo)
	case storedInt32:
		*entry[int32](w.data, row) = int32(n.Lo)
	case storedInt64:
		*entry[int64](w.data, row) = int64(n.Lo)
	default:
		*entry[hugeint](w.data, row) = hugeint{lower: n.Lo, upper: n.Hi}
	}
	return nil
}

// rescale gives n / 10^scale the scale of t, rounding half away from zero.
func rescale(n types.Int128, scale int, t types.Type) (types.Int128, error) {
	power := func(exponent int) *big.Int {
		return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
	}
	b := n.Big()
	if scale < t.Scale {
		b.Mul(b, power(t.Scale-scale))
	} else if scale > t.Scale {
		divisor := power(scale - t.Scale)
		half := new(big.Int).Mul(new(big.Int).Rsh(divisor, 1), big.NewInt(int64(b.Sign())))
		b.Quo(b.Add(b, half), divisor)
	}
	if b.CmpAbs(power(t.Precision)) >= 0 {
		return n, types.Errorf(types.NumericValueOutOfRange, "numeric field overflow")
	}
	n, _ = types.Int128FromBig(b)
	return n, nil
}

// setList appends a list's elements, or a map's pairs, to the child vector.
func (w *writer) setList(row int, items []types.Value) error {
	elem := w.typ.Elem()
	if w.storage == storedMap {
		elem = types.StructOf(w.typ.Fields...)
		pairs := make([]types.Value, len(items)/2)
		for i := range pairs {
			pairs[i] = types.NewNested(types.Struct, items[2*i:2*i+2])
		}
		items = pairs
	}
	offset := capi.ListVectorGetSize(w.target)
	size := offset + capi.IdxT(len(items))
	if capi.ListVectorReserve(w.target, size) == capi.StateError || capi.ListVectorSetSize(w.target, size) == capi.StateError {
		return types.Errorf(types.OutOfMemory, "out of memory")
	}
	*entry[listEntry](w.data, row) = listEntry{offset: uint64(offset), length: uint64(len(items))}
	// Reserving may have moved the child's data.
	child, err := newWriter(capi.ListVectorGetChild(w.target), elem)
	for i := 0; i < len(items) && err == nil; i++ {
		err = child.set(int(offset)+i, items[i])
	}
	return err
}
