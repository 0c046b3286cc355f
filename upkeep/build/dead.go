package build

import (
	"context"
	"maps"
	"slices"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// census tells which of an index's files hold dead rows: those of sources that have left the table.
type census map[*index.File]deadRows

type deadRows struct {
	rows    int64
	sources []int32
}

// takeCensus finds the rows of the given sources by reading the lineage in the index's files.
func (b *Builder) takeCensus(ctx context.Context, ix *index.Snapshot, sources []int32) (census, error) {
	dead := census{}
	if len(sources) == 0 || len(ix.Files) == 0 {
		return dead, nil
	}
	columns := slices.Repeat([]types.Type{types.Of(types.Int8)}, 3)
	err := b.eachRow(ctx, Job{}, duckdb.Query{SQL: emit.IndexCensus(ix, ix.Files, sources), Types: columns}, func(row []types.Value) error {
		f := ix.Files[row[0].Int()]
		dead[f] = deadRows{rows: dead[f].rows + row[2].Int(), sources: append(dead[f].sources, int32(row[1].Int()))}
		return nil
	})
	return dead, err
}

// sources returns the dead sources that have rows in the files, in order.
func (c census) sources(files []*index.File) []int32 {
	found := map[int32]bool{}
	for _, f := range files {
		for _, id := range c[f].sources {
			found[id] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// keep returns base with only the given files. The sources that have left
// are marked dead while those files hold rows of theirs, and otherwise forgotten.
func (c census) keep(base *index.Snapshot, files []*index.File, left []int32) index.Contents {
	contents, lingering := markDead(base, left), setOf(c.sources(files))
	contents.Files = files
	contents.Sources = slices.DeleteFunc(contents.Sources, func(s index.Source) bool { return s.Dead && !lingering[s.ID] })
	return contents
}

// markDead returns base with the given sources dead, and no others.
func markDead(base *index.Snapshot, left []int32) index.Contents {
	sources, dead := slices.Clone(base.Sources), setOf(left)
	for i := range sources {
		sources[i].Dead = dead[sources[i].ID]
	}
	return index.Contents{Definition: base.Definition, Buckets: base.Buckets, Sources: sources, Files: base.Files}
}

func setOf(ids []int32) map[int32]bool {
	set := make(map[int32]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// eachRow streams a query, which must have Types. A row lives only until visit returns.
func (b *Builder) eachRow(ctx context.Context, job Job, q duckdb.Query, visit func(row []types.Value) error) error {
	rows, err := b.engine.Query(ctx, q)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make([]types.Value, len(q.Types))
	for {
		batch, err := rows.Next()
		if batch == nil {
			return err
		}
		for r := range batch.Len() {
			for c := range row {
				row[c] = batch.Value(r, c)
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		if err := job.pause(ctx); err != nil {
			return err
		}
	}
}
