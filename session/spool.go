package session

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// maxSpooledBytes bounds the disk that the held cursors of all sessions take together.
const maxSpooledBytes = 10 << 30

// spool keeps rows in a file that has no name, and so cannot outlive the process.
// It is a Destination until rewind is called, and types.Rows after.
type spool struct {
	file    *os.File
	buffer  *bufio.ReadWriter
	columns int
	rows    int64
	// size is its part of total, the bytes of all open spools.
	size  int64
	total *atomic.Int64
}

func newSpool(folder string, total *atomic.Int64, columns int) (*spool, error) {
	file, err := os.CreateTemp(folder, ".dowser-cursor-")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, spoolError(errors.Join(err, file.Close()))
	}
	return &spool{file: file, buffer: bufio.NewReadWriter(bufio.NewReader(file), bufio.NewWriter(file)), columns: columns, total: total}, nil
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	code := types.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = types.DiskFull
	}
	return types.Errorf(code, "could not keep the rows of a held cursor: %w", err)
}

func (*spool) Begin([]plan.Output) {}

func (s *spool) Row(batch types.Batch, row int) error {
	encoded := s.buffer.AvailableBuffer()
	for column := range s.columns {
		encoded = types.AppendPacked(encoded, batch.Value(row, column))
	}
	s.size += int64(len(encoded))
	if s.total.Add(int64(len(encoded))) > maxSpooledBytes {
		return types.Errorf(types.ProgramLimitExceeded, "the rows of WITH HOLD cursors can take at most %d GB", maxSpooledBytes>>30).
			WithHint("Fetch the rows before the transaction ends, or close other held cursors.")
	}
	s.rows++
	_, err := s.buffer.Write(encoded)
	return spoolError(err)
}

func (s *spool) rewind() error {
	err := s.buffer.Flush()
	if err == nil {
		_, err = s.file.Seek(0, io.SeekStart)
	}
	return spoolError(err)
}

// Next yields one row at a time, which bounds memory however wide rows are.
func (s *spool) Next() (types.Batch, error) {
	if s.rows == 0 {
		return nil, nil
	}
	s.rows--
	row := make([]types.Value, s.columns)
	for i := range row {
		var err error
		if row[i], err = types.ReadPacked(s.buffer.Reader); err != nil {
			return nil, spoolError(err)
		}
	}
	return types.Table{row}, nil
}

// Close may be called twice.
func (s *spool) Close() {
	_ = s.file.Close()
	s.total.Add(-s.size)
	s.size = 0
}
