package build

import (
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// encoding is how one file stores a leaf.
type encoding struct {
	method method
	// bits estimates the size of an encoded value, to size pages by. It is zero
	// where each value's own length is counted.
	bits int
}

type method uint8

const (
	plain method = iota
	plainSnappy
	delta
	dictionary
)

func (e encoding) apply(n parquet.Node) parquet.Node {
	switch e.method {
	case delta:
		return parquet.Encoded(n, &parquet.DeltaBinaryPacked)
	case dictionary:
		return parquet.Encoded(n, &parquet.RLEDictionary)
	case plainSnappy:
		n = parquet.Compressed(n, &parquet.Snappy)
	case plain:
	}
	return parquet.Encoded(n, &parquet.Plain)
}

// suits reports whether a later row group's leaf may be stored this way too.
// parquet-go gives wrong bounds to a dictionary page that holds NaN.
func (e encoding) suits(l *leaf) bool { return e.method != dictionary || !l.hasNaN }

// chooseEncoding picks, from a file's first row group, what is small and still
// quick to scan. Numbers are never compressed, since packing does as well for less.
func chooseEncoding(l *leaf) encoding {
	switch l.physical {
	case parquet.Boolean:
		return encoding{plain, 1}
	case parquet.FixedLenByteArray:
		return encoding{method: plainSnappy}
	case parquet.ByteArray:
		if width, ok := dictionaryWidth(len(l.words), func(i int) string { return string(l.bytesAt(i)) }); ok {
			return encoding{dictionary, width}
		}
		return encoding{method: plainSnappy}
	default:
	}
	best := encoding{plain, l.node.Type().Length()}
	if l.physical == parquet.Int32 || l.physical == parquet.Int64 {
		if width := deltaWidth(l.words); width <= best.bits*3/4 {
			best = encoding{delta, width}
		}
	}
	if width, ok := dictionaryWidth(len(l.words), func(i int) int64 { return l.words[i] }); ok && width <= best.bits && !l.hasNaN {
		best = encoding{dictionary, width}
	}
	return best
}

// dictionaryWidth returns the bits that index the distinct values among n, if those are few.
func dictionaryWidth[T comparable](n int, value func(int) T) (int, bool) {
	distinct := map[T]struct{}{}
	for i := range n {
		if distinct[value(i)] = struct{}{}; len(distinct) > n/DictionaryReuse {
			return 0, false
		}
	}
	return max(1, bits.Len(uint(len(distinct)))), n > 0
}

// deltaWidth estimates the bits that a value takes in DELTA_BINARY_PACKED.
func deltaWidth(words []int64) int {
	const blockValues = 128
	total := 0
	for block := range slices.Chunk(words, blockValues) {
		var low, high int64
		for i := 1; i < len(block); i++ {
			step := block[i] - block[i-1]
			low, high = min(low, step), max(high, step)
		}
		total += len(block) * bits.Len64(uint64(high-low))
	}
	return 1 + total/max(1, len(words))
}
