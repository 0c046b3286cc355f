package assemble

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The types of Thrift's compact protocol. In a struct, a boolean is its type alone.
const (
	kindStop, kindTrue, kindFalse, kindByte = 0, 1, 2, 3
	kindI16, kindI32, kindI64, kindDouble   = 4, 5, 6, 7
	kindBinary, kindList, kindSet, kindMap  = 8, 9, 10, 11
	kindStruct, kindUUID                    = 12, 13

	// longForm in a list's header says that its length follows.
	longForm = 15
	maxDepth = 32
)

var (
	errTruncated = errors.New("it is cut short")
	errMalformed = errors.New("it cannot be decoded")
)

// record is a Thrift struct whose values stay encoded. Decoding a footer into Go structs and
// back would drop the fields that we do not know, and turn a missing count of NULLs into zero.
type record []field

type field struct {
	id   int16
	kind byte
	raw  []byte
}

// decoder reads from data. After a failure it yields zeros.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail(err error) {
	if d.data = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) drop(n uint64) {
	if n > uint64(len(d.data)) {
		d.fail(errTruncated)
	} else {
		d.data = d.data[n:]
	}
}

func (d *decoder) byte() (b byte) {
	if len(d.data) > 0 {
		b = d.data[0]
	}
	d.drop(1)
	return b
}

func (d *decoder) uvarint() uint64 {
	v, n := binary.Uvarint(d.data)
	switch {
	case n == 0:
		d.fail(errTruncated)
	case n < 0:
		d.fail(errMalformed)
	default:
		d.data = d.data[n:]
	}
	return v
}

// fields reads a struct. visit may be nil.
func (d *decoder) fields(depth int, visit func(field)) {
	var id int16
	for head := d.byte(); head&0xf != kindStop; head = d.byte() {
		if id += int16(head >> 4); head>>4 == 0 {
			zigzag := d.uvarint()
			id = int16(zigzag>>1) ^ -int16(zigzag&1)
		}
		f := field{id: id, kind: head & 0xf}
		if f.kind != kindTrue && f.kind != kindFalse {
			f.raw = d.value(f.kind, depth+1)
		}
		if visit != nil {
			visit(f)
		}
	}
}

// elements reads a list. visit may be nil.
func (d *decoder) elements(depth int, visit func(raw []byte)) {
	head := d.byte()
	count := uint64(head >> 4)
	if count == longForm {
		count = d.uvarint()
	}
	for ; count > 0 && d.err == nil; count-- {
		if raw := d.value(head&0xf, depth+1); visit != nil {
			visit(raw)
		}
	}
}

// value passes over one value, and returns its bytes.
func (d *decoder) value(kind byte, depth int) []byte {
	start := d.data
	if depth > maxDepth {
		kind = kindStop
	}
	switch kind {
	case kindTrue, kindFalse, kindByte:
		d.drop(1)
	case kindI16, kindI32, kindI64:
		d.uvarint()
	case kindDouble:
		d.drop(8)
	case kindUUID:
		d.drop(16)
	case kindBinary:
		d.drop(d.uvarint())
	case kindList, kindSet:
		d.elements(depth, nil)
	case kindMap:
		d.skipMap(depth)
	case kindStruct:
		d.fields(depth, nil)
	default:
		d.fail(errMalformed)
	}
	return start[:len(start)-len(d.data)]
}

func (d *decoder) skipMap(depth int) {
	count := d.uvarint()
	if count == 0 {
		return
	}
	for kinds := d.byte(); count > 0 && d.err == nil; count-- {
		d.value(kinds>>4, depth+1)
		d.value(kinds&0xf, depth+1)
	}
}

// decode returns the struct that data starts with, and its length.
func decode(data []byte) (r record, length int, err error) {
	d := decoder{data: data}
	d.fields(0, func(f field) { r = append(r, f) })
	return r, len(data) - len(d.data), d.err
}

// recordOf is for the bytes of a struct that lies within one that has been decoded.
func recordOf(raw []byte) record {
	r, _, _ := decode(raw)
	return r
}

// get returns the bytes of a field, or nil unless it is present and of one of the kinds.
func (r record) get(id int16, kinds ...byte) []byte {
	for _, f := range r {
		if f.id == id && slices.Contains(kinds, f.kind) {
			return f.raw
		}
	}
	return nil
}

func (r record) int(id int16) int64 {
	v, _ := binary.Varint(r.get(id, kindI16, kindI32, kindI64))
	return v
}

func (r record) bytes(id int16) []byte {
	d := decoder{data: r.get(id, kindBinary)}
	d.uvarint()
	return d.data
}

func (r record) record(id int16) record { return recordOf(r.get(id, kindStruct)) }

func (r record) list(id int16) (elements [][]byte) {
	d := decoder{data: r.get(id, kindList)}
	d.elements(0, func(raw []byte) { elements = append(elements, raw) })
	return elements
}

func (r record) without(ids ...int16) record {
	return slices.DeleteFunc(slices.Clone(r), func(f field) bool { return slices.Contains(ids, f.id) })
}

// with returns the record with the given fields in place of any of their IDs.
func (r record) with(fields ...field) record {
	for _, f := range fields {
		r = append(r.without(f.id), f)
	}
	slices.SortStableFunc(r, func(a, b field) int { return int(a.id) - int(b.id) })
	return r
}

func (r record) encode() (out []byte) {
	last := 0
	for _, f := range r {
		if step := int(f.id) - last; step > 0 && step <= 15 {
			out = append(out, byte(step)<<4|f.kind)
		} else {
			out = binary.AppendVarint(append(out, f.kind), int64(f.id))
		}
		out, last = append(out, f.raw...), int(f.id)
	}
	return append(out, kindStop)
}

func i32(id int16, v int) field   { return field{id, kindI32, binary.AppendVarint(nil, int64(v))} }
func i64(id int16, v int64) field { return field{id, kindI64, binary.AppendVarint(nil, v)} }

func text(id int16, s []byte) field { return field{id, kindBinary, encodeBinary(s)} }

func encodeBinary(s []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(s))), s...) }

func nested(id int16, r record) field { return field{id, kindStruct, r.encode()} }

func list(id int16, kind byte, elements ...[]byte) field {
	raw := []byte{byte(min(len(elements), longForm))<<4 | kind}
	if len(elements) >= longForm {
		raw = binary.AppendUvarint(raw, uint64(len(elements)))
	}
	for _, element := range elements {
		raw = append(raw, element...)
	}
	return field{id, kindList, raw}
}
