package duckdb

import (
	"slices"
	"unsafe"

	"github.com/dowser/dowser/types"
)

// vectors is a batch that lies in the engine's memory: a query's, or a function's arguments.
type vectors interface {
	types.Batch
	vector(column int) *vector
}

func (s *stream) vector(column int) *vector { return &s.columns[column] }

// AppendWords appends a run of a column's values as the integers that hold them: what
// Value.Int gives, or a decimal's unscaled value. It is the quick way to read many.
// It appends nothing and reports false if the batch is not the engine's, the
// values are not held in signed integers of up to 64 bits, or one is NULL.
func AppendWords(words []int64, batch types.Batch, column, from, to int) ([]int64, bool) {
	v := withoutNulls(batch, column, from, to)
	if v == nil {
		return words, false
	}
	switch v.storage {
	case storedInt16:
		return appendWidened(words, entries[int16](v, from, to)), true
	case storedInt32:
		return appendWidened(words, entries[int32](v, from, to)), true
	case storedInt64:
		return append(words, entries[int64](v, from, to)...), true
	default:
		return words, false
	}
}

// AppendStrings is AppendWords for text and bytea. It appends the values to
// bytes, and where each ends there to ends.
func AppendStrings(bytes []byte, ends []int64, batch types.Batch, column, from, to int) ([]byte, []int64, bool) {
	v := withoutNulls(batch, column, from, to)
	if v == nil || v.storage != storedString {
		return bytes, ends, false
	}
	texts := entries[stringEntry](v, from, to)
	for i := range texts {
		bytes = append(bytes, texts[i].text()...)
		ends = append(ends, int64(len(bytes)))
	}
	return bytes, ends, true
}

// withoutNulls returns a column's vector, if it has one with no NULL in the rows.
func withoutNulls(batch types.Batch, column, from, to int) *vector {
	held, ok := batch.(vectors)
	if !ok {
		return nil
	}
	if from < 0 || from > to || to > batch.Len() {
		panic("duckdb: rows are outside the batch")
	}
	v := held.vector(column)
	for row := from; row < to && v.validity != nil; row++ {
		if v.isNull(row) {
			return nil
		}
	}
	return v
}

func entries[T any](v *vector, from, to int) []T { return unsafe.Slice((*T)(v.data), to)[from:] }

func appendWidened[T int16 | int32](words []int64, narrow []T) []int64 {
	first := len(words)
	words = slices.Grow(words, len(narrow))[:first+len(narrow)]
	for i, n := range narrow {
		words[first+i] = int64(n)
	}
	return words
}

// arguments is the chunk that a Function is called on.
type arguments struct {
	columns []vector
	rows    int
}

func (a *arguments) Len() int                          { return a.rows }
func (a *arguments) Value(row, column int) types.Value { return a.columns[column].value(row) }
func (a *arguments) vector(column int) *vector         { return &a.columns[column] }
