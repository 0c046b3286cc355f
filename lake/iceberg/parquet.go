package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	// readBuffer is large, since each read may be a request to a store.
	readBuffer = 256 << 10
	// scanValues is how many values of a column are decoded at once.
	scanValues = 1024
)

// parquetFile is an open data or delete file.
type parquetFile struct {
	*parquet.File
	// hasIDs says that its columns have field IDs, and mapped that the table has a name mapping.
	hasIDs, mapped bool
}

// watchedObject remembers a failure to read, which the Parquet decoder would pass off as damage.
type watchedObject struct {
	format.Object
	failure error
}

func (o *watchedObject) ReadAt(p []byte, offset int64) (int, error) {
	n, err := o.Object.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		o.failure = err
	}
	return n, err
}

// withParquet opens a file for some work, and names it in any error.
func (b *builder) withParquet(ctx context.Context, e *entry, work func(*parquetFile) error) error {
	kind := "delete file"
	if e.content == ice.EntryContentData {
		kind = "data file"
	}
	opened, err := b.folder.Open(ctx, e.path)
	if err != nil {
		return unreadable(kind, e.path, err)
	}
	defer opened.Close()
	object := &watchedObject{Object: opened}
	err = types.Guard(func() error {
		file, err := parquet.OpenFile(object, object.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
			parquet.SkipMagicBytes(true), parquet.OptimisticRead(true), parquet.ReadBufferSize(readBuffer))
		if err != nil {
			return err
		}
		if file.NumRows() != e.rows {
			return fmt.Errorf("it has %d rows, and its manifest says %d", file.NumRows(), e.rows)
		}
		hasIDs := slices.ContainsFunc(file.Root().Columns(), func(c *parquet.Column) bool { return c.ID() != 0 })
		return work(&parquetFile{file, hasIDs, len(b.maker.stored) > 0})
	})
	switch {
	case object.failure != nil:
		return unreadable(kind, e.path, object.failure)
	case err == nil || ctx.Err() != nil || types.CodeOf(err) == types.FeatureNotSupported:
		return err
	}
	return damaged("Iceberg %s %q is damaged: %w", kind, e.path, err)
}

// find returns the column of a scalar field, or nil.
func (f *parquetFile) find(key keyField) *parquet.Column {
	column := f.Root()
	for _, step := range key {
		i := f.place(step, column.Columns())
		if i < 0 {
			return nil
		}
		column = column.Columns()[i]
	}
	return column
}

// place finds a field among sibling columns: by its ID, or else by the first of its stored names, exactly if possible.
func (f *parquetFile) place(wanted *field, siblings []*parquet.Column) int {
	if f.hasIDs {
		return slices.IndexFunc(siblings, func(c *parquet.Column) bool { return c.ID() == wanted.id() })
	}
	for _, same := range [...]func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, name := range wanted.Stored {
			if i := slices.IndexFunc(siblings, func(c *parquet.Column) bool { return same(name, c.Name()) }); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// scan visits the values of some columns in each row. They live until visit returns.
func (f *parquetFile) scan(ctx context.Context, columns []*parquet.Column, visit func(row []parquet.Value) error) error {
	for _, column := range columns {
		if !column.Leaf() || column.MaxRepetitionLevel() > 0 {
			return fmt.Errorf("column %q is not a scalar", column.Name())
		}
	}
	for _, group := range f.RowGroups() {
		if err := scanGroup(ctx, group, columns, visit); err != nil {
			return err
		}
	}
	return nil
}

func scanGroup(ctx context.Context, group parquet.RowGroup, columns []*parquet.Column, visit func([]parquet.Value) error) error {
	type cursor struct {
		reader         parquet.ColumnChunkValueReader
		buffer, unread []parquet.Value
	}
	cursors := make([]cursor, len(columns))
	for i, column := range columns {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.Index()])
		defer reader.Close()
		cursors[i] = cursor{reader: reader, buffer: make([]parquet.Value, scanValues)}
	}
	row := make([]parquet.Value, len(columns))
	for range group.NumRows() {
		for i := range cursors {
			c := &cursors[i]
			if len(c.unread) == 0 {
				n, err := c.reader.ReadValues(c.buffer)
				if n == 0 || ctx.Err() != nil {
					return errors.Join(ctx.Err(), err)
				}
				c.unread = c.buffer[:n]
			}
			row[i], c.unread = c.unread[0], c.unread[1:]
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
