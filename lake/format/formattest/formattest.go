// Package formattest gives tests the public tables, which real engines wrote, and their right answers.
package formattest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file in ../shared/tables beside the project. It skips the test if that is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(projectRoot(t), "..", "shared", "tables", name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public tables are absent: there is no %s", path)
	}
	return path
}

// projectRoot goes up from the test's folder. A source file's own path would not do: -trimpath cuts it.
func projectRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("the test does not run inside the project: %v", err)
	return ""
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
