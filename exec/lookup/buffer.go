package lookup

import (
	"slices"
	"sync"

	"github.com/dowser/dowser/types"
)

// maxPooledValues is the largest buffer that is used again.
const maxPooledValues = 4096

// buffers spare small lookups fresh memory, which is never in the processor's cache.
var buffers = sync.Pool{New: func() any { return new(buffer) }}

// buffer is the memory of one lookup's rows. In the pool it holds only NULLs.
type buffer struct {
	rows   types.Table
	values []types.Value
}

// reserve returns an empty table with room for count rows, and NULLs to make them of.
func (b *buffer) reserve(count, width int) (types.Table, []types.Value) {
	b.rows, b.values = slices.Grow(b.rows[:0], count)[:count], slices.Grow(b.values[:0], count*width)[:count*width]
	return b.rows[:0], b.values
}

// bufferedRows is a result that gives its buffer back when it is closed.
type bufferedRows struct {
	types.Rows
	memory *buffer
}

func (r *bufferedRows) Close() {
	r.Rows.Close()
	if b := r.memory; b != nil && cap(b.values) <= maxPooledValues {
		clear(b.rows)
		clear(b.values)
		buffers.Put(b)
	}
	r.memory = nil
}
