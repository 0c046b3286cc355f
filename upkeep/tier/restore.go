package tier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

// The options of a restore.
const (
	speedOption     = "speed"
	temporaryOption = "temporary"
	keepOption      = "keep"
)

const (
	defaultKeep = 30 * day
	// bridgeDays is the life of a copy that is only needed until its file is back in the standard class.
	bridgeDays = 7
)

// Restore makes some partitions readable. A name also stands for the partitions below it.
// It fails with action.ErrLater while files have yet to be brought back to the standard class.
var Restore = action.Action{Name: "restore", ByPartition: true, Once: true, Options: []string{speedOption, temporaryOption, keepOption}, Run: restore}

// restorer is one run of Restore.
type restorer struct {
	action.Request
	how       lake.Retrieval
	temporary bool
	// until is when rules may move the files again.
	until time.Time
	steps []action.Step
	// waiting is set if a file is to be moved once its copy is ready.
	waiting bool
}

func restore(ctx context.Context, req action.Request) ([]action.Step, error) {
	r := &restorer{Request: req, how: lake.Retrieval{Speed: req.Options[speedOption], Days: bridgeDays}}
	keep, keepErr := req.Options.Duration(keepOption, defaultKeep)
	temporary, temporaryErr := req.Options.Bool(temporaryOption)
	if err := errors.Join(keepErr, temporaryErr); err != nil {
		return nil, err
	}
	if r.temporary, r.until = temporary, time.Now().Add(keep); temporary {
		r.how.Days = int32(max((keep+day-1)/day, 1))
	}
	partitions, err := r.find(ctx)
	if err != nil {
		return nil, err
	}
	for i, p := range partitions {
		req.Progress(fmt.Sprintf("partition %d of %d", i+1, len(partitions)))
		if err := r.restore(ctx, p); err != nil {
			return r.steps, err
		}
	}
	if r.waiting && !req.DryRun {
		return r.steps, action.ErrLater
	}
	return r.steps, nil
}

// find returns the partitions that are named, with the state of each restore.
func (r *restorer) find(ctx context.Context) ([]partition, error) {
	partitions, err := partitionsOf(ctx, r.Table)
	if err != nil {
		return nil, err
	}
	met := map[string]bool{}
	partitions = slices.DeleteFunc(partitions, func(p partition) bool {
		named := false
		for _, name := range r.Partitions {
			if p.name == name || strings.HasPrefix(p.name, name+"/") {
				met[name], named = true, true
			}
		}
		return !named
	})
	for _, name := range r.Partitions {
		if met[name] {
			continue
		}
		err := types.Errorf(types.UndefinedObject, `table "%s" has no partition "%s"`, r.Table.Table.Name, name)
		if name == "" {
			err = types.Errorf(types.InvalidParameterValue, `name the partition of table "%s" to restore`, r.Table.Table.Name)
		}
		return nil, err.WithHint("dowser.profile has the names of its partitions.")
	}
	for _, p := range partitions {
		if err := r.Table.Inspect(ctx, p.files); err != nil {
			return nil, err
		}
		if r.how.Speed == "expedited" && slices.ContainsFunc(p.files, func(f lake.StoredFile) bool { return isUnasked(f) && f.Storage.Class == lake.Cold }) {
			return nil, types.Errorf(types.InvalidParameterValue, "the class cold has no expedited restore").WithHint("Use the speed standard or bulk.")
		}
	}
	return partitions, settle(ctx, r.Request, partitions)
}

func isUnasked(f lake.StoredFile) bool { return f.Storage.Archived() && !f.Storage.Restoring }

func (r *restorer) restore(ctx context.Context, p partition) error {
	stays := func(f lake.StoredFile) bool { return r.temporary || f.Borrowed || f.Storage.Automatic }
	asked, rest := split(p.files, isUnasked)
	pending, rest := split(rest, func(f lake.StoredFile) bool { return f.Storage.Archived() })
	extended, rest := split(rest, func(f lake.StoredFile) bool { return r.temporary && f.Storage.Restored && !f.Storage.Automatic })
	ready, _ := split(rest, func(f lake.StoredFile) bool { return f.Storage.Class != lake.Standard && !stays(f) })

	hold := func(batch []lake.StoredFile) error { return r.Table.Hold(ctx, batch, r.until) }
	if err := inBatches(ctx, r.Request, slices.Concat(asked, extended, ready), hold); err != nil {
		return err
	}
	ask := func(batch []lake.StoredFile) error { return r.Table.Restore(ctx, batch, r.how) }
	if err := inBatches(ctx, r.Request, slices.Concat(asked, extended), ask); err != nil {
		return err
	}
	if asked != nil {
		r.steps = append(r.steps, p.step("restore", asked, "begun, at the speed "+r.how.Speed))
	}
	if extended != nil {
		r.steps = append(r.steps, p.step("restore", extended, fmt.Sprintf("readable, for %d days from now", r.how.Days)))
	}
	moved, err := p.move(ctx, r.Request, ready, lake.Standard)
	r.steps = append(r.steps, moved...)
	switch archived := slices.Concat(asked, pending); {
	case archived != nil:
		r.waiting = r.waiting || slices.ContainsFunc(archived, func(f lake.StoredFile) bool { return !stays(f) })
		r.steps = append(r.steps, p.remark("wait", archived, fmt.Sprintf("%d of %d files can be read", len(p.files)-len(archived), len(p.files))))
	case extended == nil && ready == nil:
		r.steps = append(r.steps, p.remark("done", p.files, "every file can be read"))
	}
	return err
}
