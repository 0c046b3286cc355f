package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// pausingStore stops before one of its calls, counted from 1. With a pause it
// then goes on, like a process that slept. Without, it changes nothing more, like one that was killed.
type pausingStore struct {
	lake.Store
	writesOnly bool
	calls      atomic.Int64
	at         int64
	pause      func()
}

func (s *pausingStore) step() error {
	switch n := s.calls.Add(1); {
	case s.at == 0 || n < s.at:
	case s.pause == nil:
		return syscall.EIO
	case n == s.at:
		s.pause()
	}
	return nil
}

func (s *pausingStore) read() {
	if !s.writesOnly {
		_ = s.step()
	}
}

func (s *pausingStore) write(do func() error) error {
	if err := s.step(); err != nil {
		return err
	}
	return do()
}

func (s *pausingStore) reached() bool { return s.calls.Load() >= s.at }

func (s *pausingStore) List(ctx context.Context, folder string) ([]lake.Object, error) {
	s.read()
	return s.Store.List(ctx, folder)
}

func (s *pausingStore) Stat(ctx context.Context, key string) (lake.Object, error) {
	s.read()
	return s.Store.Stat(ctx, key)
}

func (s *pausingStore) Open(ctx context.Context, key string) (lake.Reader, error) {
	s.read()
	return s.Store.Open(ctx, key)
}

func (s *pausingStore) Delete(ctx context.Context, key string) error {
	return s.write(func() error { return s.Store.Delete(ctx, key) })
}

func (s *pausingStore) DeleteFolder(ctx context.Context, folder string) error {
	return s.write(func() error { return s.Store.DeleteFolder(ctx, folder) })
}

func (s *pausingStore) Create(ctx context.Context, key string) (lake.Writer, error) {
	if err := s.step(); err != nil {
		return nil, err
	}
	w, err := s.Store.Create(ctx, key)
	return pausingWriter{w, s}, err
}

type pausingWriter struct {
	lake.Writer
	store *pausingStore
}

func (w pausingWriter) Commit() error { return w.store.write(w.Writer.Commit) }

func (w pausingWriter) Abort() {
	if w.store.pause != nil || w.store.at == 0 || !w.store.reached() {
		w.Writer.Abort()
	}
}

// expire rolls back the operation under way, if there is one, as if its lease had run out.
func expire(t *testing.T, r *Repository) {
	t.Helper()
	heads, err := r.heads(t.Context())
	must(t, err)
	for _, h := range heads {
		if h.entry.Lease != nil {
			must(t, r.rollBack(t.Context(), h, "sweeper"))
		}
	}
}

// outrun adds enough entries to an active index's log that all but the anchor of its present ones are trimmed.
func outrun(t *testing.T, r *Repository, id string) {
	t.Helper()
	e := r.head(t.Context(), id).entry
	for range logLimit {
		e.Number++
		e.Action, e.Began = actionAlter, e.Number
		data, err := encodeDocument(&e)
		must(t, err)
		must(t, os.WriteFile(r.store.Path(entryKey(id, e.Number)), data, 0o600))
	}
	must(t, r.Alter(t.Context(), id, "ann", func(*Definition) {}))
	if left, _ := filepath.Glob(r.store.Path(id + "/log/*.json")); len(left) != 1+logHistory+logWindow {
		t.Fatalf("the log has %d entries", len(left))
	}
}

// atEveryStep runs test with a store that stops at its first call, then at its second, and so on.
func atEveryStep(t *testing.T, test func(*testing.T, *pausingStore)) {
	t.Helper()
	for n, more := int64(1), true; more && !t.Failed(); n++ {
		store := &pausingStore{at: n}
		t.Run(fmt.Sprint(n), func(t *testing.T) { test(t, store) })
		more = store.reached()
	}
}

// sleepers are what a process may be doing when it falls asleep. An abandoned operation awaits the last.
var sleepers = map[string]func(context.Context, *Repository, *Snapshot) error{
	"refresh": refresh,
	"vacuum": func(ctx context.Context, r *Repository, ix *Snapshot) error {
		_, err := r.Vacuum(ctx, ix.ID, "", 0)
		return err
	},
	"sweep": func(ctx context.Context, r *Repository, _ *Snapshot) error { return r.Sweep(ctx, 0) },
}

func abandon(t *testing.T, r *Repository, ix *Snapshot) {
	t.Helper()
	op, err := r.Refresh(t.Context(), ix.ID, Intent{})
	must(t, err)
	op.renew(-time.Second)
	op.cancel(nil)
}

func TestSleeperWakesToATrimmedLog(t *testing.T) {
	t.Parallel()
	for name, sleeper := range sleepers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			atEveryStep(t, func(t *testing.T, store *pausingStore) {
				r, ix := withIndex(t)
				if name == "sweep" {
					abandon(t, r, ix)
				}
				var theirs *Snapshot
				store.Store, store.pause = r.store, func() {
					expire(t, r)
					theirs = extend(t, r)
					outrun(t, r, ix.ID)
					vacuum(t, r, ix, 0)
				}
				err := sleeper(t.Context(), Open(store), ix)
				if theirs == nil {
					must(t, err)
					return
				}
				// Only a refresh that had not begun may succeed, and it then comes after theirs.
				now := only(t, Open(r.store))
				if succeeded := name == "refresh" && err == nil; succeeded != (now.Version > theirs.Version) || now.Version < theirs.Version {
					t.Errorf("got %v, and version %d after %d", err, now.Version, theirs.Version)
				}
				if err != nil {
					wantCode(t, err, types.SerializationFailure)
				}
				must(t, r.Check(t.Context(), theirs, theirs.Files[len(theirs.Files)-1:]))
				vacuum(t, r, ix, 0)
				wantOnlyCurrentFiles(t, r)
			})
		})
	}
}

func TestSleeperDoesNotResurrectAVacuumedIndex(t *testing.T) {
	t.Parallel()
	atEveryStep(t, func(t *testing.T, store *pausingStore) {
		r, ix := withIndex(t)
		store.Store, store.pause = r.store, func() {
			expire(t, r)
			must(t, r.Drop(t.Context(), ix.ID, "ann"))
			vacuum(t, r, ix, 0)
		}
		if err := refresh(t.Context(), Open(store), ix); store.reached() {
			if err == nil {
				t.Error("the refresh succeeded")
			}
			wantNothing(t, r)
		}
	})
}

func TestStrayEntryIsNoIndex(t *testing.T) {
	r, ix := withIndex(t)
	stray := r.head(t.Context(), ix.ID).entry
	must(t, r.Drop(t.Context(), ix.ID, "ann"))
	vacuum(t, r, ix, 0)
	must(t, putEntry(t.Context(), r.store, ix.ID, &stray))
	if list, err := r.List(t.Context()); len(list) > 0 || err != nil {
		t.Errorf("listed %v, %v", list, err)
	}
	must(t, r.Sweep(t.Context(), time.Hour))
	wantNothing(t, r)
}

func TestSweepSparesACreationAtAnyStep(t *testing.T) {
	atEveryStep(t, func(t *testing.T, store *pausingStore) {
		r := newRepository(t)
		store.Store, store.pause = r.store, func() {
			age(t, r)
			must(t, r.Sweep(t.Context(), 0))
		}
		must(t, create(t.Context(), Open(store), "ix"))
		wantOnlyCurrentFiles(t, r)
	})
}

func TestSleepingReaderSeesEveryCommitBeforeItsCall(t *testing.T) {
	t.Parallel()
	atEveryStep(t, func(t *testing.T, store *pausingStore) {
		r, ix := withIndex(t)
		latest := ix
		store.Store, store.pause = r.store, func() {
			latest = extend(t, r)
			outrun(t, r, ix.ID)
			vacuum(t, r, ix, 0)
		}
		reader := Open(store)
		for range 2 {
			if before := latest; only(t, reader).Version < before.Version {
				t.Error("the reader is behind")
			}
		}
		if store.reached() && only(t, reader).Version != latest.Version {
			t.Error("the reader stays behind")
		}
	})
}

func TestRenewalsAreTrimmedAndHistoryStays(t *testing.T) {
	t.Parallel()
	r, ix := withIndex(t)
	op, err := r.Refresh(t.Context(), ix.ID, Intent{User: "bob", Mode: "full", Sources: 1})
	must(t, err)
	sawOpening, sawRenewal := Open(r.store), Open(r.store)
	only(t, sawOpening)
	op.renew(time.Hour)
	only(t, sawRenewal)
	stale := r.head(t.Context(), ix.ID)
	for range logLimit + 10 {
		op.renew(time.Hour)
	}
	if err := r.rollBack(t.Context(), stale, "sleeper"); !lostRace(err) {
		t.Errorf("rolled back into a gap: %v", err)
	}
	must(t, complete(op, ix.Definition))
	if only(t, sawOpening).Version == ix.Version || only(t, sawRenewal).Version == ix.Version {
		t.Error("a reader missed the commit")
	}
	if l, _ := listLog(t.Context(), r.store, ix.ID); len(l.numbers) > 2*logWindow {
		t.Errorf("the log has %d entries", len(l.numbers))
	}
	log, err := r.Log(t.Context())
	must(t, err)
	var got string
	for _, e := range log {
		got += fmt.Sprintln(e.User, e.Action, e.Mode, e.State)
	}
	if want := "ann create  CREATING\nann create  ACTIVE\nbob refresh full REFRESHING\nbob refresh full ACTIVE\n"; got != want {
		t.Errorf("the log is\n%s", got)
	}
}
