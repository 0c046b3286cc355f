package cache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

// fixture is a cache of some blocks, whose files hold a block of their key's one letter.
type fixture struct {
	*Cache
	t     *testing.T
	fills atomic.Int64
}

func newFixture(t *testing.T, folder string, blocks int64) *fixture {
	f := &fixture{Cache: New(folder, blocks*block), t: t}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func contents(key string) []byte { return bytes.Repeat([]byte(key), block) }

func (f *fixture) try(key string) (*File, error) {
	return f.Get(f.t.Context(), key, func(w io.Writer) error {
		f.fills.Add(1)
		_, err := w.Write(contents(key))
		return err
	})
}

func (f *fixture) pin(key string) *File {
	f.t.Helper()
	file, err := f.try(key)
	if err != nil {
		f.t.Fatal(err)
	}
	if data, err := os.ReadFile(file.Path); !bytes.Equal(data, contents(key)) {
		f.t.Fatalf("the file of %q has other contents: %v", key, err)
	}
	return file
}

// use asks for each letter in turn, and checks which had to be filled.
func (f *fixture) use(keys, wantFilled string) {
	f.t.Helper()
	filled := ""
	for key := range strings.SplitSeq(keys, "") {
		before := f.fills.Load()
		if f.pin(key).Release(); f.fills.Load() > before {
			filled += key
		}
	}
	if filled != wantFilled {
		f.t.Fatalf("of %q, filled %q, want %q", keys, filled, wantFilled)
	}
}

func (f *fixture) expectFiles(want int) {
	f.t.Helper()
	if files, _ := filepath.Glob(filepath.Join(f.root, "*", "*")); len(files) != want {
		f.t.Fatalf("got %q, want %d files", files, want)
	}
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	f := newFixture(t, t.TempDir(), 3)
	f.use("abcad", "abcd")
	f.use("acdb", "b")
	f.expectFiles(3)
}

func TestPinnedFilesStay(t *testing.T) {
	f := newFixture(t, t.TempDir(), 2)
	a, again, b := f.pin("a"), f.pin("a"), f.pin("b")
	again.Release()
	again.Release()
	if _, err := f.try("c"); types.CodeOf(err) != types.ConfigurationLimitExceeded || !strings.Contains(err.Error(), "--cache-size") || !IsOwn(err) {
		t.Fatalf("got %v, want an error that names the flag", err)
	}
	f.expectFiles(2)
	if data, err := f.Bytes(t.Context(), "c", func() ([]byte, error) { return []byte("kept out"), nil }); string(data) != "kept out" {
		t.Fatalf("got %q, %v from a full cache", data, err)
	}
	b.Release()
	f.use("cda", "cd")
	a.Release()
}

func TestOneFillServesAll(t *testing.T) {
	f := newFixture(t, t.TempDir(), 4)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if file, err := f.try("a"); err != nil {
				t.Error(err)
			} else {
				file.Release()
			}
		})
	}
	if all.Wait(); f.fills.Load() != 1 {
		t.Fatalf("filled %d times", f.fills.Load())
	}
}

func TestFailedFillLeavesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir(), 32)
	broken := errors.New("broken")
	_, err := f.Get(t.Context(), "a", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 32*block))
		waiting, stop := context.WithCancel(t.Context())
		stop()
		if _, err := f.Get(waiting, "a", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("a waiter that is canceled got %v", err)
		}
		return broken
	})
	if !errors.Is(err, broken) || IsOwn(err) || f.used != 0 {
		t.Fatalf("got %v, with %d bytes in use", err, f.used)
	}
	f.expectFiles(0)
	f.use("aa", "a")
}

func TestRestartKeepsSoundFiles(t *testing.T) {
	folder := t.TempDir()
	f := newFixture(t, folder, 4)
	paths := map[string]string{}
	for i, key := range []string{"a", "b", "c", "d"} {
		paths[key] = f.pin(key).Path
		if key == "c" { // As a crash may leave it.
			_ = os.WriteFile(paths[key], make([]byte, block), 0o600)
		}
		_ = os.Chtimes(paths[key], time.Time{}, time.Now().Add(time.Duration(i-9)*time.Hour))
	}
	_ = os.WriteFile(filepath.Join(f.part.path, "12345"), []byte("half filled"), 0o600)
	_ = os.MkdirAll(filepath.Join(folder, "v2-0"), 0o700)
	_ = os.WriteFile(filepath.Join(folder, "v2-0", filepath.Base(paths["a"])), contents("a"), 0o600)
	_ = f.Close()

	f = newFixture(t, folder, 3)
	f.use("bcd", "c")
	f.expectFiles(3)
	f.use("a", "a")
}

func TestFilesThatVanishAreFilledAgain(t *testing.T) {
	f := newFixture(t, filepath.Join(t.TempDir(), "cache"), 2)
	f.use("ab", "ab")
	_ = os.RemoveAll(f.root)
	f.use("abab", "ab")
}

func TestProcessesKeepApartUntilAClear(t *testing.T) {
	folder := t.TempDir()
	one, other := newFixture(t, folder, 2), newFixture(t, folder, 1)
	held := one.pin("a")
	one.use("b", "b")
	other.use("abc", "abc")
	one.use("ab", "")
	if err := one.Clear(); err != nil {
		t.Fatal(err)
	}
	one.expectFiles(1)
	one.use("a", "a")
	held.Release()
	if _, err := os.Stat(held.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a file that was pinned through a clear outlived its release: %v", err)
	}
	one.use("a", "")
	other.use("c", "c")
}

func TestFillOutlastsAnothersClear(t *testing.T) {
	folder := t.TempDir()
	one, other := newFixture(t, folder, 1), newFixture(t, folder, 1)
	file, err := one.Get(t.Context(), "a", func(w io.Writer) error {
		if one.fills.Add(1) == 1 {
			_ = other.Clear()
		}
		_, err := w.Write(contents("a"))
		return err
	})
	if err != nil || one.fills.Load() != 2 {
		t.Fatalf("got %v after %d fills", err, one.fills.Load())
	}
	file.Release()
	one.use("a", "")
}
