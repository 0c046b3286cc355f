package index

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/google/uuid"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Vacuumed is what a vacuum did.
type Vacuumed struct {
	// Files and Bytes count what was removed.
	Files int
	Bytes int64
	// Gone is set if nothing is left of the index.
	Gone bool
	// Wait is how long until the retention of all that was spared has run out, or zero if nothing was.
	Wait time.Duration
}

func (v *Vacuumed) count(objects ...lake.Object) {
	for _, o := range objects {
		v.Files++
		v.Bytes += o.Size
	}
}

// Vacuum removes an index that was dropped at least the retention period ago.
// From any other it removes the files that no version has used in that period.
// It runs beside a refresh or an optimize, whose files it spares.
func (r *Repository) Vacuum(ctx context.Context, id, user string, retention time.Duration) (v Vacuumed, err error) {
	before := r.head(ctx, id)
	if before.obstacle() == nil && before.entry.stable() == absent && before.entry.abandoned() {
		if err := r.rollBack(ctx, before, user); !lostRace(err) {
			return Vacuumed{Gone: err == nil}, err
		}
	}
	err = r.attempt(ctx, id, actionVacuum, user, func(h *head) (err error) {
		switch h.entry.State {
		case Refreshing, Optimizing:
			v, err = r.reclaim(ctx, h, retention)
		case Active:
			v, err = r.vacuumActive(ctx, h, user, retention)
		case Deleted:
			v, err = r.vacuumDropped(ctx, h, user, retention)
		case Vacuuming, absent:
			if v, err = r.removeAbsent(ctx, h); err == nil && v.Files == 0 {
				_, err = (&head{id: id, entry: entry{State: absent}}).permit(actionVacuum)
			}
		default:
			_, err = h.permit(actionVacuum)
		}
		return err
	})
	return v, err
}

func (r *Repository) vacuumActive(ctx context.Context, h *head, user string, retention time.Duration) (Vacuumed, error) {
	v, err := r.reclaim(ctx, h, retention)
	if v.Files > 0 {
		_ = r.record(ctx, h, actionVacuum, user, func(*entry) {}) // It only tells who was here.
	}
	return v, err
}

func (r *Repository) vacuumDropped(ctx context.Context, h *head, user string, retention time.Duration) (Vacuumed, error) {
	if wait := retention - time.Since(cmp.Or(h.entry.Dropped, h.entry.Time)); wait > 0 {
		v, err := r.reclaim(ctx, h, retention)
		v.Wait = max(v.Wait, wait)
		return v, err
	}
	if err := r.record(ctx, h, actionVacuum, user, func(e *entry) { e.Lease.From = absent }); err != nil {
		return Vacuumed{}, err
	}
	return removeIndex(context.WithoutCancel(ctx), r.store, h.id)
}

// Erase removes at once every file of an index but its log and those of its
// current version, and of an operation that is under way.
func (r *Repository) Erase(ctx context.Context, id string) error {
	return r.attempt(ctx, id, actionPurge, "", func(h *head) error { return r.erase(ctx, h) })
}

func (r *Repository) erase(ctx context.Context, h *head) error {
	if h.entry.State == Vacuuming || h.entry.State == absent {
		_, err := r.removeAbsent(ctx, h)
		return err
	}
	kept, err := r.keptFiles(ctx, h, 0)
	if err != nil {
		return err
	}
	if kept.unknown {
		if r.head(ctx, h.id).entry.Number != h.entry.Number {
			return errOvertaken // Another purge may have taken the manifest.
		}
		return unusable(h.definition.Name, types.Errorf(types.IndexCorrupted, "its manifest cannot be read"))
	}
	_, err = r.removeUnused(ctx, h, kept, time.Now())
	return err
}

// Sweep rolls back abandoned operations, and removes what failed creations and
// unfinished vacuums have left. It goes on after an error, and returns them all.
func (r *Repository) Sweep(ctx context.Context, retention time.Duration) error {
	heads, err := r.heads(ctx)
	if err != nil {
		return err
	}
	errs := []error{r.sweepMarks(ctx)}
	for _, h := range heads {
		switch {
		case h.obstacle() != nil:
			errs = append(errs, h.withheld())
		case h.entry.abandoned():
			_, err = r.settle(ctx, h.id, "")
			errs = append(errs, err)
		case h.entry.State == absent && h.entry.Number == 0 && isID(h.id):
			_, err = removeRemains(ctx, r.store, h.id)
			errs = append(errs, err, removeError(h.id, r.store.DeleteUnfinished(ctx, h.id, staleBefore(retention))))
		case h.entry.State == Vacuuming, h.entry.State == absent && time.Since(h.entry.Time) >= retention:
			_, err = r.removeAbsent(ctx, h)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// removeAbsent removes an index whose head says that it does not exist, or soon will not.
func (r *Repository) removeAbsent(ctx context.Context, h *head) (Vacuumed, error) {
	if h.entry.Number == 0 {
		return removeRemains(ctx, r.store, h.id)
	}
	return removeIndex(ctx, r.store, h.id)
}

// removeIndex removes an index that can never come into use again. It has gone once its anchor has.
func removeIndex(ctx context.Context, store lake.Store, id string) (Vacuumed, error) {
	objects, err := store.List(ctx, id)
	if err == nil {
		err = store.Delete(ctx, entryKey(id, anchor))
	}
	if err != nil {
		return Vacuumed{}, removeError(id, err)
	}
	return removeFolder(ctx, store, id, objects)
}

// removeRemains removes the folder of an index that has gone. The anchor is
// the first thing written, so a folder that has held anything and then has no
// anchor is not that of an index yet to be created.
func removeRemains(ctx context.Context, store lake.Store, id string) (Vacuumed, error) {
	if !isID(id) {
		return Vacuumed{}, nil
	}
	objects, err := store.List(ctx, id)
	if err != nil || len(objects) == 0 {
		return Vacuumed{}, removeError(id, err)
	}
	if _, err := store.Stat(ctx, entryKey(id, anchor)); !errors.Is(err, fs.ErrNotExist) {
		return Vacuumed{}, removeError(id, err)
	}
	return removeFolder(ctx, store, id, objects)
}

func removeFolder(ctx context.Context, store lake.Store, id string, objects []lake.Object) (Vacuumed, error) {
	if err := store.DeleteFolder(ctx, id); err != nil {
		return Vacuumed{}, removeError(id, err)
	}
	v := Vacuumed{Gone: true}
	v.count(objects...)
	return v, nil
}

// isID reports whether a folder's name is one that Create could have chosen. Other folders are not ours to remove.
func isID(name string) bool {
	id, err := uuid.Parse(name)
	return err == nil && id.Version() == 7 && id.String() == name
}

func removeError(key string, cause error) error {
	if cause == nil || errors.Is(cause, context.Canceled) {
		return cause
	}
	return types.Errorf(types.IOError, "could not remove %s: %w", key, cause)
}
