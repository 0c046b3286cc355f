package system

import (
	"context"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// indexesView lists every index, dropped ones too. Sizes are NULL when it has
// no usable version, and the counts of changed files when its table cannot be read.
var indexesView = view{
	fields: []types.Field{
		field("name", types.Text), field("schema_name", types.Text), field("table_name", types.Text),
		field("kind", types.Text), field("state", types.Text),
		{Name: "keys", Type: types.ArrayOf(types.Of(types.Text))}, {Name: "included", Type: types.ArrayOf(types.Of(types.Text))},
		field("version", types.Int8), field("buckets", types.Int8), field("files", types.Int8), field("rows", types.Int8), field("bytes", types.Int8),
		field("appended_files", types.Int8), field("deleted_files", types.Int8), field("problem", types.Text),
	},
	rows: indexRows,
}

func indexRows(ctx context.Context, from model.Sources) (types.Table, error) {
	statuses, err := from.Indexes.List(ctx)
	if err != nil {
		return nil, err
	}
	rows := make(types.Table, len(statuses))
	for i, status := range statuses {
		problem := types.Null
		if status.Problem != nil {
			problem = types.NewText(status.Problem.Message)
		}
		rows[i] = slices.Concat([]types.Value{
			types.NewText(status.Name), textOrNull(status.Table.Schema), textOrNull(status.Table.Name),
			textOrNull(status.Kind), textOrNull(string(status.State)), columnNames(status.Keys), columnNames(status.Included),
		}, indexSize(status.Snapshot), indexDrift(ctx, from, status.Snapshot), []types.Value{problem})
	}
	return rows, ctx.Err()
}

func columnNames(columns []index.Column) types.Value {
	names := make([]types.Value, len(columns))
	for i, column := range columns {
		names[i] = types.NewText(column.Name)
	}
	return types.NewNested(types.Array, names)
}

func indexSize(ix *index.Snapshot) []types.Value {
	if ix == nil {
		return make([]types.Value, 5)
	}
	var rows, bytes int64
	for _, file := range ix.Files {
		rows, bytes = rows+file.Rows, bytes+file.Bytes
	}
	return []types.Value{bigint(ix.Version), bigint(ix.Buckets), bigint(len(ix.Files)), bigint(rows), bigint(bytes)}
}

func indexDrift(ctx context.Context, from model.Sources, ix *index.Snapshot) []types.Value {
	if ix != nil {
		if table, err := from.Lake.Snapshot(ctx, ix.Table); err == nil {
			drift := ix.Drift(table)
			return []types.Value{bigint(len(drift.Appended)), bigint(len(drift.Deleted))}
		}
	}
	return make([]types.Value, 2)
}
