package lookup

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// errChanged says that a file was written again after it was opened, and is whole.
var errChanged = errors.New("an index file changed while it was being read")

// file is an index file that is open.
type file struct {
	*index.File
	owner *Executor
	// stamp is the store's from before the file was opened.
	stamp string
	// remote, if set, takes the place of stamp and reader.
	remote *index.RemoteFile

	mu sync.RWMutex
	// reader is nil once the cache has let go of the file.
	reader lake.Reader
	// closed says the same to those who cannot take mu.
	closed atomic.Bool
}

// open returns the segment of an index file.
func (e *Executor) open(ctx context.Context, ix *index.Snapshot, f *index.File) (*segment, error) {
	return e.cache.segment(ctx, segmentKey{file: f.Key}, func() (*segment, error) {
		if e.indexes.Remote() {
			return e.openRemote(ctx, ix, f)
		}
		stamp, err := e.indexes.Stamp(ctx, f)
		if err != nil {
			return nil, err
		}
		reader, err := e.indexes.OpenFile(ctx, f)
		if err != nil {
			return nil, err
		}
		var s *segment
		end, err := f.ReadTail(reader)
		if err == nil {
			s, err = tail{end, f.Bytes - int64(len(end))}.segment(f, fileTypes(ix))
		}
		if err != nil {
			return nil, errors.Join(err, reader.Close())
		}
		s.file = &file{File: f, owner: e, stamp: stamp, reader: reader}
		return s, nil
	})
}

func (f *file) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reader != nil {
		_ = f.reader.Close() // It was only read.
		f.reader = nil
	}
	f.closed.Store(true)
}

// load reads a page into its slot. rows is zero for a dictionary.
func (f *file) load(ctx context.Context, at *slot, l layout, kind format.PageType, rows int) (*page, error) {
	if at.size > maxPageBytes {
		return nil, errUnsuited
	}
	if at.size <= 0 || at.offset < 0 || at.offset > f.Bytes-int64(at.size) {
		return nil, errFooter
	}
	if f.remote != nil {
		return f.loadRemote(ctx, at, l, kind, rows)
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	reader := f.reader
	if reader == nil {
		var err error
		if reader, err = f.owner.indexes.OpenFile(ctx, f.File); err != nil {
			return nil, err
		}
		defer reader.Close()
	}
	p, err := readPage(reader, at.offset, at, l, kind, rows)
	if err == nil && f.reader != nil {
		f.owner.cache.admit(cachedPage{at, f}, p)
	}
	return p, err
}

func readPage(reader io.ReaderAt, offset int64, at *slot, l layout, kind format.PageType, rows int) (*page, error) {
	raw := padded(int(at.size))
	if n, err := reader.ReadAt(raw, offset); n < len(raw) {
		return nil, err
	}
	body, err := pageBody(raw, kind, at.chunk.encoding)
	if err != nil {
		return nil, err
	}
	if kind == format.DictionaryPage {
		return at.chunk.decodeDictionary(body, l)
	}
	return at.chunk.decodePage(body, l, rows)
}

// confirm returns nil if the file is as it was when opened, so that all its pages belong together.
func (f *file) confirm(ctx context.Context) error {
	if f.remote != nil { // Each page was checked against the manifest.
		return nil
	}
	stamp, err := f.owner.indexes.Stamp(ctx, f.File)
	if err == nil && stamp != f.stamp {
		return errChanged
	}
	return err
}

// blame turns a failure to read a file into what the caller is told, and has the file opened afresh next time.
func (e *Executor) blame(ctx context.Context, ix *index.Snapshot, f *index.File, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(failure, errUnsuited) {
		return errUnsuited
	}
	e.cache.drop(segmentKey{file: f.Key})
	if damage := e.indexes.Check(ctx, ix, []*index.File{f}); damage != nil {
		return damage
	}
	if errors.Is(failure, errChanged) {
		return failure
	}
	if e.indexes.Remote() && types.CodeOf(failure) != types.InternalError { // The file is whole, and the store has failed.
		return types.Errorf(types.IOError, `index "%s" cannot be used: %w`, ix.Name, failure)
	}
	return types.Errorf(types.IndexCorrupted, `index "%s" cannot be used: could not read %s: %w`, ix.Name, f.Key, failure).
		WithHint("Rebuild it with REINDEX INDEX, or drop it.")
}
