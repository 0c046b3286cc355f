package build

import (
	"context"
	"errors"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

const purgeMode = "purge"

// Purge erases from an index's folder all that came from files that have left its
// table, whatever the retention. The job's Table is nil if the table is gone.
//
// It reads no source, so no trouble with the table's other files can hold it up. A dropped
// index is removed whole. A damaged one could hold anything, and is emptied and then built again.
func (b *Builder) Purge(ctx context.Context, ix index.Status, job Job) error {
	ix, err := b.current(ctx, ix)
	if err != nil {
		return err
	}
	emptied := false
	switch {
	case ix.State == index.Deleted:
		job.report("index %q was dropped, and is removed for good", ix.Name)
	case len(ix.Keys) == 0 && ix.Problem != nil && ix.Problem.Code == types.IndexCorrupted:
		job.report("index %q has lost its definition, and is removed for good", ix.Name)
		err = b.repo.Drop(ctx, ix.ID, job.User)
	default:
		_, err = b.revise(ctx, ix, &job, b.repo.Refresh, func(ix index.Status) (rev *revision, err error) {
			if err := job.reload(ctx); err != nil && !errors.Is(err, lake.ErrNoTable) {
				return nil, err
			}
			rev, err = b.planPurge(ctx, ix, job.Table)
			if emptied = types.CodeOf(err) == types.IndexCorrupted; emptied {
				return &revision{Contents: index.Contents{Definition: ix.Definition, Buckets: max(ix.FixedBuckets, 1)}, mode: purgeMode}, nil
			}
			return rev, err
		})
	}
	if err != nil {
		return err
	}
	if _, err := b.repo.Vacuum(ctx, ix.ID, job.User, 0); err != nil {
		return err
	}
	if emptied && job.Table != nil {
		if _, err := b.Refresh(ctx, ix, Full, job); err != nil {
			job.report("index %q was damaged and is now empty, as it could not be built again: %s", ix.Name, err)
		}
	}
	return nil
}

// planPurge rewrites just the files that hold dead rows. New files have bounds of their own,
// and a forgotten source leaves no path, which could spell a partition's value.
func (b *Builder) planPurge(ctx context.Context, ix index.Status, table *lake.Snapshot) (*revision, error) {
	base, err := b.intact(ctx, ix, "purge")
	if err != nil {
		return nil, err
	}
	if table == nil {
		table = &lake.Snapshot{}
	}
	left := base.Drift(table).Excluded
	dead, err := b.takeCensus(ctx, base, left)
	if err != nil {
		return nil, err
	}
	chosen := map[*index.File]bool{}
	for f := range dead {
		chosen[f] = true
	}
	return rewrite(base, chosen, dead, left, purgeMode), nil
}
