package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/exec/stage"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// printable returns the plan in the form in which the part below root can be printed.
func (r *queryRun) printable(ctx context.Context, root plan.Node) (*plan.Plan, error) {
	r.decision.Plan.Now = r.session.now().UnixMicro()
	return r.stage.Plan(ctx, root)
}

// print stages what the plan reads, and sets its SQL.
func (r *queryRun) print(ctx context.Context) error {
	staged, err := r.printable(ctx, r.decision.Plan.Query.Root)
	if err != nil {
		r.unstaged = true
		return r.stagingError(ctx, err)
	}
	r.sql, err = emit.Plan(ctx, staged)
	return err
}

// stagingError has the query planned again if it was an index that failed: with the same
// index if that has changed, since a new version may have taken its place, and otherwise without.
func (r *queryRun) stagingError(ctx context.Context, failure error) error {
	if _, ofIndex := errors.AsType[*stage.IndexError](failure); !ofIndex {
		return failure
	}
	return cmp.Or(r.findChange(ctx), failure)
}

// dropFailedIndex reports whether a failure is that of staging an index, which is then not used again.
func (r *queryRun) dropFailedIndex(failure error) bool {
	failed, ok := errors.AsType[*stage.IndexError](failure)
	if ok {
		r.unusable[failed.Index.ID] = failed.Error()
		r.warn(types.AsError(failed))
	}
	return ok
}

// lostCopy returns the error for a failure of the engine that comes of a copy's removal, or nil.
func (r *queryRun) lostCopy(failure error) error {
	if failure == nil || !r.stage.Lost() {
		return nil
	}
	return types.Errorf(types.SerializationFailure, "the disk cache %w", lake.ErrChanged).WithHint("Run the statement again.")
}
