package session

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"sort"
	"sync/atomic"
	"syscall"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

const (
	// maxSpooledBytes bounds the disk that the cursors of all sessions take together.
	maxSpooledBytes = 10 << 30
	// A page of a spool ends with the row that takes it to spoolPageBytes.
	spoolPageBytes = 32 << 10
)

// spool keeps rows in a file that has no name, and so cannot outlive the process.
// It is a Destination, and types.Rows, and can find a row by its number.
type spool struct {
	file    *os.File
	columns int
	count   int64
	// pages tells where those in the file end. The rows after them are packed in tail.
	pages []pageEnd
	tail  []byte
	// loaded has some adjacent rows, from loadedFrom on. next is the first that Next has not returned.
	loaded           types.Table
	loadedFrom, next int64
	// size is its part of total, the bytes of all open spools.
	size  int64
	total *atomic.Int64
}

type pageEnd struct{ row, offset int64 }

func newSpool(folder string, total *atomic.Int64, columns int) (*spool, error) {
	file, err := os.CreateTemp(folder, ".dowser-cursor-")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, spoolError(errors.Join(err, file.Close()))
	}
	return &spool{file: file, pages: []pageEnd{{}}, columns: columns, total: total}, nil
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	code := types.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = types.DiskFull
	}
	return types.Errorf(code, "could not keep the rows of a cursor: %w", err)
}

func (*spool) Begin([]plan.Output) {}

func (s *spool) Row(batch types.Batch, row int) error {
	before := len(s.tail)
	for column := range s.columns {
		s.tail = types.AppendPacked(s.tail, batch.Value(row, column))
	}
	if s.columns == 0 { // Even such rows fill pages.
		s.tail = append(s.tail, 0)
	}
	added := int64(len(s.tail) - before)
	if s.size += added; s.total.Add(added) > maxSpooledBytes {
		return types.Errorf(types.ProgramLimitExceeded, "the rows of WITH HOLD and SCROLL cursors can take at most %d GB", maxSpooledBytes>>30).
			WithHint("Use a cursor without these options, or close others.")
	}
	if s.count++; len(s.tail) < spoolPageBytes {
		return nil
	}
	_, err := s.file.Write(s.tail)
	s.pages, s.tail = append(s.pages, pageEnd{s.count, s.size}), s.tail[:0]
	return spoolError(err)
}

// row finds a row by its number, from 0. The batch lasts until the next call.
func (s *spool) row(number int64) (_ types.Batch, _ int, err error) {
	if number < s.loadedFrom || number >= s.loadedFrom+int64(len(s.loaded)) {
		err = s.load(sort.Search(len(s.pages), func(i int) bool { return s.pages[i].row > number }))
	}
	return s.loaded, int(number - s.loadedFrom), spoolError(err)
}

// load unpacks the page that ends at pages[i], or the tail if there is none.
func (s *spool) load(i int) (err error) {
	start, end := s.pages[i-1], s.count
	var packed io.Reader = bytes.NewReader(s.tail)
	if i < len(s.pages) {
		packed, end = io.NewSectionReader(s.file, start.offset, s.pages[i].offset-start.offset), s.pages[i].row
	}
	reader := bufio.NewReader(packed)
	s.loaded, s.loadedFrom = make(types.Table, end-start.row), start.row
	for row := range s.loaded {
		s.loaded[row] = make([]types.Value, s.columns)
		for column := range s.columns {
			if s.loaded[row][column], err = types.ReadPacked(reader); err != nil {
				return err
			}
		}
	}
	return nil
}

// Next yields a page at a time.
func (s *spool) Next() (types.Batch, error) {
	if s.next == s.count {
		return nil, nil
	}
	batch, _, err := s.row(s.next)
	if err != nil {
		return nil, err
	}
	s.next += int64(batch.Len())
	return batch, nil
}

// Close may be called twice.
func (s *spool) Close() {
	_ = s.file.Close()
	s.total.Add(-s.size)
	s.size, s.tail, s.loaded = 0, nil, nil
}
