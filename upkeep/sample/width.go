package sample

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/build"
)

// This file follows the choice of encodings in upkeep/build. It cannot simply encode the
// sample, whose sorted rows lie much further apart than the table's.
const (
	// deltaBlock is how many values share the width of their differences.
	deltaBlock = 128
	// gapSpread is how much the widest gap of a block exceeds the mean.
	gapSpread = 5
	// evenBits is what the blocks' headers take of values that differ alike.
	evenBits = 0.5
	// runBits is the size of a run of equal values.
	runBits = 32
	// snappyBytes is how much of a column is compressed on trial: a page.
	snappyBytes = 8 << 10
)

// bits estimates the size of a row of a column, once the table is in this order.
func (o *order) bits(c *column) float64 {
	if len(c.ascending) == 0 {
		return 0
	}
	present := float64(len(c.ascending)) / float64(len(c.values))
	var nulls float64
	if present < 1 {
		nulls = min(1.25, runBits*min(present, 1-present))
	}
	plain, packs := o.plainBits(c)
	least := plain
	if packs {
		least = min(least, o.deltaBits(c))
	}
	// changes is how often the value does, for each row.
	group, changes := min(build.GroupRows, max(o.rows, 1)), o.changes(c)
	if distinct := min(c.distinct, group*changes+1); distinct <= group/build.DictionaryReuse {
		if width := math.Ceil(math.Log2(distinct + 1)); width <= least+1 || !packs {
			least = min(width, changes*runBits) + distinct*plain/group
		}
	}
	return nulls + present*least
}

// changes estimates the share of the rows in which a column has another value than in the row before.
func (o *order) changes(c *column) float64 {
	if i := slices.Index(o.keys, c); i >= 0 {
		return o.runs[i] / max(o.rows, 1)
	}
	if c.rising {
		return min(1, c.distinct/o.ascent())
	}
	// A column that the keys decide changes only when they do.
	var pairs, differ float64
	for i := 1; i < len(o.sorted); i++ {
		if a, b := o.sorted[i-1], o.sorted[i]; compareRows(o.keys, a, b) == 0 {
			if pairs++; c.ranks[a] != c.ranks[b] {
				differ++
			}
		}
	}
	return min(1, (differ+1)/(pairs+1)+1/o.ascent())
}

// ascent estimates for how many rows on end the table's own order survives. A key that follows that order does not break it.
func (o *order) ascent() float64 {
	runs := 1.0
	for i, key := range o.keys {
		if key.rising && key.distinct > o.rows/deltaBlock {
			break
		}
		if !key.rising {
			runs = o.runs[i]
		}
	}
	return max(1, o.rows/runs)
}

// plainBits is the size of a value without a dictionary or differences, and tells whether it can be packed by the latter.
func (o *order) plainBits(c *column) (bits float64, packs bool) {
	if node := footer.NodeOf(c.Type); node != nil && !c.Type.Kind.IsNested() {
		switch t := node.Type(); t.Kind() {
		case parquet.Boolean:
			return 1, false
		case parquet.Int32, parquet.Int64:
			return float64(t.Length()), true
		case parquet.Float, parquet.Double:
			return float64(t.Length()), false
		default:
		}
	}
	var page []byte
	var count float64
	for _, at := range slices.Concat(o.sorted[len(o.sorted)/2:], o.sorted[:len(o.sorted)/2]) {
		if len(page) >= snappyBytes {
			break
		}
		if v := c.values[at]; !v.IsNull() {
			page, count = appendPlain(page, v, c.Type), count+1
		}
	}
	packed, _ := parquet.Snappy.Encode(nil, page) // Any bytes can be compressed.
	return 8 * float64(len(packed)) / max(count, 1), false
}

func appendPlain(page []byte, v types.Value, t types.Type) []byte {
	text := v.Str()
	switch {
	case v.Kind() == types.Numeric:
		unscaled, _ := v.Numeric()
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(page, uint64(unscaled.Hi)), unscaled.Lo)
	case text == "":
		text = string(types.AppendText(nil, v, t, time.UTC))
	}
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(text))), text...)
}

// deltaBits is the width of the differences between neighbours.
func (o *order) deltaBits(c *column) float64 {
	var total, blocks float64
	for block := range slices.Chunk(o.sorted, deltaBlock) {
		var low, high float64
		last := math.NaN()
		for _, at := range block {
			if n, whole := word(c.values[at]); whole {
				if !math.IsNaN(last) {
					low, high = min(low, n-last), max(high, n-last)
				}
				last = n
			}
		}
		total, blocks = total+math.Ceil(math.Log2(high-low+1)), blocks+1
	}
	scattered := total/max(blocks, 1) + 0.5
	if o.stepsEvenly(c) {
		return evenBits
	}
	span, _ := c.span()
	switch i := slices.Index(o.keys, c); {
	case i == 0:
		return min(scattered, risingBits(span, o.rows, c.distinct, scattered))
	case i > 0:
		return min(scattered, risingBits(span, o.rows/o.runs[i-1], o.runs[i]/o.runs[i-1], scattered))
	case c.rising:
		return min(scattered, risingBits(span, o.ascent(), c.distinct, scattered))
	}
	return scattered
}

// isEven reports whether the order takes every so-manyth row of the table, as it may of generated rows. The runs' ends hide some of that.
func (o *order) isEven() bool {
	return 2*len(o.even) > len(o.sorted) && o.ascent() > deltaBlock*deltaBlock
}

// stepsEvenly reports whether a column then counts up at one pace.
func (o *order) stepsEvenly(c *column) bool {
	value := func(i int) float64 {
		n, _ := word(c.values[o.sorted[i]])
		return n
	}
	uneven := 0
	for _, i := range o.even {
		if value(i)+value(i-2) != 2*value(i-1) {
			uneven++
		}
	}
	return o.isEven() && uneven*deltaBlock < len(o.even)
}

// risingBits is deltaBits for values that cross a span in so many rows, and then start again.
// A block in which they do is as wide as if they were scattered.
func risingBits(span, rows, distinct, scattered float64) float64 {
	broken := min(1, deltaBlock/max(rows, 1))
	gap := span / max(1, min(rows, distinct))
	if gap > 1.01 {
		gap *= gapSpread
	}
	return broken*scattered + (1-broken)*(math.Log2(gap+1)+0.5)
}

// lineageBits are the sizes of a source's id and of a row's number in it.
func (o *order) lineageBits(files, tableRows float64) (file, row float64) {
	files = max(files, 1)
	fileRows, together := tableRows/files, o.ascent()/files
	file = min(math.Ceil(math.Log2(files+1)), runBits/together)
	if files == 1 {
		file = 0
	}
	if o.isEven() {
		return file, evenBits
	}
	return file, risingBits(fileRows, together, fileRows, math.Log2(fileRows+1)+1.5)
}
