package lookup

import (
	"context"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

// maxHeldText ends a batch early, so that long values are counted against the memory limit in good time.
const maxHeldText = 1 << 20

// heldBytes is the memory of the rows that are held for all running statements.
var heldBytes atomic.Int64

// claim is one reader's part of heldBytes.
type claim struct {
	limit int64
	bytes atomic.Int64
}

// add counts a batch, and reports whether all that is held is still within the limit.
func (c *claim) add(batch *held) bool {
	size := batch.size()
	c.bytes.Add(size)
	return heldBytes.Add(size) <= c.limit
}

func (c *claim) release() { heldBytes.Add(-c.bytes.Swap(0)) }

// Hold reads a stream into batches like those of Fetch. It returns false if the stream fails, or has over maxRows or too many bytes.
func (e *Executor) Hold(ctx context.Context, rows types.Rows, width, maxRows int) (batches []types.Batch, ok bool) {
	memory := &claim{limit: e.cache.limit}
	out, row := newHeld(width), make([]types.Value, width)
	flush := func() bool {
		full := out
		batches, out = append(batches, full), newHeld(width)
		return memory.add(full)
	}
	for ok = true; ok; {
		in, err := rows.Next()
		if in == nil {
			ok = err == nil && (out.rows == 0 || flush())
			break
		}
		maxRows -= in.Len()
		ok = maxRows >= 0
		for r := 0; r < in.Len() && ok; r++ {
			for c := range row {
				row[c] = in.Value(r, c)
			}
			ok = !out.add(row) || flush()
		}
	}
	if !ok {
		memory.release()
		return nil, false
	}
	context.AfterFunc(ctx, memory.release)
	return batches, true
}

// held is a types.Batch that shares no memory with its source.
type held struct {
	rows    int
	columns []heldColumn
	// text is the length of all its strings.
	text int
}

// heldColumn keeps a value as one word if it can, which is a sixth of a types.Value and no work for the collector.
type heldColumn struct {
	// kind and scale are those of the words.
	kind  types.Kind
	scale int
	// isWord has a bit for each row that is in words. Any other is in others, or NULL if it lies beyond their end.
	isWord [duckdb.BatchRows / 64]uint64
	words  []int64
	others []types.Value
}

// fewRows is what a batch has room for at first. Most that outgrow it fill up.
const fewRows = 32

func newHeld(width int) *held { return &held{columns: make([]heldColumn, width)} }

// add takes the first values of row, and reports whether the batch is now full.
func (h *held) add(row []types.Value) bool {
	for i := range h.columns {
		switch c, v := &h.columns[i], &row[i]; {
		case v.IsNull():
		case fitsWord(v):
			if h.rows >= len(c.words) {
				c.words, c.kind = withRoom(c.words, h.rows), v.Kind()
				_, c.scale = v.Numeric()
			}
			if c.words[h.rows] = v.Int(); c.kind.IsFloat() {
				c.words[h.rows] = int64(math.Float64bits(v.Float()))
			}
			c.isWord[h.rows/64] |= 1 << (h.rows % 64)
		default:
			if h.rows >= len(c.others) {
				c.others = withRoom(c.others, h.rows)
			}
			c.others[h.rows], h.text = v.Clone(), h.text+len(v.Str())
		}
	}
	h.rows++
	return h.rows == duckdb.BatchRows || h.text > maxHeldText
}

// withRoom returns a longer copy of values, which has a place for the row.
func withRoom[T any](values []T, row int) []T {
	size := duckdb.BatchRows
	if row < fewRows {
		size = fewRows
	}
	longer := make([]T, size)
	copy(longer, values)
	return longer
}

func fitsWord(v *types.Value) bool {
	switch v.Kind() {
	case types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Date, types.Time, types.Timestamp, types.TimestampTZ:
		return true
	case types.Numeric:
		unscaled, _ := v.Numeric()
		_, fits := unscaled.Int64()
		return fits
	default:
		return false
	}
}

func (h *held) size() int64 {
	size := h.text
	for i := range h.columns {
		c := &h.columns[i]
		size += int(unsafe.Sizeof(*c)) + 8*len(c.words) + int(unsafe.Sizeof(types.Null))*len(c.others)
	}
	return int64(size)
}

// Len implements types.Batch.
func (h *held) Len() int { return h.rows }

// Value implements types.Batch.
func (h *held) Value(row, column int) types.Value {
	switch c := &h.columns[column]; {
	case c.isWord[row/64]>>(row%64)&1 == 0:
		if row < len(c.others) {
			return c.others[row]
		}
		return types.Null
	case c.kind == types.Numeric:
		return types.NewNumeric(types.Int128Of(c.words[row]), c.scale)
	case c.kind.IsFloat():
		return types.NewFloat(c.kind, math.Float64frombits(uint64(c.words[row])))
	default:
		return types.NewInt(c.kind, c.words[row])
	}
}
