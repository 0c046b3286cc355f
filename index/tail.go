package index

import (
	"context"
	"hash/crc32"

	"github.com/dowser/dowser/lake"
)

// Tail is the end of a data file, from its page index or earlier. With its own
// checksum, and Parquet's on each page, a reader need not check the whole file.
type Tail struct {
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"`
}

// BeginTail makes all that is written from now on the file's Tail.
func (w *FileWriter) BeginTail() { w.inTail = true }

// Stamp returns a text that changes whenever a data file does.
func (r *Repository) Stamp(ctx context.Context, f *File) (string, error) {
	object, err := r.store.Stat(ctx, f.Key)
	return object.Stamp, err
}

// OpenFile opens a data file, and checks nothing.
func (r *Repository) OpenFile(ctx context.Context, f *File) (lake.Reader, error) {
	return r.store.Open(ctx, f.Key)
}

// ReadTail returns the tail of an open data file, if it has the right checksum.
// Where the manifest records no tail, that is the whole file.
func (f *File) ReadTail(in lake.Reader) ([]byte, error) {
	tail := f.Tail
	if tail.Bytes <= 0 || tail.Bytes > f.Bytes {
		tail = Tail{f.Bytes, f.Checksum}
	}
	if in.Size() != f.Bytes {
		return nil, shortRead(f.Key, in.Size(), f.Bytes, nil)
	}
	data := make([]byte, tail.Bytes)
	if n, err := in.ReadAt(data, f.Bytes-tail.Bytes); n < len(data) {
		return nil, shortRead(f.Key, int64(n), tail.Bytes, err)
	}
	if crc32.Checksum(data, castagnoli) != tail.Checksum {
		return nil, errChecksum
	}
	return data, nil
}
