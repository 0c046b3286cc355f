package duckdb

import (
	"context"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/types"
)

const deletedFunction = "dowser_deleted"

// Deletions are the deleted rows of one file of a scan. Its row n is deleted if Rows, which may be nil, has FirstRow + n.
type Deletions struct {
	Rows     *roaring64.Bitmap
	FirstRow int64
}

// lentDeletions is keyed by ticket, as lentTables is.
var lentDeletions sync.Map

// NotDeleted returns a condition that holds of the rows that are not deleted, and can be used until ctx ends.
// The expression file gives a place in files, outside which nothing is deleted, and row gives a row's number.
func NotDeleted(ctx context.Context, files []Deletions, file, row string) string {
	loan := &deletionsLoan{files: files}
	for _, f := range files {
		if f.Rows != nil {
			loan.deleted += int64(f.Rows.GetCardinality())
		}
	}
	ticket := lastTicket.Add(1)
	lentDeletions.Store(ticket, loan)
	context.AfterFunc(ctx, func() { lentDeletions.Delete(ticket) })
	return fmt.Sprintf("%s(%d, CAST(%s AS BIGINT), %s) = 0", deletedFunction, ticket, file, row)
}

func (e *Engine) registerDeletions() error {
	number := types.Of(types.Int8)
	return e.Register(Function{Name: deletedFunction, Args: []types.Type{number, number, number}, Result: types.Of(types.Int4), CallBatch: markDeleted})
}

func markDeleted(args types.Batch, marks []int32) error {
	if args.Len() == 0 {
		return nil
	}
	loan, ok := lentDeletions.Load(args.Value(0, 0).Int())
	if !ok {
		return types.Errorf(types.QueryCanceled, "the statement has ended")
	}
	files, rows := withoutNulls(args, 1, 0, len(marks)), withoutNulls(args, 2, 0, len(marks))
	if files == nil || rows == nil {
		return types.Errorf(types.DataCorrupted, "a row has no lineage")
	}
	loan.(*deletionsLoan).mark(entries[int64](files, 0, len(marks)), entries[int64](rows, 0, len(marks)), marks)
	return nil
}

// deletionsLoan answers for the files of one scan, on several threads at once.
type deletionsLoan struct {
	files   []Deletions
	deleted int64

	asked  atomic.Int64
	once   sync.Once
	sieves []sieve
}

// searchCost is how many rows can be put in a sieve in the time that one search of a bitmap takes.
const searchCost = 8

// mark searches the bitmaps until sieves would have paid, so a scan of a few rows never makes them.
func (l *deletionsLoan) mark(files, rows []int64, marks []int32) {
	var sieves []sieve
	if searchCost*l.asked.Add(int64(len(rows))) >= l.deleted {
		l.once.Do(l.makeSieves)
		sieves = l.sieves
	}
	clear(marks)
	for i, place := range files {
		if uint64(place) >= uint64(len(l.files)) || l.files[place].Rows == nil {
			continue
		}
		file := &l.files[place]
		row := uint64(file.FirstRow + rows[i])
		switch {
		case sieves != nil && row < sieves[place].exactBelow:
			marks[i] = sieves[place].bit(row)
		case (sieves == nil || sieves[place].bit(row) != 0) && file.Rows.Contains(row):
			marks[i] = 1
		}
	}
}

func (l *deletionsLoan) makeSieves() {
	made := map[*roaring64.Bitmap]sieve{}
	for _, f := range l.files {
		s, ok := made[f.Rows]
		if !ok && f.Rows != nil {
			s = newSieve(f.Rows)
			made[f.Rows] = s
		}
		l.sieves = append(l.sieves, s)
	}
}

// sieve is a bitmap folded into a power of two of plain bits. A row whose bit is clear is not in the bitmap.
type sieve struct {
	words []uint64
	// exactBelow is the number of bits if no folding was needed, and otherwise zero.
	exactBelow uint64
}

// sieveBits for each row of a bitmap keep all but a few other rows from being searched for.
const sieveBits = 32

func newSieve(rows *roaring64.Bitmap) sieve {
	if rows.IsEmpty() {
		return sieve{words: make([]uint64, 1)}
	}
	size := uint64(64) << bits.Len64(min(rows.Maximum(), sieveBits*rows.GetCardinality())/64)
	s := sieve{words: make([]uint64, size/64)}
	if rows.Maximum() < size {
		s.exactBelow = size
	}
	var some [256]uint64
	for all := rows.ManyIterator(); ; {
		n := all.NextMany(some[:])
		if n == 0 {
			return s
		}
		for _, row := range some[:n] {
			*s.word(row) |= 1 << (row % 64)
		}
	}
}

func (s *sieve) word(row uint64) *uint64 { return &s.words[row/64&uint64(len(s.words)-1)] }

func (s *sieve) bit(row uint64) int32 { return int32(*s.word(row) >> (row % 64) & 1) }
