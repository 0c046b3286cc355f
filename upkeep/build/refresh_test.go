package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

func TestIncrementalRefreshReadsOnlyNewFiles(t *testing.T) {
	f := newIndexed(t, "a")
	before := f.status("ix").Snapshot
	f.scribble("a.parquet", "a-17.", "a-XX.") // Unseen, unless the file is read again.
	f.writeRows("b", 3000)
	f.refresh(Incremental, true)
	after := f.status("ix").Snapshot
	if after.Buckets != before.Buckets || f.sizes.buckets(3100) == before.Buckets {
		t.Errorf("%d buckets became %d", before.Buckets, after.Buckets)
	}
	f.wantSame("SELECT v FROM "+read(after.Files...)+" WHERE k = 17", "VALUES ('a-17.'), ('b-17.')")
	f.scribble("a.parquet", "a-XX.", "a-17.")
	f.wantRight()
	f.refresh(Incremental, false)
	f.refresh(Quick, false)
	f.refresh(Full, true)
	f.wantRight()
}

func TestIncrementalRefreshDropsWhatIsWhollyDead(t *testing.T) {
	f := newIndexed(t, "a", "b")
	f.writeRows("c", 10)
	f.refresh(Incremental, true)
	f.remove("a.parquet", "c.parquet")
	f.refresh(Incremental, true)
	f.wantHeld("a.parquet (dead), b.parquet", 200)
	f.refresh(Incremental, false)
}

func TestRemovedFileStaysGoneUntilItReturns(t *testing.T) {
	for _, mode := range []RefreshMode{Quick, Incremental} {
		f := newIndexed(t, "a", "b")
		f.must(os.Rename(f.path("a.parquet"), f.path("_a")))
		f.writeRows("c", 10)
		f.refresh(mode, true)
		f.wantRight()
		f.must(os.Rename(f.path("_a"), f.path("a.parquet")))
		f.wantRight()
		f.refresh(Incremental, true)
		f.wantRight()
		f.optimize(OptimizeFull, true)
		f.wantHeld("a.parquet, b.parquet, c.parquet", 210)
	}
}

func TestRollingBackPastTheIndexedVersion(t *testing.T) {
	f := newIndexed(t, "a")
	f.must(os.Rename(f.path("a.parquet"), f.path("_old")))
	f.writeRows("a", 150)
	f.refresh(Incremental, true)
	f.must(os.Rename(f.path("_old"), f.path("a.parquet")))
	f.wantRight()
	f.refresh(Quick, true)
	f.wantHeld("a.parquet (dead)", 150)
	f.refresh(Incremental, true)
	f.wantHeld("a.parquet", 100)
}

func TestRefreshFollowsTheSchema(t *testing.T) {
	f := newIndexed(t, "a")
	f.write("part-1.parquet", "SELECT 'x' AS extra, 1 AS \"K\"")
	f.refresh(Incremental, true)
	f.wantHeld("a.parquet, part-1.parquet", 101)
	f.optimize(OptimizeQuick, true)
	f.wantRight()

	f.write("part-2.parquet", "SELECT 5000000000 AS k")
	f.refresh(Incremental, true)
	f.wantHeld("a.parquet, part-1.parquet, part-2.parquet", 102)
	if key := f.status("ix").Keys[0]; key.Type.Kind != types.Int8 {
		t.Errorf("the key is %s", key.Type)
	}

	f.remove("a.parquet")
	_, err := f.Refresh(t.Context(), f.status("ix"), Incremental, f.job())
	if types.CodeOf(err) != types.UndefinedColumn || !strings.Contains(err.Error(), `"v"`) {
		t.Errorf("got %v", err)
	}
	f.must(f.Verify(t.Context(), f.status("ix"), f.job()))
}

func TestDamagedFilesAreNeverBuiltOn(t *testing.T) {
	f := newIndexed(t, "a")
	f.writeRows("b", 10)
	f.refresh(Incremental, true)
	f.damage(f.status("ix").Snapshot.Files[0])
	if _, err := f.Optimize(t.Context(), f.find(), OptimizeFull, Job{}); types.CodeOf(err) != types.IndexCorrupted {
		t.Errorf("got %v", err)
	}
	f.refresh(Incremental, true)
	f.wantHeld("a.parquet, b.parquet", 110)
}

func TestRefreshIsPlannedAgainAfterARival(t *testing.T) {
	f := newIndexed(t, "a")
	f.writeRows("b", 10)
	job := f.job()
	reload, raced := job.Reload, false
	job.Reload = func(ctx context.Context) (*lake.Snapshot, error) {
		table, err := reload(ctx)
		if !raced {
			raced = true
			f.writeRows("c", 10)
			f.refresh(Incremental, true)
		}
		return table, err
	}
	if changed, err := f.Refresh(t.Context(), f.status("ix"), Incremental, job); changed || err != nil {
		t.Errorf("got %t, %v", changed, err)
	}
	f.wantHeld("a.parquet, b.parquet, c.parquet", 120)
}

func TestTableChangesDuringABuild(t *testing.T) {
	for name, c := range map[string]struct {
		change func(f *fixture, attempt int)
		want   int
		fails  bool
	}{
		"appends": {func(f *fixture, n int) { f.writeRows(fmt.Sprint("new", n), 1) }, 1, false},
		"two overwrites": {func(f *fixture, n int) {
			if n <= 2 {
				f.writeRows("a", 10*n)
			}
		}, 3, false},
		"endless overwrites": {func(f *fixture, n int) { f.writeRows("a", 10*n) }, attempts, true},
	} {
		f := newIndexed(t, "a")
		job, tried := f.job(), 0
		job.Progress = func(message string) {
			if strings.Contains(message, "sorting") {
				tried++
				c.change(f, tried)
			}
		}
		_, err := f.Refresh(t.Context(), f.status("ix"), Full, job)
		if tried != c.want || (err != nil) != c.fails || c.fails && types.CodeOf(err) != types.SerializationFailure {
			t.Errorf("%s: got %v after %d attempts", name, err, tried)
		}
		f.wantRight()
	}
}

func TestBusyIndexIsRefusedEvenWithNothingToDo(t *testing.T) {
	f := newIndexed(t, "a")
	op, err := f.repo.Optimize(t.Context(), f.find().ID, index.Intent{})
	f.must(err)
	defer op.Abort()
	_, err = f.Refresh(t.Context(), f.find(), Incremental, f.job())
	if types.CodeOf(err) != types.ObjectInUse || !strings.Contains(err.Error(), "OPTIMIZING") {
		t.Errorf("got %v", err)
	}
}

func TestHardLinkFailsNoBuild(t *testing.T) {
	f := newIndexed(t, "a")
	job := f.job()
	f.must(os.Link(f.path("a.parquet"), t.TempDir()+"/link"))
	_, err := f.Refresh(t.Context(), f.status("ix"), Full, job)
	f.must(err)
}

func TestPauseCanEndABuild(t *testing.T) {
	f := newIndexed(t, "a")
	f.writeRows("b", 5000)
	job, calls, stop := f.job(), 0, errors.New("stop")
	job.Pause = func(context.Context) error {
		if calls++; calls == 3 {
			return stop
		}
		return nil
	}
	if _, err := f.Refresh(t.Context(), f.status("ix"), Incremental, job); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	f.wantHeld("a.parquet", 100)
}

func TestOptimize(t *testing.T) {
	f := newFixture(t)
	f.writeRows("a", 200)
	f.writeRows("b", 200)
	f.create()
	f.optimize(OptimizeFull, false)
	large := f.status("ix").Snapshot.Files
	for _, name := range []string{"c", "d", "e"} {
		f.writeRows(name, 20)
		f.refresh(Incremental, true)
	}
	f.remove("a.parquet", "d.parquet")
	f.refresh(Quick, true)

	f.must(os.Rename(f.path(""), f.root+"/_away"))
	f.optimize(OptimizeQuick, true)
	f.optimize(OptimizeQuick, false)
	f.must(os.Rename(f.root+"/_away", f.path("")))
	f.wantHeld("a.parquet (dead), b.parquet, c.parquet, e.parquet", 440)
	files := f.status("ix").Snapshot.Files
	if kept := slices.ContainsFunc(files, func(file *index.File) bool { return file.Key == large[0].Key }); !kept || len(files) != 2*len(large) {
		t.Errorf("%d files, with the large ones kept: %t", len(files), kept)
	}

	f.optimize(OptimizeFull, true)
	f.optimize(OptimizeFull, false)
	f.wantHeld("b.parquet, c.parquet, e.parquet", 240)
	f.checkLayout(f.status("ix").Snapshot)
}
