//go:build linux

package lake

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWatchMissesNoChange(t *testing.T) {
	root := filepath.Join(t.TempDir(), "indexes")
	disk := NewDisk(root)
	w := disk.Watch()
	defer w.Close()
	settle := func() uint64 {
		for range 3 {
			if epoch := w.Epoch(); w.Add(".") && w.Add("log") && w.Epoch() == epoch {
				return epoch
			}
		}
		t.Skip("the temporary folder cannot be watched")
		return 0
	}
	entry := disk.Path("log/1")
	for _, step := range []struct {
		name   string
		change func() error
	}{
		{"a new root", func() error { return os.Mkdir(root, 0o755) }},
		{"a new folder", func() error { return os.Mkdir(disk.Path("log"), 0o755) }},
		{"a new file", func() error { return os.WriteFile(entry, []byte("a"), 0o644) }},
		{"an overwrite", func() error { return os.WriteFile(entry, []byte("b"), 0o644) }},
		{"a removal", func() error { return os.Remove(entry) }},
		{"a move of the root", func() error { return os.Rename(root, root+".old") }},
		{"a root with contents", func() error { return os.MkdirAll(disk.Path("log"), 0o755) }},
		{"a file in that", func() error { return os.WriteFile(entry, nil, 0o644) }},
	} {
		before := settle()
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		if w.Epoch() == before {
			t.Errorf("%s went unseen", step.name)
		}
	}
}

func TestBothWaysToStatAgree(t *testing.T) {
	folder := t.TempDir()
	file, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(file, orders, 0o644), os.Chtimes(file, time.Time{}, time.Unix(-5, 7)), os.Symlink(file, link)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{folder, file, link, file + "s"} {
		want, wantFolder, err := versionAt(path, false)
		if got, isFolder, ok := statLocal(path); got != want || isFolder != wantFolder || ok != (err == nil) {
			t.Errorf("%s: got %v, %t, %t; want %v, %t, %v", path, got, isFolder, ok, want, wantFolder, err)
		}
	}
}
