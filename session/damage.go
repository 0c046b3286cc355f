package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// mayBeDamage reports whether a failure is of a kind that a table's file causes,
// with a bad page or an encoding that the engine lacks.
func mayBeDamage(failure error) bool {
	code := types.CodeOf(failure)
	return code == types.InternalError || code == types.DataCorrupted || code == types.IOError || code == types.CharacterNotInRepertoire ||
		errors.Is(failure, duckdb.ErrUnsupported)
}

// findDamage reads some columns of the files, one file at a time, and returns an error that
// names the first that cannot be read, or nil. The engine seldom says which file a bad page is in.
func (s *Session) findDamage(ctx context.Context, table *lake.Snapshot, files []*lake.File, ordinals []int) error {
	if len(ordinals) == 0 {
		return nil
	}
	names := make([]string, len(ordinals))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	for _, file := range files {
		staged, release, err := table.Stage(ctx, []*lake.File{file}, lake.Need{Columns: ordinals})
		if err != nil {
			return ctx.Err()
		}
		source := emit.Source(ctx, table, staged, ordinals, names)
		sql := fmt.Sprintf("SELECT CAST(max(hash(%s)) AS VARCHAR) FROM (%s)", strings.Join(names, ", "), source)
		rows, err := s.services.Engine.Query(ctx, duckdb.Query{SQL: sql, Types: []types.Type{types.Of(types.Text)}})
		if err == nil {
			_, err = rows.Next()
			rows.Close()
		}
		if release(); ctx.Err() != nil {
			return ctx.Err()
		}
		if mayBeDamage(err) {
			code := types.DataCorrupted
			if errors.Is(err, duckdb.ErrUnsupported) {
				code = types.FeatureNotSupported
			}
			return types.Errorf(code, `could not read file "%s" of table "%s": %w`, file.Path, table.Table.Name, err).
				WithHint("Replace or remove the file, or start its name with an underscore to have it ignored.")
		}
	}
	return nil
}

// blameFile puts the name of a damaged file, if there is one, into the failure of a query.
func (r *queryRun) blameFile(ctx context.Context, failure error) error {
	if !mayBeDamage(failure) || r.query.Veil.Columns {
		return failure
	}
	for _, choice := range r.decision.Choices {
		scan := choice.Scan
		if damage := r.session.findDamage(ctx, scan.Table, r.decision.Plan.Access[scan].SourceFiles(), scan.Ordinals); damage != nil {
			return damage
		}
	}
	return failure
}

// blameBuild does the same for the failure of an index's build.
func (s *Session) blameBuild(ctx context.Context, table *lake.Snapshot, failure error) error {
	if code := types.CodeOf(failure); code == types.IOError || !mayBeDamage(failure) {
		return failure // An IOError is the index store's.
	}
	ordinals := make([]int, len(table.Columns))
	for i := range ordinals {
		ordinals[i] = i
	}
	if damage := s.findDamage(ctx, table, table.Files, ordinals); damage != nil {
		return damage
	}
	return failure
}
