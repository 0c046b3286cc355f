package compact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	// wholeBytes is the size up to which a file is read in one request, and readBytes what a column of a larger one takes at a time.
	wholeBytes, readBytes = 4 << 20, 256 << 10
	// tailBytes usually covers a footer.
	tailBytes = 64 << 10
	// batchBytes and batchRows bound the rows that are decoded at once.
	batchBytes, batchRows = 1 << 20, 256
)

// provenanceKeys say only which job wrote a file. Any other key-value metadata may change what its values mean.
var provenanceKeys = []string{"com.databricks.spark.jobGroupId", "com.databricks.spark.clusterId", "com.databricks.spark.writeTimestamp"}

// source is an open Parquet file.
type source struct {
	*parquet.File
	object format.Object
}

// openSource opens a file of a known size. If its rows are wanted and it is small, it is read at once.
func openSource(ctx context.Context, folder format.Folder, path string, size int64, rows bool) (_ *source, err error) {
	object, err := folder.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = object.Close()
		}
	}()
	if object.Size() != size {
		return nil, damaged("it has %d bytes, but the table's log says %d", object.Size(), size)
	}
	r := &tailed{ReaderAt: object, start: max(0, size-tailBytes)}
	if rows && size <= wholeBytes {
		r.start = 0
	}
	r.tail = make([]byte, size-r.start)
	if _, err := io.ReadFull(io.NewSectionReader(object, r.start, size), r.tail); err != nil {
		return nil, err
	}
	if _, err := footer.Read(r, size); err != nil {
		return nil, err
	}
	if err := checkSchema(r, size); err != nil {
		return nil, err
	}
	s := &source{object: object}
	err = decoding(func() (err error) {
		s.File, err = parquet.OpenFile(r, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
			parquet.ReadBufferSize(int(min(readBytes, size/16+4096))))
		return err
	})
	return s, err
}

func (s *source) close() { _ = s.object.Close() }

// tailed is a file whose end is in memory.
type tailed struct {
	io.ReaderAt
	start int64
	tail  []byte
}

func (t *tailed) ReadAt(p []byte, offset int64) (int, error) {
	if offset < t.start {
		return t.ReaderAt.ReadAt(p, offset)
	}
	return bytes.NewReader(t.tail).ReadAt(p, offset-t.start)
}

// checkSchema refuses what the Parquet library would drop from a sound footer's schema, by decoding it and encoding it again.
func checkSchema(r io.ReaderAt, size int64) error {
	var length [4]byte
	if _, err := r.ReadAt(length[:], size-8); err != nil {
		return err
	}
	raw := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := r.ReadAt(raw, size-8-int64(len(raw))); err != nil {
		return err
	}
	var known struct {
		Schema []pq.SchemaElement `thrift:"2,required"`
	}
	var present struct {
		Schema []struct {
			ID      thrift.Null[int32] `thrift:"9,optional"`
			Logical *struct{}          `thrift:"10,optional"`
		} `thrift:"2,required"`
	}
	protocol := new(thrift.CompactProtocol)
	if err := errors.Join(thrift.NewDecoder(protocol.NewReaderFromBytes(raw)).Decode(&known), thrift.NewDecoder(protocol.NewReaderFromBytes(raw)).Decode(&present)); err != nil {
		return damaged("its footer cannot be decoded: %v", err)
	}
	for i := 1; i < len(known.Schema); i++ {
		switch e, has := known.Schema[i], present.Schema[i]; {
		case has.Logical != nil && e.LogicalType.Value == nil:
			return types.Errorf(types.FeatureNotSupported, "column %q has a logical type that is not known", e.Name)
		case has.ID.Valid && has.ID.V == 0:
			return types.Errorf(types.FeatureNotSupported, "column %q has the field ID 0, which cannot be written", e.Name)
		}
	}
	return nil
}

// notes returns the key-value metadata that a merged file must have.
func (s *source) notes() []pq.KeyValue {
	notes := slices.DeleteFunc(slices.Clone(s.Metadata().KeyValueMetadata), func(kv pq.KeyValue) bool { return slices.Contains(provenanceKeys, kv.Key) })
	slices.SortStableFunc(notes, func(a, b pq.KeyValue) int { return strings.Compare(a.Key, b.Key) })
	return notes
}

// shape is equal for files whose values are stored alike and mean the same.
type shape [sha256.Size]byte

func (s *source) shape() (shape, error) {
	data, err := thrift.Marshal(new(thrift.CompactProtocol), &pq.FileMetaData{Schema: s.Metadata().Schema[1:], KeyValueMetadata: s.notes()})
	return sha256.Sum256(data), err
}

// eachBatch passes on all the file's rows, each with the number of its first. They last until visit returns.
func (s *source) eachBatch(ctx context.Context, visit func(first int64, rows []parquet.Row) error) error {
	var done int64
	for i, group := range s.RowGroups() {
		if group.NumRows() == 0 {
			continue
		}
		width := s.Metadata().RowGroups[i].TotalByteSize/group.NumRows() + 1
		batch, end := make([]parquet.Row, max(1, min(batchRows, group.NumRows(), batchBytes/max(1, width)))), done+group.NumRows()
		err := readGroup(ctx, group, batch, func(rows []parquet.Row) error {
			done += int64(len(rows))
			return visit(done-int64(len(rows)), rows)
		})
		if err != nil {
			return err
		}
		if done != end {
			return damaged("row group %d does not have the %d rows that its footer says", i, group.NumRows())
		}
	}
	return nil
}

func readGroup(ctx context.Context, group parquet.RowGroup, batch []parquet.Row, visit func([]parquet.Row) error) error {
	rows := group.Rows()
	defer rows.Close()
	for more := true; more; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var n int
		err := decoding(func() (err error) {
			if n, err = rows.ReadRows(batch); errors.Is(err, io.EOF) {
				more, err = false, nil
			}
			return err
		})
		if err == nil {
			err = visit(batch[:n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decoding runs the library's decoders, which trust their input, and gives their failures a SQLSTATE.
func decoding(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged("it cannot be decoded: %v", cause)
		}
	}()
	err = work()
	if _, named := errors.AsType[*types.Error](err); err == nil || named || errors.Is(err, context.Canceled) {
		return err
	}
	return damaged("it cannot be decoded: %w", err)
}

func damaged(format string, args ...any) error {
	return types.Errorf(types.DataCorrupted, format, args...)
}

// inFile names the file that an error is about.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*types.Error](err); ok {
		return types.Errorf(fault.Code, "could not merge file %q: %w", path, err).WithHint(fault.Hint)
	}
	return types.Errorf(types.IOError, "could not merge file %q: %w", path, err)
}
