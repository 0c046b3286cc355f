package lookup

import (
	"context"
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
	// like is a value that has the kind and scale of the words.
	like  types.Value
	words []int64
	// others is nil until a row is not a word. It then has an entry for each row up to the last such.
	others []heldValue
}

type heldValue struct {
	types.Value
	set bool
}

func newHeld(width int) *held { return &held{columns: make([]heldColumn, width)} }

// add takes the first values of row, and reports whether the batch is now full.
func (h *held) add(row []types.Value) bool {
	for i := range h.columns {
		c, v := &h.columns[i], &row[i]
		if c.words = append(c.words, v.Int()); isWord(v) {
			if c.like.IsNull() {
				c.like = *v
			}
			continue
		}
		c.others = append(c.others, make([]heldValue, h.rows-len(c.others))...)
		c.others, h.text = append(c.others, heldValue{v.Clone(), true}), h.text+len(v.Str())
	}
	h.rows++
	return h.rows == duckdb.BatchRows || h.text > maxHeldText
}

func isWord(v *types.Value) bool {
	switch v.Kind() {
	case types.Int2, types.Int4, types.Int8, types.Date, types.Time, types.Timestamp, types.TimestampTZ:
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
	for _, c := range h.columns {
		size += 8*cap(c.words) + int(unsafe.Sizeof(heldValue{}))*cap(c.others)
	}
	return int64(size)
}

// Len implements types.Batch.
func (h *held) Len() int { return h.rows }

// Value implements types.Batch.
func (h *held) Value(row, column int) types.Value {
	c := &h.columns[column]
	if row < len(c.others) && c.others[row].set {
		return c.others[row].Value
	}
	if kind := c.like.Kind(); kind != types.Numeric {
		return types.NewInt(kind, c.words[row])
	}
	_, scale := c.like.Numeric()
	return types.NewNumeric(types.Int128Of(c.words[row]), scale)
}
