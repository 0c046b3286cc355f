package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// lineageColumns is the number of columns that follow the definition's in a data file.
const lineageColumns = 2

// layoutCheck tests a data file's rows, in order, against what pruning takes from the manifest.
type layoutCheck struct {
	file     *index.File
	buckets  int
	keyTypes []types.Type
	lastKeys []types.Value
	rows     int64
}

func newLayoutCheck(ix *index.Snapshot, f *index.File) *layoutCheck {
	c := &layoutCheck{file: f, buckets: ix.Buckets}
	if ix.Kind.Sorted() {
		c.keyTypes = typesOf(ix.Keys)
	}
	return c
}

func (c *layoutCheck) take(row []types.Value) error {
	c.rows++
	for i, v := range row {
		if !admits(&c.file.Stats[i], v) {
			return faultIn(c.file, "has a value outside its bounds")
		}
	}
	keys := row[:len(c.keyTypes)]
	switch order := slices.CompareFunc(c.lastKeys, keys, types.Compare); {
	case order == 0:
		return nil
	case order > 0:
		return faultIn(c.file, "is out of order")
	case types.Bucket(keys, c.keyTypes, c.buckets) != c.file.Bucket:
		return faultIn(c.file, "has a row of another bucket")
	}
	c.lastKeys = c.lastKeys[:0]
	for _, key := range keys {
		c.lastKeys = append(c.lastKeys, key.Clone())
	}
	return nil
}

func (c *layoutCheck) finish() error {
	if c.rows != c.file.Rows {
		return faultIn(c.file, "has the wrong number of rows")
	}
	return nil
}

func admits(s *lake.ColumnStats, v types.Value) bool {
	if v.IsNull() {
		return !s.NoNulls
	}
	return !s.OnlyNulls && (s.Min.IsNull() || types.Compare(s.Min, v) <= 0) && (s.Max.IsNull() || types.Compare(v, s.Max) <= 0)
}

// checkFooter tests a data file's pages against its own statistics and page
// index, by which readers skip row groups and pages.
func (b *Builder) checkFooter(ctx context.Context, f *index.File, columns int) error {
	in, err := b.repo.OpenWhole(ctx, f)
	if err != nil {
		return err
	}
	defer in.Close()
	err = types.Guard(func() error {
		file, err := parquet.OpenFile(in, f.Bytes)
		if err != nil {
			return err
		}
		if len(file.Schema().Fields()) != columns {
			return errors.New("it has other columns")
		}
		for _, group := range file.RowGroups() {
			for _, chunk := range group.ColumnChunks() {
				if err := errors.Join(ctx.Err(), checkChunk(chunk.(*parquet.FileColumnChunk))); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if _, ofSystem := errors.AsType[*os.PathError](err); ofSystem || b.repo.Remote() && types.CodeOf(err) != types.InternalError && err != nil {
		return types.Errorf(types.IOError, "could not read %s: %w", f.Key, err)
	}
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &finding{reason: f.Key + " is not as its footer says", detail: err.Error()}
}

func checkChunk(chunk *parquet.FileColumnChunk) error {
	pageIndex, err := chunk.ColumnIndex()
	if err != nil && !errors.Is(err, parquet.ErrMissingColumnIndex) {
		return err
	}
	chunkMin, chunkMax, _ := chunk.Bounds()
	pages := chunk.Pages()
	defer pages.Close()
	var nulls int64
	for p := 0; ; p++ {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		nulls += page.NumNulls()
		low, high, hasValues := page.Bounds()
		within := func(from, to parquet.Value) bool {
			return !hasValues || inOrder(chunk.Type(), from, low) && inOrder(chunk.Type(), high, to)
		}
		sound := within(chunkMin, chunkMax) && (pageIndex == nil || within(pageIndex.MinValue(p), pageIndex.MaxValue(p)))
		parquet.Release(page)
		if !sound {
			return fmt.Errorf("page %d of column %d has a value outside its bounds", p, chunk.Column())
		}
	}
	if nulls != chunk.NullCount() {
		return errors.New("a count of NULLs is wrong")
	}
	return nil
}

// inOrder reports whether a is at most b. A missing bound, or NaN, promises nothing.
func inOrder(t parquet.Type, a, b parquet.Value) bool {
	unknown := func(v parquet.Value) bool {
		return v.IsNull() || v.Kind() == parquet.Float && math.IsNaN(float64(v.Float())) || v.Kind() == parquet.Double && math.IsNaN(v.Double())
	}
	return unknown(a) || unknown(b) || t.Compare(a, b) <= 0
}
