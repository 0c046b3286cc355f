package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/kind"
)

// batch stages files that fit in the disk cache together. It returns a SELECT of them, which can be run until release is called.
type batch func(ctx context.Context) (sql string, release func(), err error)

// tableBatches read what an index stores of some files, of which files[i] is the source ids[i].
func (b *Builder) tableBatches(def index.Definition, table *lake.Snapshot, files []*lake.File, ids []int32) (batches []batch, _ error) {
	k, kindErr := kind.Of(def.Kind)
	ordinals, err := locate(def, table)
	if err := cmp.Or(kindErr, err); err != nil {
		return nil, err
	}
	inputs := kind.InputsOf(def)
	idOf := make(map[lake.Identity]int32, len(files))
	for i, f := range files {
		idOf[f.Identity] = ids[i]
	}
	for _, files := range table.Batches(files, ordinals) {
		batches = append(batches, func(ctx context.Context) (string, func(), error) {
			staged, release, err := table.Stage(ctx, files, lake.Need{Columns: ordinals})
			if err != nil {
				return "", nil, err
			}
			ids := make([]int32, len(staged))
			for i, f := range staged {
				ids[i] = idOf[f.Identity]
			}
			sql, err := inputs.Values(ctx, emit.SourceWithLineage(ctx, table, staged, ids, ordinals, inputs.Names()))
			if err == nil {
				sql, err = k.Store(ctx, kind.Rows{Definition: def, SQL: sql, Engine: b.engine})
			}
			if err != nil {
				release()
			}
			return sql, release, err
		})
	}
	return batches, nil
}

// indexBatches read all the columns of some of an index's files, less the excluded rows.
func (b *Builder) indexBatches(ix *index.Snapshot, files []*index.File, excluded index.Exclusion) (batches []batch) {
	for _, files := range b.repo.Batches(files, index.Need{}) {
		batches = append(batches, func(ctx context.Context) (string, func(), error) {
			staged, release, err := b.repo.Stage(ctx, ix, files, index.Need{})
			if err != nil {
				return "", nil, err
			}
			return emit.IndexWithLineage(ctx, ix, staged, excluded, columnNames(ix.Definition)), release, nil
		})
	}
	return batches
}

// gather makes one batch of several. Their rows wait in a table of the engine's, which spills as a sort does.
func (b *Builder) gather(ctx context.Context, batches []batch) (sql string, release func(), err error) {
	if len(batches) == 1 {
		return batches[0](ctx)
	}
	table := "dowser_gathered_" + rand.Text()
	drop := func() {
		if err := b.engine.Exec(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+table); err != nil {
			slog.Warn("cannot drop the rows that were gathered for an index", "error", err)
		}
	}
	command := "CREATE TABLE " + table + " AS "
	for _, batch := range batches {
		if err := batch.use(ctx, func(sql string) error { return b.engine.Exec(ctx, command+sql) }); err != nil {
			drop()
			return "", nil, err
		}
		command = "INSERT INTO " + table + " "
	}
	return "SELECT * FROM " + table, drop, nil
}

// use gives run the batch's SELECT.
func (stage batch) use(ctx context.Context, run func(sql string) error) error {
	sql, release, err := stage(ctx)
	if err != nil {
		return err
	}
	defer release()
	return run(sql)
}
