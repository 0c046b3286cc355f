package types

import (
	"bufio"
	"encoding/binary"
	"io"
)

// AppendPacked appends a form of v that ReadPacked restores exactly. It is for
// a process's own scratch files, and is not a stored format.
func AppendPacked(buf []byte, v Value) []byte {
	items := -1
	if v.items != nil {
		items = len(*v.items)
	}
	for _, n := range [...]int64{int64(v.kind), int64(v.scale), v.lo, v.hi, int64(len(v.bytes)), int64(items)} {
		buf = binary.AppendVarint(buf, n)
	}
	buf = append(buf, v.bytes...)
	for _, item := range v.Items() {
		buf = AppendPacked(buf, item)
	}
	return buf
}

// ReadPacked reads a value that AppendPacked wrote.
func ReadPacked(r *bufio.Reader) (v Value, err error) {
	var kind, scale, length, count int64
	for _, n := range [...]*int64{&kind, &scale, &v.lo, &v.hi, &length, &count} {
		if *n, err = binary.ReadVarint(r); err != nil {
			return Null, err
		}
	}
	bytes := make([]byte, length)
	if _, err := io.ReadFull(r, bytes); err != nil {
		return Null, err
	}
	v.kind, v.scale, v.bytes = Kind(kind), uint8(scale), string(bytes)
	if count < 0 {
		return v, nil
	}
	items := make([]Value, count)
	for i := range items {
		if items[i], err = ReadPacked(r); err != nil {
			return Null, err
		}
	}
	v.items = &items
	return v, nil
}
