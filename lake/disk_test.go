package lake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"testing"
	"time"
)

func TestDiskCommitsOnce(t *testing.T) {
	f := newFixture(t, nil)
	disk := NewDisk(f.at("_store"))
	objects, err := disk.List(t.Context(), "a")
	if _, statErr := os.Stat(f.at("_store")); err != nil || objects != nil || statErr == nil {
		t.Fatalf("listing a new store: %v, %v, %v", objects, err, statErr)
	}
	writers := make([]Writer, 8)
	for i := range writers {
		writers[i], err = disk.Create(t.Context(), "a/b/key")
		f.must(err)
		_, err = fmt.Fprint(writers[i], i)
		f.must(err)
	}
	if objects, _ := disk.List(t.Context(), "a"); objects != nil {
		t.Errorf("visible before a commit: %v", objects)
	}
	errs := make([]error, len(writers))
	var racers sync.WaitGroup
	for i, w := range writers {
		racers.Go(func() { errs[i] = w.Commit() })
	}
	racers.Wait()
	winners := ""
	for i, err := range errs {
		if !errors.Is(err, fs.ErrExist) {
			f.must(err)
			winners += fmt.Sprint(i)
		}
	}
	stored, err := os.ReadFile(disk.Path("a/b/key"))
	f.must(err)
	f.equal(winners, string(stored))
	if left, _ := os.ReadDir(disk.Path("a/b")); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
	f.must(disk.Delete(t.Context(), "a/b/key"))
	f.must(disk.Delete(t.Context(), "a/b/key"))
	if _, err := disk.Stat(t.Context(), "a/b/key"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after a delete: %v", err)
	}
	f.equal(disk.Path("../../x"), f.at("_store/x"))
}

func TestDiskLeavesNoEmptyFolders(t *testing.T) {
	f := newFixture(t, nil)
	disk := NewDisk(f.at("_store"))
	var writers sync.WaitGroup
	for i := range 2 { // Each takes away the folders that the other is about to use.
		writers.Go(func() {
			key := fmt.Sprint("a/b/", i)
			for range 20 {
				w, err := disk.Create(t.Context(), key)
				if err == nil {
					err = errors.Join(w.Commit(), disk.Delete(t.Context(), key))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	unfinished, err := disk.Create(t.Context(), "c/d/key")
	f.must(err)
	defer unfinished.Abort()
	f.must(disk.DeleteFolder(t.Context(), "c/d"))
	if err := disk.DeleteFolder(t.Context(), ".."); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("deleting the root: %v", err)
	}
	if left, err := os.ReadDir(disk.Path("")); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestDiskDeletesOnlyOldUnfinishedObjects(t *testing.T) {
	f := newFixture(t, nil)
	disk := NewDisk(f.at("_store"))
	create := func(key string) Writer {
		w, err := disk.Create(t.Context(), key)
		f.must(err)
		t.Cleanup(w.Abort)
		return w
	}
	spared := create("a/spared")
	f.must(disk.DeleteUnfinished(t.Context(), "a", time.Now().Add(-time.Hour)))
	f.must(spared.Commit())
	taken := create("a/b/taken")
	f.must(disk.DeleteUnfinished(t.Context(), "a", time.Now().Add(time.Hour)))
	if err := taken.Commit(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("committing what was deleted: %v", err)
	}
	if left, _ := os.ReadDir(disk.Path("a")); len(left) != 1 || left[0].Name() != "spared" {
		t.Errorf("left: %v", left)
	}
}
