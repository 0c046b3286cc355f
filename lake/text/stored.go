package text

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

// Reads start small, for samples, and grow, because each may be a request to an object store.
const firstFetch, largestFetch = 128 << 10, 8 << 20

// ErrShrunk is the cause when a File has fewer bytes than its Size.
var ErrShrunk = errors.New("it was cut short while it was read")

// storedBytes reads a file as it is stored, and keeps the failure that a decompressor might disguise.
type storedBytes struct {
	ctx context.Context
	File
	// unread is the end of buffer, which is what came before offset.
	buffer, unread []byte
	offset         int64
	hash           *xxh3.Hasher
	err            error
}

func newStoredBytes(ctx context.Context, f File) *storedBytes {
	return &storedBytes{ctx: ctx, File: f, hash: xxh3.New()}
}

func (s *storedBytes) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.offset < s.Size && s.err == nil {
		s.err = s.fetch()
	}
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	switch {
	case s.err != nil:
		return 0, s.err
	case len(s.unread) == 0:
		return 0, io.EOF
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *storedBytes) fetch() error {
	size := int(min(max(firstFetch, 3*s.offset), largestFetch, s.Size-s.offset))
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	if n, err := s.Data.ReadAt(s.buffer, s.offset); n < size && errors.Is(err, io.EOF) {
		return ErrShrunk
	} else if n < size {
		return err
	}
	s.unread, s.offset = s.buffer, s.offset+int64(size)
	_, err := s.hash.Write(s.buffer)
	return err
}

// checksum reads on to the end of the file.
func (s *storedBytes) checksum() (uint64, error) {
	_, err := io.Copy(io.Discard, s)
	return s.hash.Sum64(), err
}

// Checksum returns what Outcome.Checksum would be.
func Checksum(ctx context.Context, f File) (uint64, error) { return newStoredBytes(ctx, f).checksum() }
