package lookup

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// fixedBytes is the size of a UUID and of a wide decimal.
const fixedBytes = 16

// layout is how a column's values are stored.
type layout struct {
	kind     types.Kind
	scale    int
	physical format.Type
}

// layoutOf follows the table of types in docs/format.md.
func layoutOf(t types.Type) layout {
	l := layout{kind: t.Kind, scale: t.Scale, physical: format.ByteArray}
	switch k := t.Kind; {
	case k == types.Bool:
		l.physical = format.Boolean
	case k == types.Int2, k == types.Int4, k == types.Date, k == types.Numeric && t.Precision <= footer.MaxDecimal32:
		l.physical = format.Int32
	case k == types.Int8, k == types.Time, k == types.Timestamp, k == types.TimestampTZ, k == types.Numeric && t.Precision <= footer.MaxDecimal64:
		l.physical = format.Int64
	case k == types.Numeric, k == types.UUID:
		l.physical = format.FixedLenByteArray
	case k == types.Float4:
		l.physical = format.Float
	case k.IsFloat():
		l.physical = format.Double
	}
	return l
}

// width is the bits of a plain value, or zero for values that are held as bytes.
func (l layout) width() uint8 {
	switch l.physical {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 32
	case format.Int64, format.Double:
		return 64
	default:
		return 0
	}
}

func (l layout) fromWord(word int64) types.Value {
	switch l.physical {
	case format.Int32:
		word = int64(int32(word))
	case format.Float:
		return types.NewFloat(l.kind, float64(math.Float32frombits(uint32(word))))
	case format.Double:
		return types.NewFloat(l.kind, math.Float64frombits(uint64(word)))
	case format.Boolean:
		return types.NewBool(word != 0)
	default:
	}
	if l.kind == types.Numeric {
		return types.NewNumeric(types.Int128Of(word), l.scale)
	}
	return types.NewInt(l.kind, word)
}

// fromBytes shares the memory of b, which must never change.
func (l layout) fromBytes(b []byte) types.Value {
	if l.kind == types.Numeric {
		return types.NewNumeric(types.Int128{Hi: int64(binary.BigEndian.Uint64(b)), Lo: binary.BigEndian.Uint64(b[8:])}, l.scale)
	}
	return types.NewString(l.kind, unsafe.String(unsafe.SliceData(b), len(b)))
}

// page is some rows of one column, any of which can be read without the others. It never changes.
type page struct {
	// present has a bit for each row that is not NULL. It is nil if none is.
	present []uint64
	// count is the number of values, which leaves out NULLs.
	count int
	// The values are numbers, which may be places in a dictionary, or else bytes.
	numbers numbers
	bytes   []byte
	// starts has the place of each length in bytes, and of the end. It is nil for values of fixedBytes.
	starts []int32

	// size is the memory that the page holds.
	size int64
	// used is set by readers and cleared by the cache.
	used atomic.Bool
}

const lengthBytes = 4

// setPlain takes values in Parquet's PLAIN.
func (p *page) setPlain(data []byte, l layout) (err error) {
	if width := l.width(); width > 0 {
		p.numbers, err = plainNumbers(data, width, p.count)
		return err
	}
	p.bytes = data
	if l.physical == format.FixedLenByteArray {
		if p.count*fixedBytes != len(data) {
			return errMalformed
		}
		return nil
	}
	if p.count*lengthBytes > len(data) {
		return errMalformed
	}
	p.starts = make([]int32, p.count+1)
	at := 0
	for i := range p.count {
		if at+lengthBytes > len(data) {
			return errMalformed
		}
		at += lengthBytes + int(binary.LittleEndian.Uint32(data[at:]))
		p.starts[i+1] = int32(at)
	}
	if at != len(data) {
		return errMalformed
	}
	return nil
}

// measure sets size, given that of the buffer which the values lie in.
func (p *page) measure(buffer int) *page {
	p.size = int64(buffer + 8*cap(p.present) + 4*cap(p.starts) + int(unsafe.Sizeof(run{}))*cap(p.numbers.runs) + int(unsafe.Sizeof(*p)))
	return p
}

func (p *page) isNull(row int) bool { return p.present != nil && p.present[row/64]>>(row%64)&1 == 0 }

// valuesBefore counts the rows before one that are not NULL.
func (p *page) valuesBefore(row int) int {
	if p.present == nil {
		return row
	}
	count := 0
	for _, word := range p.present[:row/64] {
		count += bits.OnesCount64(word)
	}
	if row%64 > 0 {
		count += bits.OnesCount64(p.present[row/64] << (64 - row%64))
	}
	return count
}

// valueAt returns the ith value of a page that needs no dictionary.
func (p *page) valueAt(i int, l layout) types.Value {
	switch {
	case p.starts != nil:
		return l.fromBytes(p.bytes[p.starts[i]+lengthBytes : p.starts[i+1]])
	case p.bytes != nil:
		return l.fromBytes(p.bytes[i*fixedBytes : (i+1)*fixedBytes])
	}
	var word [1]int64
	p.numbers.read(word[:], i)
	return l.fromWord(word[0])
}

// view is a page with all that it takes to read it.
type view struct {
	*page
	layout
	dictionary *page
}

// value returns one row's value.
func (v *view) value(row int) (types.Value, error) {
	if v.isNull(row) {
		return types.Null, nil
	}
	i := v.valuesBefore(row)
	if v.dictionary == nil {
		return v.valueAt(i, v.layout), nil
	}
	var code [1]int64
	v.numbers.read(code[:], i)
	return v.decode(code[0])
}

func (v *view) decode(code int64) (types.Value, error) {
	if uint64(code) >= uint64(v.dictionary.count) {
		return types.Null, errMalformed
	}
	return v.dictionary.valueAt(int(code), v.layout), nil
}

// fill puts the values of the rows from one up to another in dst, stride apart. It skips NULLs.
func (v *view) fill(dst []types.Value, stride, from, to int) (err error) {
	var buffer [64]int64
	var words []int64
	coded := v.dictionary != nil && v.dictionary.bytes != nil
	for row, i := from, v.valuesBefore(from); row < to && err == nil; row++ {
		if v.isNull(row) {
			continue
		}
		out := &dst[(row-from)*stride]
		if v.bytes != nil {
			*out = v.valueAt(i, v.layout)
			i++
			continue
		}
		if len(words) == 0 {
			words = buffer[:min(len(buffer), to-row, v.count-i)]
			if v.numbers.read(words, i); v.dictionary != nil && !coded && !v.dictionary.translate(words) {
				return errMalformed
			}
		}
		if coded {
			*out, err = v.decode(words[0])
		} else {
			*out = v.fromWord(words[0])
		}
		words, i = words[1:], i+1
	}
	return err
}

// translate replaces places in a dictionary of numbers with those numbers, and reports whether
// it has them all. The places are scattered, and so short a loop lets their cache misses overlap.
func (p *page) translate(words []int64) bool {
	data, width := p.numbers.data, p.numbers.runs[0].width
	for i, code := range words {
		if uint64(code) >= uint64(p.count) {
			return false
		}
		words[i] = unpack(data, width, int(code))
	}
	return true
}
