// Package formattest gives tests the public tables, which real engines wrote, and their right answers.
package formattest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of a file in ../shared/tables beside the project. It skips the test if that is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "tables", name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public tables are absent: there is no %s", path)
	}
	return path
}

// Unpack returns a new folder that holds the public tables of a format, such as "delta".
func Unpack(t testing.TB, format string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command("tar", "-xzf", Shared(t, format+".tar.gz"), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v: %s", err, out)
	}
	return filepath.Join(dir, format)
}
