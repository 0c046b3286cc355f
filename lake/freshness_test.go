package lake

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

func TestChangesAreSeen(t *testing.T) {
	for name, w := range map[string]func() *watcher{"watched": newWatcher, "listed": func() *watcher { return nil }} {
		t.Run(name, func(t *testing.T) {
			f := watchedBy(t, w, files{"t/1.parquet": orders})
			first := f.table("t")
			f.write("_indexes/ix/1.parquet", orders)
			f.write("t/_tmp/2.parquet", orders)
			f.write("t/empty.parquet", nil)
			f.write("u/1.parquet", cities)
			if f.table("t") != first {
				t.Error("an unchanged table has a new snapshot")
			}
			f.wantFiles("u", "1.parquet")

			info, err := os.Stat(f.at("t/1.parquet"))
			f.must(err)
			f.write("t/1.parquet", encode(order{2, "a"}, order{5, "b"}))
			f.must(os.Chtimes(f.at("t/1.parquet"), info.ModTime(), info.ModTime()))
			if now := f.table("t").Files[0]; now.Size != info.Size() || now.Stamp == first.Files[0].Stamp {
				t.Error("an overwrite of equal size and time went unseen")
			}

			f.must(os.Rename(f.at("t/_tmp"), f.at("t/2024")))
			f.wantFiles("t", "1.parquet 2024/2.parquet")
			f.must(os.Rename(f.at("t/2024"), f.at("t/2025")))
			f.wantFiles("t", "1.parquet 2025/2.parquet")
			f.write("t/2025/3.parquet", orders)
			f.must(os.Remove(f.at("t/1.parquet")))
			f.wantFiles("t", "2025/2.parquet 2025/3.parquet")
			if _, changed := first.Changed(first.Files); !changed {
				t.Error("a removed file counts as unchanged")
			}
			if file, changed := f.table("t").Changed(f.table("t").Files); changed {
				t.Errorf("%s counts as changed", file.Path)
			}

			f.must(os.RemoveAll(f.dir))
			f.wantError("t", types.UndefinedFile, "sea")
			f.write("t/4.parquet", orders)
			f.wantFiles("t", "4.parquet")
			f.write("t/5.parquet", orders)
			f.wantFiles("t", "4.parquet 5.parquet")
		})
	}
}

func TestQueueOverflow(t *testing.T) {
	f := newFixture(t, files{"t/1.parquet": orders, "_a": nil, "_b": nil})
	for range 10_000 { // Twice this passes Linux's default limit of 16,384 events.
		f.must(os.Chmod(f.at("_a"), 0o644))
		f.must(os.Chmod(f.at("_b"), 0o644))
	}
	f.write("t/2.parquet", orders)
	f.wantFiles("t", "1.parquet 2.parquet")
}

func TestCopyKeepsIdentity(t *testing.T) {
	var identities [2]Identity
	for i := range identities {
		f := newFixture(t, files{"t/1.parquet": orders})
		f.must(os.Chtimes(f.at("t/1.parquet"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		identities[i] = f.table("t").Files[0].Identity
	}
	if identities[0] != identities[1] {
		t.Error(identities)
	}
}

func TestFileBeingWritten(t *testing.T) {
	f := newFixture(t, files{"t/1.parquet": orders, "t/2.parquet": orders[:20], "u.parquet": orders[:20]})
	f.wantFiles("t", "1.parquet")
	if warnings := f.table("t").Warnings; len(warnings) != 1 {
		t.Errorf("warnings: %v", warnings)
	}
	f.wantError("u", types.ObjectNotInPrerequisiteState, "u.parquet")
	f.now = func() time.Time { return time.Now().Add(2 * writingGrace) }
	f.wantError("t", types.DataCorrupted, "t/2.parquet")
	f.write("t/2.parquet", orders)
	f.wantFiles("t", "1.parquet 2.parquet")
}

func TestLinks(t *testing.T) {
	f := newFixture(t, files{"t/1.parquet": orders, "_store/a.parquet": orders, "../out/1.parquet": orders})
	f.must(os.Symlink("../_store/a.parquet", f.at("t/2.parquet")))
	f.must(os.Link(f.at("_store/a.parquet"), f.at("t/3.parquet")))
	f.wantFiles("t", "1.parquet 2.parquet 3.parquet")
	f.write("_store/a.parquet", encode(order{9, "z"}))
	f.equal(fmt.Sprint(f.table("t").Files[1].Rows, f.table("t").Files[2].Rows), "1 1")

	f.must(os.Symlink(".", f.at("t/loop")))
	f.wantError("t", types.IOError, "t/loop")
	f.must(os.Symlink("nowhere", f.at("lost.parquet")))
	f.wantError("lost", types.UndefinedFile, "lost.parquet")
	f.must(os.Symlink("../out", f.at("far")))
	f.wantError("far", types.InsufficientPrivilege, "far")

	allowing, err := Open(f.dir, Options{Allow: []string{f.at("../out")}})
	f.must(err)
	defer allowing.Close()
	(&fixture{T: t, Lake: allowing}).wantFiles("far", "1.parquet")
}

func TestConcurrentWritersSeeTheirFiles(t *testing.T) {
	f := newFixture(t, files{"t/0.parquet": orders})
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := range 25 {
				name := fmt.Sprintf("%d/%d.parquet", w, i)
				f.write("t/"+name, orders)
				seen := false
				for _, file := range f.table("t").Files {
					seen = seen || file.Path == name
				}
				if !seen {
					t.Errorf("%s is missing", name)
				}
			}
		})
	}
	writers.Wait()
}

func BenchmarkUnchangedSnapshot(b *testing.B) {
	dir := b.TempDir()
	for i := range 10_000 {
		if err := os.WriteFile(fmt.Sprintf("%s/part-%d.parquet", dir, i), orders, 0o666); err != nil {
			b.Fatal(err)
		}
	}
	l, err := Open(dir, Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer l.Close()
	snapshot := func() {
		if _, err := l.Snapshot(b.Context(), TableName{DefaultSchema, l.name}); err != nil {
			b.Fatal(err)
		}
	}
	snapshot()
	for b.Loop() {
		snapshot()
	}
}
