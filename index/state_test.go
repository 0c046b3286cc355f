package index

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

// inState returns a repository whose one index is in a state, and the index as it was created.
func inState(t *testing.T, state State) (*Repository, *Snapshot) {
	t.Helper()
	ctx := t.Context()
	r := newRepository(t)
	if state == Creating {
		op, err := r.Create(ctx, definition("ix"), Intent{})
		must(t, err)
		t.Cleanup(op.Abort)
		return r, &Snapshot{ID: op.id}
	}
	must(t, create(ctx, r, "ix"))
	ix := only(t, r)
	if state == Deleted || state == Restoring || state == Vacuuming || state == absent {
		must(t, r.Drop(ctx, ix.ID, "ann"))
	}
	switch state {
	case absent:
		vacuum(t, r, ix, 0)
	case Vacuuming:
		must(t, r.record(ctx, r.head(ctx, ix.ID), actionVacuum, "ann", func(e *entry) { e.Lease.From = absent }))
	case Refreshing, Optimizing, Deleting, Restoring, Cancelling:
		a := map[State]action{Optimizing: actionOptimize, Deleting: actionDelete, Restoring: actionRestore}[state]
		if a == "" {
			a = actionRefresh
		}
		op, err := r.begin(ctx, ix.ID, a, Intent{})
		must(t, err)
		t.Cleanup(op.Abort)
		if state == Cancelling {
			must(t, r.takeOver(r.head(ctx, ix.ID), "bob").append(ctx, func(e *entry) { e.Action, e.State = actionCancel, Cancelling }))
		}
	}
	return r, ix
}

func TestEveryActionInEveryState(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	build := func(a action) func(*Repository, *Snapshot) error {
		return func(r *Repository, ix *Snapshot) error {
			op, err := r.begin(ctx, ix.ID, a, Intent{Sources: 1})
			if err != nil {
				return err
			}
			return complete(op, ix.Definition)
		}
	}
	type ends map[State]State
	for a, c := range map[action]struct {
		take func(*Repository, *Snapshot) error
		ends ends
	}{
		actionRefresh:  {build(actionRefresh), ends{Active: Active}},
		actionOptimize: {build(actionOptimize), ends{Active: Active}},
		actionPurge:    {build(actionPurge), ends{Active: Active, Deleted: Deleted}},
		actionDelete:   {func(r *Repository, ix *Snapshot) error { return r.Drop(ctx, ix.ID, "") }, ends{Active: Deleted}},
		actionRestore:  {func(r *Repository, ix *Snapshot) error { return r.Restore(ctx, ix.ID, "") }, ends{Deleted: Active}},
		actionAlter: {
			func(r *Repository, ix *Snapshot) error { return r.Alter(ctx, ix.ID, "", func(*Definition) {}) },
			ends{Active: Active},
		},
		actionCondemn: {
			func(r *Repository, ix *Snapshot) error { return r.Condemn(ctx, ix, "", "why") },
			ends{Active: Active, Refreshing: Active, Optimizing: Active, Deleting: Active},
		},
		actionCancel: {
			func(r *Repository, ix *Snapshot) error { return r.Cancel(ctx, ix.ID, "") },
			ends{Creating: absent, Refreshing: Active, Optimizing: Active, Deleting: Active, Restoring: Deleted},
		},
		actionVacuum: {
			func(r *Repository, ix *Snapshot) error { _, err := r.Vacuum(ctx, ix.ID, "", 0); return err },
			ends{Active: Active, Refreshing: Refreshing, Optimizing: Optimizing, Deleted: absent, Vacuuming: absent},
		},
		// A creation makes another index, which only needs the name.
		actionCreate: {
			func(r *Repository, _ *Snapshot) error { return create(ctx, r, "ix") },
			ends{absent: absent, Deleted: Deleted, Vacuuming: Vacuuming},
		},
	} {
		for _, state := range []State{absent, Active, Deleted, Creating, Refreshing, Optimizing, Deleting, Restoring, Vacuuming, Cancelling} {
			t.Run(string(a)+" "+string(state), func(t *testing.T) {
				r, ix := inState(t, state)
				err := c.take(r, ix)
				want, allowed := c.ends[state]
				switch {
				case allowed:
					must(t, err)
				case a == actionCreate:
					wantCode(t, err, types.DuplicateTable)
				case state == absent:
					wantCode(t, err, types.UndefinedObject)
				case err == nil || !strings.Contains(err.Error(), "cannot "+string(a)+` index "ix" while it is `+string(state)):
					t.Fatalf("got %v, want a refusal", err)
				case slices.Contains([]State{Active, Deleted, Vacuuming}, state):
					wantCode(t, err, types.ObjectNotInPrerequisiteState)
				default:
					wantCode(t, err, types.ObjectInUse)
				}
				if !allowed {
					want = state
				}
				if got := r.head(ctx, ix.ID).state(); got != want {
					t.Errorf("ended %s, want %s", got, want)
				}
			})
		}
	}
}

func TestOneOfRacingRestoresAndCreatesWins(t *testing.T) {
	t.Parallel()
	for range 10 {
		r, first := inState(t, Deleted)
		must(t, create(t.Context(), r, "ix"))
		second := only(t, r)
		must(t, r.Drop(t.Context(), second.ID, "ann"))
		var racers sync.WaitGroup
		errs := make([]error, 3)
		racers.Go(func() { errs[0] = Open(r.store).Restore(t.Context(), first.ID, "") })
		racers.Go(func() { errs[1] = Open(r.store).Restore(t.Context(), second.ID, "") })
		racers.Go(func() { errs[2] = create(t.Context(), Open(r.store), "ix") })
		racers.Wait()
		losers := slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return types.CodeOf(err) != types.DuplicateTable })
		if len(losers) != 2 || !slices.Contains(errs, nil) {
			t.Fatal(errs)
		}
		only(t, r)
	}
}

func TestLoserOfARaceValidatesAgain(t *testing.T) {
	for want, rival := range map[types.Code]func(*Repository, *Snapshot) error{
		types.Success:                      func(r *Repository, ix *Snapshot) error { return refresh(t.Context(), r, ix) },
		types.ObjectNotInPrerequisiteState: func(r *Repository, ix *Snapshot) error { return r.Drop(t.Context(), ix.ID, "") },
		types.SerializationFailure: func(r *Repository, ix *Snapshot) error {
			op, err := r.Optimize(t.Context(), ix.ID, Intent{})
			t.Cleanup(op.Abort)
			return err
		},
	} {
		r, ix := withIndex(t)
		store := &pausingStore{Store: r.store, writesOnly: true, at: 1, pause: func() { must(t, rival(r, ix)) }}
		wantCode(t, refresh(t.Context(), Open(store), ix), want)
	}
}

func TestCancelStopsAnotherProcess(t *testing.T) {
	r, ix := withIndex(t)
	op, err := r.Refresh(t.Context(), ix.ID, Intent{})
	must(t, err)
	must(t, Open(r.store).Cancel(t.Context(), ix.ID, "bob"))
	<-op.Context().Done()
	wantCode(t, complete(op, ix.Definition), types.QueryCanceled)
	if only(t, r) != ix {
		t.Error("the version changed")
	}
	wantOnlyCurrentFiles(t, r)
}

func TestOptionsOutliveARefreshThatKnewTheOldOnes(t *testing.T) {
	r, ix := withIndex(t)
	must(t, r.Alter(t.Context(), ix.ID, "ann", func(d *Definition) { d.Manual = true }))
	if now := only(t, r); !now.Manual || now.Version != ix.Version {
		t.Errorf("after altering: %+v", now)
	}
	if must(t, refresh(t.Context(), r, ix)); !only(t, r).Manual {
		t.Error("the refresh undid it")
	}
}

func TestCondemnedIndexIsOutOfUseUntilRebuilt(t *testing.T) {
	ctx := t.Context()
	r, ix := withIndex(t)
	other := Open(r.store)
	extend(t, other)
	must(t, r.Condemn(ctx, ix, "ann", "3 rows differ"))
	must(t, r.Drop(ctx, ix.ID, "ann"))
	must(t, r.Restore(ctx, ix.ID, "ann"))
	wantWarning(t, other, types.IndexCorrupted, "3 rows differ")

	op, err := other.Refresh(ctx, ix.ID, Intent{Sources: 1})
	must(t, err)
	wantCode(t, op.Commit(Contents{Definition: ix.Definition, Buckets: 1, Files: ix.Files}), types.InternalError)
	must(t, complete(op, ix.Definition))
	must(t, r.Condemn(ctx, ix, "ann", "too late"))
	only(t, r)
}

func TestActiveSkipsManyDroppedIndexes(t *testing.T) {
	t.Parallel()
	r, ix := inState(t, Deleted)
	for range manyDropped + 3 {
		must(t, create(t.Context(), r, "ix"))
		ix = only(t, r)
		must(t, r.Drop(t.Context(), ix.ID, "ann"))
	}
	store := &pausingStore{Store: r.store}
	r = Open(store)
	_, _, err := r.Active(t.Context())
	must(t, err)
	r.surveyed.Store(new(time.Now().Add(time.Hour)))
	store.calls.Store(0)
	_, _, err = r.Active(t.Context())
	if must(t, err); store.calls.Load() > 2*manyDropped {
		t.Errorf("made %d calls", store.calls.Load())
	}
	must(t, r.Restore(t.Context(), ix.ID, "ann"))
	only(t, r)
}
