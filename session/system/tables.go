package system

import (
	"cmp"
	"context"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/session/access"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// tablesView lists the tables that the role may know of. One that cannot be read has
// only what the catalog says of it; dowser.problems says why.
var tablesView = view{
	fields: []types.Field{
		field("name", types.Text), field("schema_name", types.Text), field("location", types.Text),
		field("columns", types.Int8), field("files", types.Int8), field("rows", types.Int8), field("bytes", types.Int8),
		field("format", types.Text), field("version", types.Text),
		field("declared", types.Bool), field("partitions", types.Int8),
		field("owner", types.Text), field("comment", types.Text), field("properties", types.JSONB),
	},
	rows: tableRows,
}

func tableRows(ctx context.Context, from model.Sources) (rows types.Table, _ error) {
	names, err := from.Lake.Tables(ctx)
	if err = cmp.Or(from.Failure, err); err != nil {
		return nil, err
	}
	guard := access.Guard{State: from.State, Rights: from.Rights, Database: from.Database}
	for _, name := range names {
		record := guard.Table(name)
		if !from.Rights.Sees(record) {
			continue
		}
		row := []types.Value{types.NewText(name.Name), types.NewText(name.Schema)}
		details, partitions, properties := make([]types.Value, 7), types.Null, types.Null
		if table, err := listedTable(ctx, from, name, from.State.PartitionCount(record)); err == nil && from.Editor.CheckFiles(ctx, from.State, record, table) == nil {
			details = tableDetails(table, guard.Hidden(table))
		}
		if guard.Reads(record) {
			if properties = propertiesValue(record.Properties); len(record.PartitionBy) > 0 {
				partitions = bigint(from.State.PartitionCount(record))
			}
		}
		rows = append(rows, append(append(row, details...),
			types.NewBool(!record.Found), partitions, types.NewText(record.Owner), textOrNull(record.Comment), properties))
	}
	return rows, ctx.Err()
}

// countedPartitions is the most that a table may have for a listing to count its files.
const countedPartitions = 1000

// listedTable returns a table's snapshot, or its outline if that is all that can be had, or had cheaply.
func listedTable(ctx context.Context, from model.Sources, name lake.TableName, partitions int64) (*lake.Snapshot, error) {
	table, err := from.Lake.Outline(ctx, name)
	if err == nil && table.Outlined && partitions <= countedPartitions {
		if whole, err := from.Lake.Snapshot(ctx, name); err == nil {
			return whole, nil
		}
	}
	return table, err
}

// tableDetails returns the cells from location to version. A role from which columns may be hidden is told nothing of the files.
func tableDetails(table *lake.Snapshot, hidden []bool) []types.Value {
	shown := len(table.Columns)
	for _, hides := range hidden {
		if hides {
			shown--
		}
	}
	files, rows, bytes := types.Null, types.Null, types.Null
	if hidden == nil && !table.Outlined {
		var count, size int64
		for _, file := range table.Files {
			count, size = count+file.Live(), size+file.Size
		}
		files, rows, bytes = bigint(len(table.Files)), bigint(count), bigint(size)
	}
	return []types.Value{types.NewText(table.Location), bigint(shown), files, rows, bytes, types.NewText(table.Format), textOrNull(table.Version)}
}
