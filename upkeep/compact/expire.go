package compact

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

const (
	// ownGrace is the age from which a file that Dowser wrote and never committed is abandoned.
	// Another writer's must be older than format.DefaultRetention, however short the rule's period.
	ownGrace = 24 * time.Hour
	// deleteBatch is how many files are deleted between two checks of the table's turn.
	deleteBatch = 100
)

// Expire deletes the files that no version within the retention period needs.
var Expire = action.Action{Name: "expire", Options: []string{"retain", "force"}, Check: checkExpiry, Run: expire}

func expiryOf(o action.Options) (x format.Expiry, err error) {
	if x.Retain, err = o.Duration("retain", format.DefaultRetention); err != nil {
		return x, err
	}
	x.Force, err = o.Bool("force")
	if _, given := o["retain"]; x.Force && !given {
		return x, types.Errorf(types.InvalidParameterValue, `the argument "force" needs the argument "retain"`)
	}
	return x, err
}

func checkExpiry(ctx context.Context, t action.Target) error {
	x, err := expiryOf(t.Options)
	if err != nil {
		return err
	}
	editor, err := check(ctx, t)
	if err != nil {
		return err
	}
	var own time.Duration
	if retainer, ok := editor.(format.Retainer); ok {
		if own, err = retainer.Retention(); err != nil {
			return err
		}
	}
	if x.Force {
		t.Notice("a query or a stream that reads a version older than the retention period will fail, in any engine")
	} else if own > x.Retain {
		t.Notice(fmt.Sprintf("the table keeps versions for %g hours, which wins over a shorter period unless the rule has force => true", own.Hours()))
	}
	return nil
}

func expire(ctx context.Context, req action.Request) ([]action.Step, error) {
	x, err := expiryOf(req.Options)
	if err != nil {
		return nil, err
	}
	door, err := doorOf(req.Table)
	if err != nil {
		return nil, err
	}
	x.Now, x.DryRun = time.Now(), req.DryRun
	x.Abandoned = func(f format.Entry) bool {
		if lake.IsScrap(f.Path) || strings.HasPrefix(path.Base(f.Path), mergedPrefix) {
			return x.Now.Sub(f.Modified) > ownGrace
		}
		return x.Now.Sub(f.Modified) > max(x.Retain, format.DefaultRetention)
	}
	// The files are listed before the log is read, so a commit in between can only keep more of them.
	req.Progress("listing files")
	if x.Files, err = door.Inventory(ctx); err != nil {
		return nil, err
	}
	editor, err := open(ctx, door, req.Target)
	if err == nil && !req.DryRun {
		err = req.Held(ctx)
	}
	if err != nil {
		return nil, err
	}
	var removals []action.Step
	x.Removed = func(what string) { removals = append(removals, action.Step{What: "expire", Detail: what}) }
	garbage, err := editor.Expire(ctx, x)
	if errors.Is(err, format.ErrYielded) {
		return []action.Step{{What: "yield", Detail: err.Error(), Remark: true}}, yielded(err)
	} else if err != nil {
		return removals, err
	}
	for _, f := range x.Files {
		if lake.IsScrap(f.Path) && x.Abandoned(f) {
			garbage = append(garbage, format.Garbage{Entry: f, Kind: format.Abandoned})
		}
	}
	steps, err := sweep(ctx, req, door, garbage)
	if err == nil && !req.DryRun {
		err = door.AbortUploads(ctx, x.Now.Add(-max(x.Retain, format.DefaultRetention)))
	}
	return append(removals, steps...), err
}

// sweep deletes files in order, and returns a step for each kind.
func sweep(ctx context.Context, req action.Request, door *lake.Door, garbage []format.Garbage) (steps []action.Step, err error) {
	for i, g := range garbage {
		if !req.DryRun {
			if i%deleteBatch == 0 {
				req.Progress(fmt.Sprintf("deleting file %d of %d", i+1, len(garbage)))
				err = req.Held(ctx)
			}
			if err == nil {
				err = door.Delete(ctx, g.Path)
			}
			if err != nil {
				break
			}
		}
		at := slices.IndexFunc(steps, func(s action.Step) bool { return s.Detail == g.Kind })
		if at < 0 {
			at, steps = len(steps), append(steps, action.Step{What: "delete", Detail: g.Kind})
		}
		steps[at].Files++
		steps[at].Bytes += g.Size
	}
	return steps, err
}
