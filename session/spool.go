package session

import (
	"bufio"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// spool keeps rows in a file that has no name, and so cannot outlive the process.
// It is a Destination until rewind is called, and types.Rows after.
type spool struct {
	file    *os.File
	buffer  *bufio.ReadWriter
	columns int
	rows    int64
}

func newSpool(folder string, columns int) (*spool, error) {
	file, err := os.CreateTemp(folder, ".dowser-cursor-")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, spoolError(errors.Join(err, file.Close()))
	}
	return &spool{file: file, buffer: bufio.NewReadWriter(bufio.NewReader(file), bufio.NewWriter(file)), columns: columns}, nil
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

func (s *spool) Close() { _ = s.file.Close() }
