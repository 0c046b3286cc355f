package system

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strconv"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// The places of PartitionFields.
const (
	partitionSchema = iota
	partitionTable
	partitionName
	partitionKeys
	partitionLocation
	partitionRegistered
	partitionCreated
)

// PartitionFields are the columns of the view and the function dowser.partitions.
var PartitionFields = []types.Field{
	field("schema_name", types.Text), field("table_name", types.Text), field("name", types.Text), field("keys", types.JSONB),
	field("location", types.Text), field("registered", types.Bool), field("created", types.TimestampTZ), field("properties", types.JSONB),
}

var partitionsTable = &model.Table{Schema: Schema, Name: "partitions", Kind: model.ViewKind, Fields: PartitionFields, Stream: allPartitions}

// allPartitions leaves out a table that cannot be read, and one with a partition column that the role may not read.
func allPartitions(m *model.Model, request plan.StreamRequest) iter.Seq2[types.Batch, error] {
	return func(yield func(types.Batch, error) bool) {
		names, err := m.Lake.Tables(m.Context)
		for _, name := range names {
			if !asksFor(request, partitionSchema, name.Schema) || !asksFor(request, partitionTable, name.Name) {
				continue
			}
			listing, err := m.Editor.ListingOf(m.Context, m.State, m.State.TableOrFound(m.Database, catalog.Name(name)))
			if err != nil {
				continue
			}
			for batch, err := range PartitionRows(m.Context, listing, namedAmong(listing.Table, request)) {
				if !yield(batch, err) {
					return
				}
			}
		}
		if err = cmp.Or(m.Failure, err, m.Context.Err()); err != nil {
			yield(nil, err)
		}
	}
}

// namedAmong returns the filter for the names that a query asks for, if it does.
func namedAmong(t *catalog.Table, request plan.StreamRequest) *catalog.PartitionFilter {
	names, limited := request.Among[partitionName]
	if !limited {
		return nil
	}
	var each []*catalog.PartitionFilter
	for _, name := range names {
		if values, err := t.PartitionNamed(name.Str()); err == nil {
			each = append(each, catalog.WithValues(t, values...))
		}
	}
	return catalog.Or(each...)
}

// PartitionRows yields the rows of the partitions that a filter chooses.
func PartitionRows(ctx context.Context, listing define.Listing, filter *catalog.PartitionFilter) iter.Seq2[types.Batch, error] {
	return func(yield func(types.Batch, error) bool) {
		batch := partitionBatch{Listing: listing, keys: define.KeyTypes(listing.Table)}
		for p, err := range listing.Matching(ctx, filter) {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch.parts = append(batch.parts, p); len(batch.parts) == duckdb.BatchRows {
				if !yield(batch, nil) {
					return
				}
				batch.parts = make([]catalog.Partition, 0, duckdb.BatchRows)
			}
		}
		if len(batch.parts) > 0 {
			yield(batch, nil)
		}
	}
}

// partitionBatch computes only the values that are read.
type partitionBatch struct {
	define.Listing
	keys  []types.Type
	parts []catalog.Partition
}

func (b partitionBatch) Len() int { return len(b.parts) }

func (b partitionBatch) Value(row, column int) types.Value {
	switch p := &b.parts[row]; column {
	case partitionSchema:
		return types.NewText(b.Table.Schema)
	case partitionTable:
		return types.NewText(b.Table.Name)
	case partitionName:
		return types.NewText(b.Table.PartitionName(p.Values))
	case partitionKeys:
		return b.typedKeys(p.Values)
	case partitionLocation:
		return textOrNull(p.Location)
	case partitionRegistered:
		return types.NewBool(b.Registered)
	case partitionCreated:
		return model.Time(p.Created)
	default:
		if !b.Whole {
			return types.Null
		}
		return propertiesValue(p.Properties)
	}
}

// typedKeys returns an object in which numbers and truth values are JSON's own.
func (b partitionBatch) typedKeys(values []string) types.Value {
	object := make(map[string]json.RawMessage, len(values))
	for i, text := range values {
		value, member := catalog.PartitionValue(text, b.keys[i]), []byte("null")
		switch kind := b.keys[i].Kind; {
		case value.IsNull():
		case kind == types.Bool:
			member = strconv.AppendBool(nil, value.Bool())
		default:
			if member = types.AppendText(nil, value, b.keys[i], nil); !kind.IsExact() && !kind.IsFloat() || !json.Valid(member) {
				member, _ = json.Marshal(string(member)) // Any string has a spelling.
			}
		}
		object[b.Table.PartitionBy[i]] = member
	}
	return jsonValue(object)
}
