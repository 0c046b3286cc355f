package metastore

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/s2"
)

// spoolMemory is how much of a reply a spool holds before it writes to its file.
const spoolMemory = 1 << 20

// spool holds the members of a list until they are counted, since thrift sends the count first. Counting
// beforehand would not do: partitions may come and go between two pages.
type spool struct {
	// latest follows what the file has.
	latest *bytes.Buffer
	folder string
	file   *os.File
	packer *s2.Writer
}

// settle moves what is in memory to the file, if that is much.
func (s *spool) settle() (err error) {
	if s.latest.Len() < spoolMemory {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.folder, "listing"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
		s.packer = s2.NewWriter(s.file, s2.WriterConcurrency(1))
	}
	if _, err := s.latest.WriteTo(s.packer); err != nil {
		return err
	}
	return s.packer.Flush()
}

func (s *spool) sendTo(w io.Writer) error {
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.Copy(w, s2.NewReader(s.file)); err != nil {
			return err
		}
	}
	_, err := s.latest.WriteTo(w)
	return err
}

func (s *spool) close() {
	if s.file != nil {
		_ = errors.Join(s.packer.Close(), s.file.Close()) // Nothing reads it again.
	}
}
