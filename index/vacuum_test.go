package index

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

func vacuum(t *testing.T, r *Repository, ix *Snapshot, retention time.Duration) Vacuumed {
	t.Helper()
	v, err := r.Vacuum(t.Context(), ix.ID, "ann", retention)
	must(t, err)
	return v
}

// extend commits a version of the one index that keeps its files and adds another.
func extend(t *testing.T, r *Repository) *Snapshot {
	t.Helper()
	op, err := r.Refresh(t.Context(), only(t, r).ID, Intent{})
	must(t, err)
	f, err := writeFile(op)
	must(t, err)
	base := op.Base()
	must(t, op.Commit(Contents{Definition: base.Definition, Buckets: 1, Sources: base.Sources, Files: append(slices.Clip(base.Files), f)}))
	return only(t, r)
}

func wantNothing(t *testing.T, r *Repository) {
	t.Helper()
	if left, err := os.ReadDir(r.store.Path("")); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

// wantOnlyCurrentFiles checks that the store holds one whole version of one index, its log, and nothing else.
func wantOnlyCurrentFiles(t *testing.T, r *Repository) {
	t.Helper()
	ix := only(t, r)
	want := []string{r.store.Path(ix.ID + "/" + r.head(t.Context(), ix.ID).entry.Manifest.Path)}
	for _, f := range ix.Files {
		want = append(want, f.Path)
	}
	var got []string
	must(t, filepath.WalkDir(r.store.Path(""), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.Contains(path, "/log/0") {
			got = append(got, path)
		}
		return err
	}))
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

// age makes every file look as if it was last written to long ago.
func age(t *testing.T, r *Repository) {
	t.Helper()
	must(t, filepath.WalkDir(r.store.Path(""), func(path string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(path, never, time.Now().Add(-time.Hour))
	}))
}

func TestVacuumKeepsWhatWasCurrentWithinRetention(t *testing.T) {
	ctx := t.Context()
	r, first := withIndex(t)
	must(t, refresh(ctx, r, first))
	second := only(t, r)
	op, err := r.Optimize(ctx, first.ID, Intent{})
	must(t, err)
	must(t, complete(op, first.Definition))
	if v := vacuum(t, r, first, time.Hour); v.Files > 0 || v.Wait <= 0 || v.Wait > time.Hour {
		t.Errorf("within retention: %+v", v)
	}

	// The second version was committed long ago, which retired the first, but was itself retired just now.
	key := first.ID + "/" + manifestPath(op.began)
	m, err := readDocument[manifest](ctx, r.store, key)
	must(t, err)
	m.Previous.Committed = time.Now().Add(-2 * time.Hour)
	data, err := encodeDocument(m)
	must(t, err)
	rewrite(t, r.store.Path(key), func([]byte) []byte { return data })
	if v := vacuum(t, r, first, time.Hour); v.Files != 2 {
		t.Errorf("removed %+v, want a manifest and a data file", v)
	}
	wantCode(t, r.Check(ctx, first, first.Files), types.IndexCorrupted)
	must(t, r.Check(ctx, second, second.Files))

	running, err := r.Refresh(ctx, first.ID, Intent{})
	must(t, err)
	f, err := writeFile(running)
	must(t, err)
	if v := vacuum(t, r, first, 0); v.Files != 2 || v.Wait != 0 {
		t.Errorf("removed %+v beside a refresh", v)
	}
	must(t, running.Commit(Contents{Definition: first.Definition, Buckets: 1, Files: []*File{running.Base().Files[0], f}}))
	vacuum(t, r, first, 0)
	wantOnlyCurrentFiles(t, r)
}

func TestVacuumRemovesNothingThatADamagedManifestMayName(t *testing.T) {
	r, ix := withIndex(t)
	rewrite(t, r.store.Path(ix.ID+"/"+manifestPath(1)), bytes.ToUpper)
	if v := vacuum(t, r, ix, 0); v.Files > 0 {
		t.Errorf("removed %+v", v)
	}
	wantCode(t, r.Erase(t.Context(), ix.ID), types.IndexCorrupted)
	must(t, refresh(t.Context(), r, ix))
	if v := vacuum(t, r, ix, time.Hour); v.Files > 0 || v.Wait == 0 {
		t.Errorf("removed %+v", v)
	}
	vacuum(t, r, ix, 0)
	wantOnlyCurrentFiles(t, r)
}

func TestDroppedIndexStaysForTheRetention(t *testing.T) {
	r, ix := inState(t, Deleted)
	if v := vacuum(t, r, ix, time.Hour); v.Gone || v.Files > 0 || v.Wait <= 0 {
		t.Errorf("got %+v", v)
	}
	must(t, r.Sweep(t.Context(), 0))
	must(t, r.Restore(t.Context(), ix.ID, "ann"))
	wantOnlyCurrentFiles(t, r)
}

func TestKilledVacuumIsFinished(t *testing.T) {
	t.Parallel()
	for _, bySweep := range []bool{true, false} {
		atEveryStep(t, func(t *testing.T, store *pausingStore) {
			r, ix := inState(t, Deleted)
			store.Store, store.writesOnly = r.store, true
			if v, err := Open(store).Vacuum(t.Context(), ix.ID, "ann", 0); err == nil != v.Gone {
				t.Errorf("got %+v, %v", v, err)
			}
			begun := r.head(t.Context(), ix.ID).entry.State != Deleted
			if begun && r.Restore(t.Context(), ix.ID, "ann") == nil {
				t.Error("it was restored")
			}
			if begun && bySweep {
				must(t, r.Sweep(t.Context(), time.Hour))
			} else if store.reached() && !vacuum(t, r, ix, 0).Gone {
				t.Error("it has not gone")
			}
			wantNothing(t, r)
		})
	}
}

func TestKilledWritersLeaveNoOrphans(t *testing.T) {
	t.Parallel()
	t.Run("create", func(t *testing.T) {
		atEveryStep(t, func(t *testing.T, store *pausingStore) {
			r := newRepository(t)
			store.Store, store.writesOnly = r.store, true
			if create(t.Context(), Open(store), "ix") != nil {
				expire(t, r)
				age(t, r)
				must(t, r.Sweep(t.Context(), time.Minute))
				wantNothing(t, r)
			}
		})
	})
	t.Run("refresh", func(t *testing.T) {
		atEveryStep(t, func(t *testing.T, store *pausingStore) {
			r, ix := withIndex(t)
			store.Store, store.writesOnly = r.store, true
			_ = refresh(t.Context(), Open(store), ix)
			expire(t, r)
			age(t, r)
			vacuum(t, r, ix, 0)
			wantOnlyCurrentFiles(t, r)
		})
	})
}

func TestSweepLeavesOtherFoldersAlone(t *testing.T) {
	r := newRepository(t)
	must(t, putObject(t.Context(), r.store, "notes/todo.txt", []byte("keep")))
	must(t, r.Sweep(t.Context(), 0))
	_, err := r.store.Stat(t.Context(), "notes/todo.txt")
	must(t, err)
}

func TestEraseLeavesOnlyThePurgedVersionOfADroppedIndex(t *testing.T) {
	ctx := t.Context()
	r, ix := withIndex(t)
	version := extend(t, r).Version
	unfinished, err := r.store.Create(ctx, ix.ID+"/"+manifestPath(2))
	must(t, err)
	defer unfinished.Abort()
	must(t, r.Drop(ctx, ix.ID, "ann"))
	op, err := r.Purge(ctx, ix.ID, Intent{})
	must(t, err)
	if _, found, _ := r.Find(ctx, "public", "ix"); found || op.Base().Version != version {
		t.Errorf("found: %t; base: %+v", found, op.Base())
	}
	must(t, op.Commit(Contents{Definition: ix.Definition, Buckets: 1, Files: op.Base().Files[1:]}))
	must(t, r.Erase(ctx, ix.ID))
	must(t, r.Restore(ctx, ix.ID, "ann"))
	wantOnlyCurrentFiles(t, r)
	if v := vacuum(t, r, ix, time.Hour); v != (Vacuumed{}) {
		t.Errorf("a vacuum then gave %+v", v)
	}
}
