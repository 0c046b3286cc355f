package lake

import (
	"context"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// Declaration says where a table lies and how to read it, in place of what discovery would guess.
type Declaration struct {
	Name TableName
	// Location is a folder or a file: a path from the lake, an absolute one, or a URL.
	Location string
	// Format is found from the files if it is empty, and so are the Columns.
	Format  string
	Columns []types.Field
	Options map[string]string
}

// Check returns the table that a declaration would make, or what is wrong with it.
func (l *Lake) Check(context.Context, Declaration) (*Snapshot, error) {
	return nil, types.Errorf(types.FeatureNotSupported, "foreign tables are not supported")
}

// Declare replaces the declarations in force.
func (l *Lake) Declare([]Declaration) {}

// SnapshotAt returns a table as it was at a point of its history.
func (m Moment) SnapshotAt(ctx context.Context, name TableName, at format.At) (*Snapshot, error) {
	if at != (format.At{}) {
		return nil, types.Errorf(types.FeatureNotSupported, "table %q has no versions", name.Name)
	}
	return m.Snapshot(ctx, name)
}
