package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format"
)

type keyed struct {
	K int32 `parquet:"k,id(1)"`
}

// workshop is a fixture of format version 2, with a door and a place in a metastore.
type workshop struct {
	*fixture
	format.Folder
	options Options
	// registered is its metadata_location, and figures are the other properties that a swap set.
	registered string
	figures    map[string]string
	// rival, if set, is called once, just before a commit takes effect. afterCommit is the error that follows one.
	rival       func()
	afterCommit error
	// removed is what expiries have told of.
	removed string
}

func newWorkshop(t *testing.T) *workshop {
	f := newFixture(t, "1 k int")
	f.version, f.meta["format-version"] = 2, 2
	return &workshop{fixture: f, Folder: f.folder}
}

func (w *workshop) race() {
	if rival := w.rival; rival != nil {
		w.rival = nil
		rival()
	}
}

func (w *workshop) Put(_ context.Context, path string, content []byte) error {
	commits := strings.HasPrefix(path, "metadata/v") && path != hintPath
	if commits {
		w.race()
	}
	file, err := os.OpenFile(filepath.Join(w.dir, path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if commits {
		err = w.afterCommit
	}
	return errors.Join(err, file.Close())
}

func (w *workshop) Delete(_ context.Context, path string) error {
	return os.RemoveAll(filepath.Join(w.dir, path))
}

func (w *workshop) MetadataFile(context.Context) (string, error) { return w.registered, nil }

func (w *workshop) Locked(ctx context.Context, work func(context.Context) error) error {
	return work(ctx)
}

func (w *workshop) Swap(_ context.Context, old, next string, figures map[string]string) error {
	if w.race(); old != w.registered {
		return ErrLostRace
	}
	w.registered, w.figures = next, figures
	return w.afterCommit
}

func (w *workshop) edit() format.Editor {
	w.t.Helper()
	e, err := Edit(w.t.Context(), w, w.options, w)
	check(w.t, err)
	return e
}

// plan returns a function that commits the merge of some files into one with the given rows.
func (w *workshop) plan(rows []keyed, inputs ...*listed) func() error {
	w.t.Helper()
	e := w.edit()
	all, err := e.Candidates(w.t.Context())
	check(w.t, err)
	chosen := slices.DeleteFunc(all, func(c format.Candidate) bool {
		return !slices.ContainsFunc(inputs, func(l *listed) bool { return l.path == c.Path })
	})
	out := data(w.fixture, 0, rows...)
	written := &format.Written{Path: out.path, Size: out.size, Rows: out.rows}
	return func() error { return e.Replace(w.t.Context(), []format.Rewrite{{Inputs: chosen, Output: written}}) }
}

func (w *workshop) inventory() []format.Entry {
	files, err := w.Walk(w.t.Context(), ".")
	check(w.t, err)
	return files
}

// own counts the files that Dowser has written under its mark.
func (w *workshop) own() int {
	mark := w.edit().(*editor).mark
	return len(slices.DeleteFunc(w.inventory(), func(e format.Entry) bool { return !strings.Contains(e.Path, mark) }))
}

// expire returns the garbage at the ninth second, when all from before the second since may go.
func (w *workshop) expire(since int64) (paths []string) {
	w.t.Helper()
	const now = 9
	x := format.Expiry{Now: time.Unix(now, 0), Retain: time.Duration(now-since) * time.Second, Files: w.inventory()}
	x.Abandoned = func(e format.Entry) bool { return time.Since(e.Modified) > time.Hour }
	x.Removed = func(what string) { w.removed += what }
	garbage, err := w.edit().Expire(w.t.Context(), x)
	check(w.t, err)
	for _, g := range garbage {
		paths = append(paths, g.Path)
	}
	return paths
}

func (w *workshop) document(path string) (d document) {
	w.t.Helper()
	raw, err := w.ReadFile(w.t.Context(), path)
	check(w.t, err)
	in, err := unzipped(raw)
	check(w.t, err)
	check(w.t, json.NewDecoder(in).Decode(&d))
	return d
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nlacks %s", text, part)
		}
	}
}
