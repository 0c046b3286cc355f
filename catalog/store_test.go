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
	view := &View{Database: DefaultDatabase, Schema: "public", Name: "it's", Definition: "TABLE t", Columns: []string{"a"}, Sources: []Source{table}}
	twin := Clone(view)
	if err := first.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.PutView(view) }); err != nil {
		t.Fatal(err)
	}
	if err := second.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.PutView(twin) }); err == nil {
		t.Error("two stores created the same view")
	}
	for _, s := range []*Store{second, open(t, folder)} {
		if got, err := s.State(t.Context()); err != nil || !reflect.DeepEqual(got.Views(DefaultDatabase), []*View{view}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if err := first.Change(t.Context(), Actor{}, func(tx *Tx) error { return tx.Remove(view) }); err != nil {
		t.Fatal(err)
	}
	if got, err := second.State(t.Context()); err != nil || got.View(DefaultDatabase, view.FullName()) != nil {
		t.Errorf("after the drop: %v, %v", got, err)
	}
	if info, err := os.Stat(filepath.Join(folder, fileName)); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	folder := t.TempDir()
	if _, err := open(t, folder).writer.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v", err)
	}
}
