package system

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// historyBatchRows is small, since an entry may hold a wide table twice.
const historyBatchRows = 256

// historyColumns are those of dowser.history.
var historyColumns = []struct {
	types.Field
	of func(*catalog.Change) types.Value
}{
	{field("id", types.Int8), func(c *catalog.Change) types.Value { return bigint(c.ID) }},
	{field("changed_at", types.TimestampTZ), func(c *catalog.Change) types.Value { return model.Time(c.At) }},
	{field("changed_by", types.Text), func(c *catalog.Change) types.Value { return model.Text(c.Role) }},
	{field("door", types.Text), func(c *catalog.Change) types.Value { return model.Text(c.Door) }},
	{field("action", types.Text), func(c *catalog.Change) types.Value { return model.Text(c.Action) }},
	{field("kind", types.Text), func(c *catalog.Change) types.Value { return model.Text(c.Kind) }},
	{field("database_name", types.Text), func(c *catalog.Change) types.Value { return textOrNull(c.Database) }},
	{field("schema_name", types.Text), func(c *catalog.Change) types.Value { return textOrNull(c.Schema) }},
	{field("name", types.Text), func(c *catalog.Change) types.Value { return textOrNull(c.Name) }},
	{field("object_id", types.Int8), func(c *catalog.Change) types.Value {
		if c.ObjectID == 0 {
			return types.Null
		}
		return bigint(c.ObjectID)
	}},
	{field("before", types.JSONB), func(c *catalog.Change) types.Value { return jsonb(c.Before) }},
	{field("after", types.JSONB), func(c *catalog.Change) types.Value { return jsonb(c.After) }},
}

// jsonb gives a record with a zero character, which jsonb cannot hold, as one string.
func jsonb(body json.RawMessage) types.Value {
	if body == nil {
		return types.Null
	}
	v, err := types.Parse(string(body), types.Of(types.JSONB), nil)
	if err != nil {
		quoted, _ := json.Marshal(string(body))
		return jsonb(quoted)
	}
	return v
}

func historyTable() *model.Table {
	table := &model.Table{Schema: Schema, Name: "history", Kind: model.ViewKind, Stream: streamHistory}
	for _, column := range historyColumns {
		table.Fields = append(table.Fields, column.Field)
	}
	return table
}

// historyFilter chooses at least the entries that a query asks for.
func historyFilter(request plan.StreamRequest) (f catalog.HistoryFilter) {
	for place, column := range historyColumns {
		from, to, only := request.From[place], request.To[place], types.Null
		if values := request.Among[place]; len(values) == 1 {
			from, to, only = values[0], values[0], values[0]
		}
		switch column.Name {
		case "id":
			f.After, f.Before = max(idOf(from)-1, 0), idOf(to)
			if f.Before != 0 {
				f.Before++
			}
		case "object_id":
			f.ObjectID = idOf(only)
		case "changed_at":
			f.Since, f.Until = instantOf(from), instantOf(to)
		case "kind":
			f.Kind = catalog.Kind(textOf(only))
		case "database_name":
			f.Database = textOf(only)
		case "schema_name":
			f.Schema = textOf(only)
		case "name":
			f.Name = textOf(only)
		}
	}
	return f
}

// idOf, instantOf and textOf return the zero value, which chooses all, for a value of another kind.
func idOf(v types.Value) int64 {
	if !v.Kind().IsInteger() {
		return 0
	}
	return min(max(v.Int(), 0), 1<<62)
}

func instantOf(v types.Value) time.Time {
	if v.Kind() != types.TimestampTZ {
		return time.Time{}
	}
	return time.UnixMicro(v.Int())
}

func textOf(v types.Value) string {
	if v.Kind() != types.Text && v.Kind() != types.Varchar {
		return ""
	}
	return v.Str()
}

func streamHistory(m *model.Model, request plan.StreamRequest) iter.Seq2[types.Batch, error] {
	return func(yield func(types.Batch, error) bool) {
		history, err := m.Editor.History(m.Context)
		if err != nil {
			yield(nil, err)
			return
		}
		var batch historyBatch
		for c, err := range history.Entries(m.Context, historyFilter(request)) {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch = append(batch, c); len(batch) == historyBatchRows {
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

// historyBatch computes only the values that are read.
type historyBatch []catalog.Change

func (b historyBatch) Len() int { return len(b) }

func (b historyBatch) Value(row, column int) types.Value { return historyColumns[column].of(&b[row]) }
