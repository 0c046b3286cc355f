package system

import (
	"context"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// tablesView lists the lake's tables. One that cannot be read has only its
// name; dowser.problems says why.
var tablesView = view{
	fields: []types.Field{
		field("name", types.Text), field("schema_name", types.Text), field("location", types.Text),
		field("columns", types.Int8), field("files", types.Int8), field("rows", types.Int8), field("bytes", types.Int8),
		field("format", types.Text), field("version", types.Text),
	},
	rows: tableRows,
}

func tableRows(ctx context.Context, from model.Sources) (types.Table, error) {
	names, err := from.Lake.Tables(ctx)
	if err != nil {
		return nil, err
	}
	rows := make(types.Table, len(names))
	for i, name := range names {
		details := make([]types.Value, 7)
		if table, err := from.Lake.Snapshot(ctx, name); err == nil {
			var count, bytes int64
			for _, file := range table.Files {
				count, bytes = count+file.Live(), bytes+file.Size
			}
			details = []types.Value{
				types.NewText(table.Location), bigint(len(table.Columns)), bigint(len(table.Files)), bigint(count), bigint(bytes),
				types.NewText(table.Format), types.Null,
			}
			if table.Version != "" {
				details[6] = types.NewText(table.Version)
			}
		}
		rows[i] = append([]types.Value{types.NewText(name.Name), types.NewText(name.Schema)}, details...)
	}
	return rows, ctx.Err()
}
