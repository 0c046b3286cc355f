package lake

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// TableName names a table within the lake.
type TableName struct {
	Schema, Name string
}

// Snapshot is one frozen version of a table. Nothing reachable from it ever
// changes, and an unchanged table yields the same pointer again, so work that
// depends on a snapshot can be cached by that pointer.
type Snapshot struct {
	Table TableName
	// Location is where the table lies, relative to the lake, with forward
	// slashes. It outlives a move of the lake.
	Location string
	// Format is parquet, delta, iceberg, hudi, csv or json.
	Format string
	// Version names the table's version, if it has versions, and At is the one that was asked for.
	Version string
	At      format.At
	// Root is the absolute folder that the paths of Files start from.
	Root    string
	Columns []Column
	// Files are sorted by path.
	Files []*File
	// Warnings tell of files that were left out, for every statement that reads the table.
	Warnings []*types.Error

	// doubt tells the lake of a changed path, which is relative to the lake.
	doubt func(path string)
}

// Path returns the absolute path of one of the snapshot's files.
func (s *Snapshot) Path(f *File) string { return filepath.Join(s.Root, filepath.FromSlash(f.Path)) }

// Changed returns one of the given files that has been written or removed
// since the snapshot was taken, if any has. The lake's next snapshot shows
// that change.
func (s *Snapshot) Changed(files []*File) (*File, bool) {
	for _, f := range files {
		if info, err := os.Stat(s.Path(f)); err != nil || versionOf(info) != f.version {
			if s.doubt != nil {
				s.doubt(s.Location)
			}
			return f, true
		}
	}
	return nil, false
}

// same reports whether two snapshots of a table were made from the same files.
func (s *Snapshot) same(o *Snapshot) bool {
	return s.Location == o.Location &&
		slices.EqualFunc(s.Files, o.Files, func(a, b *File) bool { return a.Identity == b.Identity && a.version == b.version }) &&
		slices.EqualFunc(s.Warnings, o.Warnings, func(a, b *types.Error) bool { return a.Message == b.Message })
}

// Column is a column of a table.
type Column struct {
	Name string
	Type types.Type
	// ID says which columns of two snapshots hold the same data. In plain
	// Parquet that is the name in lower case; formats with field ids use those.
	ID string
	// Partition is set when the values come from File.Partition, not from the files' contents.
	Partition bool
}

// Identity is equal for two files only when they hold the same rows.
type Identity struct {
	// Path is relative to the table's Root, with forward slashes.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Stamp is opaque, and changes whenever the file is written again.
	Stamp string `json:"stamp"`
}

// File is a data file of a snapshot.
type File struct {
	Identity
	// Rows includes those in Deleted.
	Rows      int64
	RowGroups int
	// Deleted holds the numbers, from 0, of the rows that have left the table. It is nil if there are none.
	Deleted *roaring64.Bitmap
	// Layout is shared, by pointer, among the snapshot's files with the same physical schema.
	Layout *Layout
	// Partition holds the file's value of each partition column, at the column's
	// place in Snapshot.Columns. It is nil in a table without partitions.
	Partition []types.Value
	// Stats has an entry for each of Snapshot.Columns, partition columns too.
	Stats []ColumnStats
	// Copy is set by Stage if the engine is to read a copy, of all of the file or a part.
	Copy *Copy

	version version
}

// Live returns the number of the file's rows that are in the table.
func (f *File) Live() int64 {
	if f.Deleted == nil {
		return f.Rows
	}
	return f.Rows - int64(f.Deleted.GetCardinality())
}

// Copy is a local Parquet file, which never changes, with some adjacent rows of a File.
type Copy struct {
	Path string
	// FirstRow is the number, in the File, of the first of its Rows.
	FirstRow, Rows int64
}

// Layout says where a table's columns lie in a file.
type Layout struct {
	// Fields are the file's top-level columns in its own order, each with the
	// type that it would have in a table of this file alone.
	Fields []types.Field
	// Position gives each of Snapshot.Columns its place in Fields, or Absent.
	Position []int
}

// Absent is the Position of a column that a file lacks. It reads as NULL, or
// as the partition value.
const Absent = -1

// ColumnStats bounds the values of one column in one file. Its zero value
// promises nothing.
type ColumnStats struct {
	// Min and Max enclose every value that is not NULL, under types.Compare,
	// in the table column's type. Either is NULL when unknown. A float column
	// that may hold NaN has no Max.
	Min, Max types.Value
	// NoNulls and OnlyNulls are set when that is certain.
	NoNulls, OnlyNulls bool
	// Ordered is set when the row groups hold ascending ranges of the column,
	// so that a filter on it skips most of them. It only guides cost.
	Ordered bool
	// Bytes is the column's compressed size.
	Bytes int64
}
