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
	"github.com/dowser/dowser/lake/delta"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

// opener returns the editor of a table's present version, or refuses the table. It writes nothing.
type opener func(ctx context.Context, door format.Door, t action.Target) (format.Editor, error)

// openers are found by Snapshot.Format.
var openers = map[string]opener{
	"delta": func(ctx context.Context, door format.Door, _ action.Target) (format.Editor, error) {
		return delta.Edit(ctx, door)
	},
	"iceberg": openIceberg,
}

// doorOf returns the door of a table whose format has an opener.
func doorOf(table *lake.Snapshot) (*lake.Door, error) {
	if openers[table.Format] == nil {
		return nil, types.Errorf(types.FeatureNotSupported, "table %q cannot be compacted or expired: its format is %s", table.Table.Name, table.Format).
			WithHint("Only Delta and Iceberg tables can be.")
	}
	return table.Door()
}

// open returns a table's editor, unless another format shares the folder. That may need the files
// that this one lets go, and its own clean-up would delete a merged file as one that it does not know.
func open(ctx context.Context, door *lake.Door, t action.Target) (format.Editor, error) {
	other, err := door.OtherLog(ctx, t.Table.Format)
	if err != nil {
		return nil, err
	}
	if other != "" {
		return nil, types.Errorf(types.FeatureNotSupported, "table %q cannot be compacted or expired: its folder also has a log in the %s format", t.Table.Table.Name, other)
	}
	return openers[t.Table.Format](ctx, door, t)
}

// check returns the editor of a table for which a rule is being made.
func check(ctx context.Context, t action.Target) (format.Editor, error) {
	door, err := doorOf(t.Table)
	if err != nil {
		return nil, err
	}
	editor, err := open(ctx, door, t)
	if err == nil && t.Table.Format == "delta" && lake.IsURL(t.Table.Root) {
		t.Notice("on S3, every other writer of this table must commit with If-None-Match, or it may overwrite a commit of Dowser's")
	}
	return editor, err
}
