package catalog

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func open(t *testing.T, folder string) *Store {
	s, err := Open(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestViewsAreSharedAndKept(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a ?#% state")
	first, second := open(t, folder), open(t, folder)
	table := Source{Written: Name{Name: "t"}, Meant: Name{Schema: "public", Name: "t"}, Columns: []string{"a"}}
	view := &View{Schema: "public", Name: "it's", Owner: "ann", Definition: "TABLE t", Columns: []string{"a"}, Sources: []Source{table}}
	if err := first.CreateView(t.Context(), view, false); err != nil {
		t.Fatal(err)
	}
	if err := second.CreateView(t.Context(), view, false); err == nil {
		t.Error("two stores created the same view")
	}
	for _, s := range []*Store{second, open(t, folder)} {
		if got, err := s.Views(t.Context()); err != nil || !reflect.DeepEqual(got, []*View{view}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if _, err := first.DropViews(t.Context(), []Name{view.FullName()}, false); err != nil {
		t.Fatal(err)
	}
	if got, err := second.View(t.Context(), view.FullName()); got != nil || err != nil {
		t.Errorf("after the drop: %v, %v", got, err)
	}
	if info, err := os.Stat(filepath.Join(folder, fileName)); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	folder := t.TempDir()
	if _, err := open(t, folder).db.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v", err)
	}
}
