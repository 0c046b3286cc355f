package index

import (
	"context"
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

func definition(name string) Definition {
	return Definition{
		Kind: Covering,
		Name: name, Table: lake.TableName{Schema: "public", Name: "t"}, Location: "t",
		Keys: []Column{{ID: "k", Name: "k", Type: types.Of(types.Int4)}},
	}
}

func newRepository(t testing.TB) *Repository { return Open(lake.NewDisk(t.TempDir())) }

func writeFile(op *Operation) (*File, error) {
	w, err := op.CreateFile(0)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if _, err := w.Write([]byte("some rows")); err != nil {
		return nil, err
	}
	f, err := w.Finish()
	f.Stats = make([]lake.ColumnStats, 1+lineageColumns)
	return f, err
}

// complete writes one data file and commits it, or aborts.
func complete(op *Operation, def Definition) error {
	defer op.Abort()
	f, err := writeFile(op)
	if err != nil {
		return err
	}
	source := Source{ID: op.FirstSource(), Identity: lake.Identity{Path: "a.parquet", Size: 1, Stamp: "s"}}
	return op.Commit(Contents{Definition: def, Buckets: 1, Sources: []Source{source}, Files: []*File{f}})
}

func create(ctx context.Context, r *Repository, name string) error {
	op, err := r.Create(ctx, definition(name), Intent{User: "ann", Sources: 1})
	if err != nil {
		return err
	}
	return complete(op, definition(name))
}

func refresh(ctx context.Context, r *Repository, ix *Snapshot) error {
	op, err := r.Refresh(ctx, ix.ID, Intent{User: "bob", Sources: 1})
	if err != nil {
		return err
	}
	return complete(op, ix.Definition)
}

// withIndex returns a new repository that holds an index named ix.
func withIndex(t testing.TB) (*Repository, *Snapshot) {
	t.Helper()
	r := newRepository(t)
	must(t, create(t.Context(), r, "ix"))
	return r, only(t, r)
}

// only returns the one usable index.
func only(t testing.TB, r *Repository) *Snapshot {
	t.Helper()
	active, warnings, err := r.Active(t.Context())
	if err != nil || len(warnings) > 0 || len(active) != 1 {
		t.Fatalf("Active() = %v, %v, %v; want one index", active, warnings, err)
	}
	return active[0]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code types.Code) {
	t.Helper()
	if types.CodeOf(err) != code {
		t.Fatalf("got %v (%s), want %s", err, types.CodeOf(err), code)
	}
}

func rewrite(t *testing.T, path string, edit func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.Remove(path))
	must(t, os.WriteFile(path, edit(data), 0o600))
}

// faultyStore cuts reads short, or fails some of its commits.
type faultyStore struct {
	lake.Store
	shortReads bool
	// Commits are counted from 1. Those from firstFault to lastFault fail, after landing if land is set.
	commits               atomic.Int64
	firstFault, lastFault int64
	land                  bool
}

func (s *faultyStore) Open(ctx context.Context, key string) (lake.Reader, error) {
	r, err := s.Store.Open(ctx, key)
	if err == nil && s.shortReads {
		r = shortReader{r}
	}
	return r, err
}

type shortReader struct{ lake.Reader }

func (r shortReader) ReadAt(p []byte, at int64) (int, error) {
	return r.Reader.ReadAt(p[:len(p)/2], at)
}

func (s *faultyStore) Create(ctx context.Context, key string) (lake.Writer, error) {
	w, err := s.Store.Create(ctx, key)
	return faultyWriter{w, s}, err
}

type faultyWriter struct {
	lake.Writer
	store *faultyStore
}

func (w faultyWriter) Commit() error {
	if n := w.store.commits.Add(1); n < w.store.firstFault || n > w.store.lastFault {
		return w.Writer.Commit()
	}
	if w.store.land {
		_ = w.Writer.Commit()
	}
	return syscall.ENOSPC
}
