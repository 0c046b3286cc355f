package sketches

import (
	"context"
	"errors"
	"strconv"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/types"
)

// read returns the sketches in a data file. The engine verifies no checksums, so the file is checked before and after.
func read(ctx context.Context, repo *index.Repository, engine *duckdb.Engine, ix *index.Snapshot, f *index.File) (*entry, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	files := []*index.File{f}
	if err := repo.Check(ctx, ix, files); err != nil {
		return nil, err
	}
	staged, release, err := repo.Stage(ctx, ix, files, index.Need{})
	if err != nil {
		return nil, err
	}
	defer release()
	e, err := decode(ctx, engine, ix, staged)
	if err == nil && int64(len(e.sketches)) != f.Rows {
		err = types.Errorf(types.IndexCorrupted, "%s does not fit the manifest", f.Key)
	}
	if code := types.CodeOf(err); code == types.OutOfMemory {
		return nil, types.Errorf(code, `index "%s" cannot be read and is not used: %w`, ix.Name, err)
	} else if err != nil {
		return nil, types.Errorf(types.IndexCorrupted, `index "%s" cannot be read and is not used: %w`, ix.Name, err).WithHint("Rebuild it with REINDEX INDEX.")
	}
	return e, repo.Check(ctx, ix, files)
}

func decode(ctx context.Context, engine *duckdb.Engine, ix *index.Snapshot, files []*index.File) (*entry, error) {
	specs, err := sketch.SpecsOf(ix.Included)
	if err != nil {
		return nil, err
	}
	var names []string
	var columns []types.Type
	for i, c := range ix.Included {
		names, columns = append(names, "c"+strconv.Itoa(i)), append(columns, c.Type)
	}
	sql := emit.IndexWithLineage(ctx, ix, files, index.Exclusion{}, names)
	rows, err := engine.Query(ctx, duckdb.Query{SQL: sql, Types: append(columns, types.Of(types.Int4), types.Of(types.Int8))})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	e := &entry{sketches: sketch.File{}}
	for {
		batch, err := rows.Next()
		if batch == nil {
			return e, err
		}
		for row := range batch.Len() {
			sketches := make([]sketch.Sketch, len(specs))
			for i, spec := range specs {
				var ok bool
				if sketches[i], ok = spec.Load(batch.Value(row, i)); !ok {
					return nil, errors.New("a sketch is malformed")
				}
				e.bytes += sketches[i].Size()
			}
			e.sketches[int32(batch.Value(row, len(specs)).Int())] = sketches
		}
	}
}
