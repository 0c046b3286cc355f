// Package compact merges the small files of Delta and Iceberg tables, and expires their old versions.
//
//	format.Editor ─▶ candidates ─▶ groups ─▶ merge ─▶ read back ─▶ Editor.Replace
//
// A format says which files may share a file, and commits. This package chooses among those,
// rewrites them from Parquet to Parquet, and does all the deleting.
package compact

import (
	"context"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
)

// opener returns the editor of a table's present version, or refuses the table. It writes nothing.
type opener func(ctx context.Context, door format.Door, table *lake.Snapshot) (format.Editor, error)

// openers are found by Snapshot.Format.
var openers = map[string]opener{}
