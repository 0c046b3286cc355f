package lake

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/dowser/dowser/lake/format"
)

const (
	// endSize is the length and the magic that end a Parquet file.
	endSize = 8
	// footerGuess is how much of a file is fetched along with those, which spares most footers a second request.
	footerGuess = 32 << 10
)

// remoteVolume is the volume of S3's buckets.
type remoteVolume struct {
	roots      *roots
	openBucket func(url string) (Bucket, error)
}

// locate returns the bucket of an address, and its key there.
func (v *remoteVolume) locate(address string) (Bucket, string, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	name, key, _ := strings.Cut(rest, "/")
	bucket, err := v.openBucket(scheme + "://" + name)
	return bucket, key, err
}

func (v *remoteVolume) list(ctx context.Context, folder string, deep bool) ([]format.Entry, error) {
	bucket, err := v.openBucket(folder)
	if err != nil {
		return nil, err
	}
	found, err := bucket.Scan(ctx, "", Reach{Deep: deep})
	var entries []format.Entry
	for _, o := range found.Objects {
		entries = append(entries, format.Entry{Path: o.Key, Size: o.Size, Modified: o.Modified, Stamp: o.Stamp})
	}
	return entries, err
}

func (v *remoteVolume) readFile(ctx context.Context, address string) ([]byte, error) {
	file, err := v.open(ctx, address, version{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, file.Size())
	if n, err := file.ReadAt(data, 0); n < len(data) {
		return nil, err
	}
	return data, nil
}

func (v *remoteVolume) open(ctx context.Context, address string, known version) (object, error) {
	bucket, key, err := v.locate(address)
	if err != nil {
		return nil, err
	}
	if known != (version{}) {
		return &remoteFile{Reader: bucket.Reopen(ctx, Object{Key: key, Size: known.size, Stamp: known.etag}), opened: known}, nil
	}
	r, err := bucket.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return &remoteFile{Reader: r, opened: version{size: r.Size()}}, nil
}

// versionOfObject leaves the change time zero, so a footerless object is an error at once: none is seen half written.
func versionOfObject(o Object) version {
	return version{size: o.Size, modified: o.Modified.UnixNano(), etag: o.Stamp}
}

// remoteFile is an open object that reads ahead of whoever looks for a footer.
type remoteFile struct {
	Reader
	opened version

	mu   sync.Mutex
	tail []byte
}

func (f *remoteFile) version() version { return f.opened }

func (f *remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	tail, err := f.tailFor(len(p), offset)
	if err != nil {
		return 0, err
	}
	if inTail := offset - f.Size() + int64(len(tail)); inTail >= 0 && offset+int64(len(p)) <= f.Size() {
		return copy(p, tail[inTail:]), nil
	}
	return f.Reader.ReadAt(p, offset)
}

// tailFor returns as much of the file's end as is at hand for a read.
func (f *remoteFile) tailFor(length int, offset int64) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tail == nil && length == endSize && offset == f.Size()-endSize {
		tail := make([]byte, min(f.Size(), footerGuess))
		if _, err := f.Reader.ReadAt(tail, f.Size()-int64(len(tail))); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		f.tail = tail
	}
	return f.tail, nil
}
