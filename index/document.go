package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"syscall"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Format is the version of the stored format that this package writes, and the newest that it reads.
const Format = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// envelope wraps every log entry and manifest, in every format.
type envelope struct {
	Format   int             `json:"format"`
	Checksum uint32          `json:"checksum"`
	Content  json.RawMessage `json:"content"`
}

func (e envelope) sum() uint32 {
	return crc32.Update(crc32.Checksum(fmt.Append(nil, e.Format), castagnoli), castagnoli, e.Content)
}

// encodeDocument returns the bytes of a file that holds content.
func encodeDocument[T entry | manifest](content *T) ([]byte, error) {
	raw, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	e := envelope{Format: Format, Content: raw}
	e.Checksum = e.sum()
	data, err := json.Marshal(e)
	return append(data, '\n'), err
}

// readDocument fails with IndexCorrupted if the file is damaged or missing,
// FeatureNotSupported if it is too new, and IOError if it could not be read.
func readDocument[T entry | manifest](ctx context.Context, store lake.Store, key string) (*T, error) {
	data, err := readObject(ctx, store, key)
	if err != nil {
		return nil, err
	}
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, damaged(key, err)
	}
	switch intact := e.sum() == e.Checksum; {
	case e.Format > Format && intact:
		return nil, types.Errorf(types.FeatureNotSupported, "%s is in format %d, newer than this version of Dowser reads (%d)", key, e.Format, Format)
	case e.Format > Format:
		return nil, damaged(key, fmt.Errorf("it claims the newer format %d, and its checksum does not match", e.Format))
	case !intact || e.Format < 1:
		return nil, damaged(key, errChecksum)
	}
	content := new(T)
	if err := json.Unmarshal(e.Content, content); err != nil {
		return nil, damaged(key, err)
	}
	return content, nil
}

func readObject(ctx context.Context, store lake.Store, key string) ([]byte, error) {
	r, err := store.Open(ctx, key)
	if err != nil {
		return nil, readError(key, err)
	}
	defer r.Close()
	data := make([]byte, r.Size())
	if n, err := r.ReadAt(data, 0); n < len(data) {
		return nil, shortRead(key, int64(n), r.Size(), err)
	}
	return data, nil
}

// putObject stores data if the key is free, and otherwise fails with fs.ErrExist.
// It starts again if a vacuum takes the unfinished object away.
func putObject(ctx context.Context, store lake.Store, key string, data []byte) (err error) {
	for range attempts {
		if err = putOnce(ctx, store, key, data); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func putOnce(ctx context.Context, store lake.Store, key string, data []byte) error {
	w, err := store.Create(ctx, key)
	if err != nil {
		return writeError(key, err)
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return writeError(key, err)
	}
	return writeError(key, w.Commit())
}

var errChecksum = errors.New("its checksum does not match")

func damaged(key string, cause error) error {
	return types.Errorf(types.IndexCorrupted, "%s is damaged: %w", key, cause)
}

func readError(key string, cause error) error {
	if errors.Is(cause, fs.ErrNotExist) {
		return types.Errorf(types.IndexCorrupted, "%s is missing", key)
	}
	return types.Errorf(types.IOError, "could not read %s: %w", key, cause)
}

func shortRead(key string, got, want int64, cause error) error {
	if cause == nil || errors.Is(cause, io.EOF) {
		cause = fmt.Errorf("got %d of its %d bytes", got, want)
	}
	return readError(key, cause)
}

func writeError(key string, cause error) error {
	switch {
	case cause == nil || errors.Is(cause, context.Canceled):
		return cause
	case errors.As(cause, new(*types.Error)):
		return cause // A bucket has worded it.
	case errors.Is(cause, syscall.ENOSPC):
		return types.Errorf(types.DiskFull, "could not write %s: %w", key, cause)
	}
	return types.Errorf(types.IOError, "could not write %s: %w", key, cause)
}
