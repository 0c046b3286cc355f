package duckdb

import (
	"encoding/binary"
	"math"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// storage is how a vector's entries lie in memory.
type storage uint8

const (
	storedNull storage = iota
	storedBool
	storedInt8
	storedInt16
	storedInt32
	storedInt64
	storedInt128
	storedUint8
	storedUint16
	storedUint32
	storedUint64
	storedFloat32
	storedFloat64
	storedString
	storedUUID
	storedInterval
	storedList
	storedMap
	storedStruct
)

// These mirror structs of duckdb.h, as types.Span does duckdb_interval.
type (
	hugeint struct {
		lower uint64
		upper int64
	}
	listEntry struct{ offset, length uint64 }
	// stringEntry holds up to inlineBytes of text from prefix on, and points to any longer.
	stringEntry struct {
		length  uint32
		prefix  [4]byte
		pointer *byte
	}
)

const inlineBytes = 12

func (s *stringEntry) text() string {
	if s.length <= inlineBytes {
		return unsafe.String(&s.prefix[0], s.length)
	}
	return unsafe.String(s.pointer, s.length)
}

// vector reads one column of a chunk in place. It is made once for a pair of
// engine type and wanted type, and attached to each chunk in turn.
type vector struct {
	storage storage
	kind    types.Kind
	scale   int
	// narrows is set when this vector or a child can hold integers too large for their kind.
	narrows bool
	// children are a struct's fields, or the one vector of a list's or a map's entries.
	children []vector

	data     unsafe.Pointer
	validity unsafe.Pointer // nil when no entry is NULL
}

func entry[T any](data unsafe.Pointer, row int) *T {
	var zero T
	return (*T)(unsafe.Add(data, uintptr(row)*unsafe.Sizeof(zero)))
}

// attachAll points the vectors at a chunk's columns, and checks that their values fit.
func attachAll(vectors []vector, chunk capi.DataChunk, rows int) error {
	for i := range vectors {
		vectors[i].attach(capi.DataChunkGetVector(chunk, capi.IdxT(i)))
		if err := vectors[i].checkRange(0, rows); err != nil {
			return err
		}
	}
	return nil
}

func (v *vector) attach(source capi.Vector) {
	if v.storage == storedNull {
		return
	}
	v.validity = capi.VectorGetValidity(source)
	if v.storage == storedStruct {
		for i := range v.children {
			v.children[i].attach(capi.StructVectorGetChild(source, capi.IdxT(i)))
		}
		return
	}
	v.data = capi.VectorGetData(source)
	if v.children != nil {
		v.children[0].attach(capi.ListVectorGetChild(source))
	}
}

func (v *vector) isNull(row int) bool {
	return v.validity != nil && *entry[uint64](v.validity, row>>6)&(1<<(row&63)) == 0
}

// checkRange fails if an integer in the rows is too large for its kind.
func (v *vector) checkRange(from, to int) error {
	if !v.narrows {
		return nil
	}
	for row := from; row < to; row++ {
		if v.isNull(row) {
			continue
		}
		if v.children == nil {
			if n, ok := v.integer(row).Int64(); !ok || !fits(n, v.kind) {
				return types.Errorf(types.NumericValueOutOfRange, "%s out of range", v.kind)
			}
			continue
		}
		first, end := row, row+1
		if v.storage != storedStruct {
			first, end = v.span(row)
		}
		for i := range v.children {
			if err := v.children[i].checkRange(first, end); err != nil {
				return err
			}
		}
	}
	return nil
}

func fits(n int64, kind types.Kind) bool {
	switch kind {
	case types.Int2:
		return n == int64(int16(n))
	case types.Int4:
		return n == int64(int32(n))
	}
	return true
}

// span returns the rows of the child that a list's or a map's entry covers.
func (v *vector) span(row int) (first, end int) {
	list := entry[listEntry](v.data, row)
	return int(list.offset), int(list.offset + list.length)
}

func (v *vector) value(row int) types.Value {
	if v.isNull(row) {
		return types.Null
	}
	switch v.storage {
	case storedNull:
		return types.Null
	case storedBool:
		return types.NewBool(*entry[uint8](v.data, row) != 0)
	case storedFloat32:
		return types.NewFloat(v.kind, float64(*entry[float32](v.data, row)))
	case storedFloat64:
		return types.NewFloat(v.kind, *entry[float64](v.data, row))
	case storedString:
		return types.NewString(v.kind, entry[stringEntry](v.data, row).text())
	case storedUUID:
		return types.NewString(v.kind, uuidBytes(*entry[hugeint](v.data, row)))
	case storedInterval:
		return types.NewInterval(*entry[types.Span](v.data, row))
	case storedList, storedMap, storedStruct:
		return types.NewNested(v.kind, v.items(row))
	}
	n := v.integer(row)
	if v.kind == types.Numeric {
		return types.NewNumeric(n, v.scale)
	}
	return types.NewInt(v.kind, int64(n.Lo))
}

func (v *vector) integer(row int) types.Int128 {
	switch v.storage {
	case storedInt8:
		return types.Int128Of(int64(*entry[int8](v.data, row)))
	case storedInt16:
		return types.Int128Of(int64(*entry[int16](v.data, row)))
	case storedInt32:
		return types.Int128Of(int64(*entry[int32](v.data, row)))
	case storedInt64:
		return types.Int128Of(*entry[int64](v.data, row))
	case storedUint8:
		return types.Int128{Lo: uint64(*entry[uint8](v.data, row))}
	case storedUint16:
		return types.Int128{Lo: uint64(*entry[uint16](v.data, row))}
	case storedUint32:
		return types.Int128{Lo: uint64(*entry[uint32](v.data, row))}
	case storedUint64:
		return types.Int128{Lo: *entry[uint64](v.data, row)}
	}
	n := entry[hugeint](v.data, row)
	return types.Int128{Hi: n.upper, Lo: n.lower}
}

func (v *vector) items(row int) []types.Value {
	parts, first, end := v.children, row, row+1
	if v.storage != storedStruct {
		first, end = v.span(row)
	}
	if v.storage == storedMap {
		parts = v.children[0].children
	}
	items := make([]types.Value, 0, (end-first)*len(parts))
	for r := first; r < end; r++ {
		for i := range parts {
			items = append(items, parts[i].value(r))
		}
	}
	return items
}

// uuidBytes undoes DuckDB's encoding: an integer with its top bit flipped, to sort as bytes do.
func uuidBytes(n hugeint) string {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(n.upper^math.MinInt64))
	binary.BigEndian.PutUint64(b[8:], n.lower)
	return string(b[:])
}
