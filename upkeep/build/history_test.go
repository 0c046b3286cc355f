package build

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
)

// newIndexed returns a fixture whose table has the named files, of 100 rows each, and the index ix.
func newIndexed(t *testing.T, names ...string) *fixture {
	f := newFixture(t)
	for _, name := range names {
		f.writeRows(name, 100)
	}
	f.create()
	return f
}

// create indexes k and includes v, in two buckets. It leaves their number to later full builds.
func (f *fixture) create() {
	f.Helper()
	usual := f.sizes.bucketRows
	f.sizes.bucketRows = f.job().Table.Files[0].Rows*int64(len(f.job().Table.Files)) - 1
	f.must(f.Create(f.Context(), f.request(f.job(), []int{0}, []int{1}, 0)))
	f.sizes.bucketRows = usual
}

func (f *fixture) writeRows(name string, rows int) {
	f.Helper()
	f.write(name+".parquet", fmt.Sprintf("SELECT i::INT AS k, '%s-' || i || '.' AS v FROM range(%d) r(i)", name, rows))
}

func (f *fixture) remove(names ...string) {
	f.Helper()
	for _, name := range names {
		f.must(os.Remove(f.path(name)))
	}
}

// scribble changes a value in a table's file, and keeps the file's size, time and footer.
func (f *fixture) scribble(name, from, to string) {
	f.Helper()
	info, err := os.Stat(f.path(name))
	f.must(err)
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	if n := bytes.Count(data, []byte(from)); n != 1 {
		f.Fatalf("%s holds %q %d times", name, from, n)
	}
	f.must(os.WriteFile(f.path(name), bytes.Replace(data, []byte(from), []byte(to), 1), 0o600))
	f.must(os.Chtimes(f.path(name), info.ModTime(), info.ModTime()))
}

func (f *fixture) damage(file *index.File) {
	f.Helper()
	data, err := os.ReadFile(file.Path)
	f.must(err)
	data[40] ^= 1
	f.must(os.Remove(file.Path))
	f.must(os.WriteFile(file.Path, data, 0o600))
}

// find returns ix, usable or not.
func (f *fixture) find() index.Status {
	f.Helper()
	status, _, err := f.repo.Find(f.Context(), "public", "ix")
	f.must(err)
	return status
}

func (f *fixture) refresh(mode RefreshMode, changes bool) {
	f.Helper()
	f.wantChange(changes, func() (bool, error) { return f.Refresh(f.Context(), f.find(), mode, f.job()) })
}

func (f *fixture) optimize(mode OptimizeMode, changes bool) {
	f.Helper()
	f.wantChange(changes, func() (bool, error) { return f.Optimize(f.Context(), f.find(), mode, Job{}) })
}

// wantChange checks both what work reports and whether it logs anything.
func (f *fixture) wantChange(want bool, work func() (bool, error)) {
	f.Helper()
	before, err := f.store.List(f.Context(), "")
	f.must(err)
	changed, err := work()
	f.must(err)
	after, err := f.store.List(f.Context(), "")
	f.must(err)
	if wrote := !slices.Equal(before, after); changed != want || wrote != want {
		f.Fatalf("changed: %t, wrote: %t, want %t", changed, wrote, want)
	}
}

// wantHeld checks the index's sources and how many rows its files hold, and then that it is right.
func (f *fixture) wantHeld(sources string, rows int64) {
	f.Helper()
	ix := f.status("ix").Snapshot
	var names []string
	for _, s := range ix.Sources {
		names = append(names, s.Path+map[bool]string{true: " (dead)"}[s.Dead])
	}
	var held int64
	for _, file := range ix.Files {
		held += file.Rows
	}
	if got := strings.Join(slices.Sorted(slices.Values(names)), ", "); got != sources || held != rows {
		f.Errorf("%d rows of %s, want %d of %s", held, got, rows, sources)
	}
	f.wantRight()
}

// wantRight verifies the index, and compares a hybrid scan with the table's files as DuckDB alone reads them.
func (f *fixture) wantRight() {
	f.Helper()
	status, job := f.status("ix"), f.job()
	f.must(f.Verify(f.Context(), status, job))
	ix, drift, names := status.Snapshot, status.Snapshot.Drift(job.Table), columnNames(status.Definition)
	ordinals, err := locate(ix.Definition, job.Table)
	f.must(err)
	hybrid := "SELECT c0, c1 FROM (" + emit.Source(f.Context(), job.Table, drift.Appended, ordinals, names) + ")"
	if len(ix.Files) > 0 {
		hybrid += " UNION ALL SELECT c0, c1 FROM (" + emit.IndexWithLineage(f.Context(), ix, ix.Files, drift.Excluded, names) + ")"
	}
	f.wantSame(hybrid, "SELECT k, v FROM read_parquet("+emit.String(f.path("**/*.parquet"))+", union_by_name = true)")
}
