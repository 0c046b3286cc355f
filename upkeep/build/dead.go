package build

import (
	"context"
	"slices"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// census tells which of an index's files hold dead rows: those that have left the table.
type census struct {
	// counted are the rows that were looked for.
	counted index.Exclusion
	in      map[*index.File]deadRows
}

type deadRows struct {
	rows    int64
	sources []int32
}

// takeCensus finds the given rows by reading the lineage in the index's files.
func (b *Builder) takeCensus(ctx context.Context, ix *index.Snapshot, left index.Exclusion) (census, error) {
	dead := census{left, map[*index.File]deadRows{}}
	if left.IsEmpty() || len(ix.Files) == 0 {
		return dead, nil
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	source, row := ix.LineagePlaces()
	need := index.Need{Places: []int{source, row}[:left.LineageColumns()]}
	for _, files := range b.repo.Batches(ix.BySource(), need) {
		if err := b.count(ctx, dead, ix, files, need); err != nil {
			return dead, err
		}
	}
	return dead, nil
}

// count adds some files, which can be staged at once, to a census.
func (b *Builder) count(ctx context.Context, dead census, ix *index.Snapshot, files []*index.File, need index.Need) error {
	staged, release, err := b.repo.Stage(ctx, ix, files, need)
	if err != nil {
		return err
	}
	defer release()
	byKey := make(map[string]*index.File, len(files))
	for _, f := range files {
		byKey[f.Key] = f
	}
	columns := slices.Repeat([]types.Type{types.Of(types.Int8)}, 3)
	return b.eachRow(ctx, Job{}, duckdb.Query{SQL: emit.IndexCensus(ctx, ix, staged, dead.counted), Types: columns}, func(row []types.Value) error {
		f := byKey[staged[row[0].Int()].Key]
		dead.in[f] = deadRows{rows: dead.in[f].rows + row[2].Int(), sources: append(dead.in[f].sources, int32(row[1].Int()))}
		return nil
	})
}

// wholeSources leaves out single rows. A source must say exactly which of its rows
// the index holds, so those are dropped only by work that rewrites every file that has one.
func wholeSources(left index.Exclusion) index.Exclusion {
	return index.Exclusion{Sources: left.Sources}
}

// keep returns base with only the given files, which hold none of the single rows that were counted. The
// sources that have left are marked dead while those files hold rows of theirs, and otherwise forgotten.
func (c census) keep(base *index.Snapshot, files []*index.File, left index.Exclusion) index.Contents {
	contents, lingering := markDead(base, left), map[int32]bool{}
	for _, f := range files {
		for _, id := range c.in[f].sources {
			lingering[id] = true
		}
	}
	contents.Files = files
	contents.Sources = slices.DeleteFunc(contents.Sources, func(s index.Source) bool { return s.Dead && !lingering[s.ID] })
	for i, s := range contents.Sources {
		if c.counted.Rows[s.ID] != nil {
			contents.Sources[i] = s.WithoutDeadRows()
		}
	}
	return contents
}

// markDead returns base with the given sources and rows dead, and no others.
func markDead(base *index.Snapshot, left index.Exclusion) index.Contents {
	sources, dead := slices.Clone(base.Sources), setOf(left.Sources)
	for i, s := range sources {
		sources[i].Dead, sources[i].DeadRows = dead[s.ID], left.Rows[s.ID]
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
