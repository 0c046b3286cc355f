package index

import (
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// The lineage columns, which end every index file.
const (
	// SourceFileColumn is an integer: the ID of the Source that the row came from.
	SourceFileColumn = "_dowser_file"
	// SourceRowColumn is a bigint: the row's number in that file, from 0.
	SourceRowColumn = "_dowser_row"
)

// Column is a table column as an index holds it.
type Column struct {
	// ID is the lake.Column's ID. An index can stand in for a table's column
	// only when both ID and Type match.
	ID   string
	Name string
	Type types.Type
}

// Definition is what CREATE INDEX asked for.
type Definition struct {
	Name  string
	Table lake.TableName
	// Location is the lake.Snapshot's Location.
	Location string
	Keys     []Column
	Included []Column
}

// Snapshot is one stable version of an index with its manifest loaded. It
// never changes, and an unchanged index yields the same pointer again.
type Snapshot struct {
	// ID is the index's identity, which a later index of the same name does not share.
	ID string
	Definition
	// Version is the number of the log entry.
	Version int64
	// Buckets is the number of hash buckets. A row's is types.Bucket of its keys.
	Buckets int
	// Sources are the table's files whose rows the index holds.
	Sources []Source
	// Files are sorted by bucket.
	Files []*File
}

// Source is a table file that an index has read.
type Source struct {
	ID int32
	lake.Identity
	Rows int64
}

// File is a data file of an index: Parquet with the keys, the included columns
// and the lineage columns, in that order, sorted by the keys with NULL last.
type File struct {
	// Key is the file's place in the index store, and Path is where the engine reads it.
	Key, Path string
	Bucket    int
	Rows      int64
	RowGroups int
	Bytes     int64
	// Checksum is the CRC-32C of the whole file.
	Checksum uint32
	// Stats has an entry for each column of the file. Only the keys have bounds.
	Stats []lake.ColumnStats
}
