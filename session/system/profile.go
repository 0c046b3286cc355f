package system

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/profile"
)

var profileFields = []types.Field{
	field("schema_name", types.Text), field("table_name", types.Text), field("partition", types.Text), field("format", types.Text),
	field("bytes", types.Int8), field("live_bytes", types.Int8), field("old_bytes", types.Int8), field("log_bytes", types.Int8),
	field("other_bytes", types.Int8), field("index_bytes", types.Int8),
	field("files", types.Int8), field("small_files", types.Int8), field("small_share", types.Float8),
	field("storage_class", types.Text), field("class_bytes", types.JSONB), field("growth_per_day", types.Int8),
	field("reads_1d", types.Int8), field("reads_7d", types.Int8), field("reads_30d", types.Int8),
	field("file_reads_30d", types.Int8), field("external_reads_30d", types.Int8),
	field("last_access", types.TimestampTZ), field("last_file_access", types.TimestampTZ), field("last_modified", types.TimestampTZ),
	field("reads_since", types.TimestampTZ), field("problem", types.Text),
}

var profileTable = &model.Table{Schema: Schema, Name: "profile", Kind: model.ViewKind, Fields: profileFields, Stream: streamProfile}

var growthTable = &model.Table{
	Schema: Schema, Name: "growth", Kind: model.ViewKind, Stream: streamGrowth,
	Fields: []types.Field{
		field("schema_name", types.Text), field("table_name", types.Text), field("day", types.Date),
		field("bytes", types.Int8), field("files", types.Int8), field("growth_bytes", types.Int8), field("growth_files", types.Int8),
	},
}

// measured is a table with its storage, or else with the problem that the role is told of.
type measured struct {
	name    lake.TableName
	table   *lake.Snapshot
	storage []*profile.Storage
	problem string
}

// measure tells nothing of a table that the role reads only in part, since files and their sizes depend on every column.
func measure(m *model.Model, name lake.TableName) measured {
	g := guardOf(m.Sources)
	if !g.ReadsWholly(name) {
		return measured{name: name, problem: "A profile takes SELECT on the whole table."}
	}
	table, err := m.Lake.Snapshot(m.Context, name)
	if err == nil {
		err = m.Editor.CheckFiles(m.Context, m.State, g.Table(name), table)
	}
	var storage []*profile.Storage
	if err == nil {
		storage, err = m.Profiler.Measure(m.Context, table)
	}
	if err != nil {
		return measured{name: name, problem: err.Error()}
	}
	return measured{name: name, table: table, storage: storage}
}

// streamMeasured yields the rows of each table that the role sees and the query asks for, by the first two fields. No other is listed.
func streamMeasured(m *model.Model, request plan.StreamRequest, rowsOf func(measured) (types.Table, error)) iter.Seq2[types.Batch, error] {
	return func(yield func(types.Batch, error) bool) {
		names, err := m.Lake.Tables(m.Context)
		err = cmp.Or(m.Failure, err)
		for i := 0; err == nil && i < len(names); i++ {
			name := names[i]
			if !asksFor(request, 0, name.Schema) || !asksFor(request, 1, name.Name) || !guardOf(m.Sources).Sees(name) {
				continue
			}
			var rows types.Table
			rows, err = rowsOf(measure(m, name))
			err = cmp.Or(m.Context.Err(), err)
			for batch := range slices.Chunk(rows, duckdb.BatchRows) {
				if err == nil && !yield(batch, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// asksFor reports whether a query may want the rows that have a name in some field.
func asksFor(request plan.StreamRequest, place int, name string) bool {
	values, limited := request.Among[place]
	return !limited || slices.ContainsFunc(values, func(v types.Value) bool { return v.Str() == name })
}

func streamGrowth(m *model.Model, request plan.StreamRequest) iter.Seq2[types.Batch, error] {
	return streamMeasured(m, request, func(t measured) (rows types.Table, _ error) {
		if t.table == nil {
			return nil, nil
		}
		for _, day := range t.storage[0].Days(time.Now()) {
			rows = append(rows, []types.Value{
				types.NewText(t.name.Schema), types.NewText(t.name.Name), types.NewInt(types.Date, day.Number),
				bigint(day.Bytes), bigint(day.Files), bigint(day.AddedBytes), bigint(day.AddedFiles),
			})
		}
		return rows, nil
	})
}

func streamProfile(m *model.Model, request plan.StreamRequest) iter.Seq2[types.Batch, error] {
	indexes, unlisted := m.Indexes.List(m.Context)
	return streamMeasured(m, request, func(t measured) (rows types.Table, _ error) {
		names := []types.Value{types.NewText(t.name.Schema), types.NewText(t.name.Name)}
		if t.table == nil {
			return types.Table{slices.Concat(names, make([]types.Value, len(profileFields)-len(names)-1), []types.Value{types.NewText(t.problem)})}, nil
		}
		reads, err := m.Profiler.Reads(m.Context, t.table)
		if err != nil {
			return nil, err
		}
		now := time.Now()
		for _, s := range t.storage {
			inIndexes := types.Null
			if s.Partition == "" && unlisted == nil {
				inIndexes = indexBytes(m, indexes, t.table)
			}
			rows = append(rows, slices.Concat(names, []types.Value{
				textOrNull(s.Partition), types.NewText(t.table.Format),
				bigint(s.Bytes()), bigint(s.Live), bigint(s.Old), bigint(s.Log), bigint(s.Other), inIndexes,
				bigint(s.Files), bigint(s.Small), share(s.Small, s.Files),
			}, classCells(s.Classes), []types.Value{bigint(s.GrowthPerDay(now))},
				readCells(reads, s.Partition, now, m.Profiler.SeesOtherEngines()),
				[]types.Value{model.Time(s.Modified), model.Time(reads.Since), types.Null}))
		}
		return rows, nil
	})
}

// indexBytes is NULL if the indexes cannot be listed. dowser.indexes tells why.
func indexBytes(m *model.Model, indexes []index.Status, table *lake.Snapshot) types.Value {
	var sum int64
	for _, ix := range indexes {
		if ix.Table == table.Table && ix.Location == table.Location {
			bytes, err := m.Indexes.StoredBytes(m.Context, ix.ID)
			if err != nil {
				return types.Null
			}
			sum += bytes
		}
	}
	return bigint(sum)
}

func share(some, all int64) types.Value {
	if all == 0 {
		return types.Null
	}
	return types.NewFloat(types.Float8, float64(some)/float64(all))
}

// classCells are storage_class and class_bytes.
func classCells(classes map[string]int64) []types.Value {
	for class := range classes {
		if len(classes) > 1 {
			class = "mixed"
		}
		return []types.Value{types.NewText(class), jsonValue(classes)}
	}
	return make([]types.Value, 2)
}

// readCells are those from reads_1d to last_file_access.
func readCells(reads *profile.Reads, partition string, now time.Time, seesOthers bool) []types.Value {
	within := func(days time.Duration) profile.Use { return reads.Of(partition, now.Add(-days*24*time.Hour)) }
	month, external := within(30), types.Null
	if seesOthers {
		external = bigint(month.ExternalReads)
	}
	return []types.Value{
		bigint(within(1).Reads), bigint(within(7).Reads), bigint(month.Reads), bigint(month.FileReads), external,
		model.Time(month.Last), model.Time(month.LastFile),
	}
}
