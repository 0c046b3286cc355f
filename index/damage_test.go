package index

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/dowser/dowser/types"
)

// wantWarning checks that no index is usable, and why.
func wantWarning(t *testing.T, r *Repository, code types.Code, text string) {
	t.Helper()
	active, warnings, err := r.Active(t.Context())
	if err != nil || len(active) > 0 || len(warnings) != 1 || warnings[0].Code != code || !strings.Contains(warnings[0].Message, text) {
		t.Fatalf("Active() = %v, %v, %v; want a warning %s with %q", active, warnings, err, code, text)
	}
}

func TestDamagedIndexIsLeftOutUntilRebuiltOrDropped(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut short":  func(b []byte) []byte { return b[:len(b)/2] },
		"empty":      func([]byte) []byte { return nil },
		"valid JSON": func(b []byte) []byte { return bytes.Replace(b, []byte("int4"), []byte("int8"), 1) },
		"format":     func(b []byte) []byte { return bytes.Replace(b, []byte(`"format":1`), []byte(`"format":9`), 1) },
	} {
		for _, file := range []string{"log/0000000002.json", "manifests/0000000001.json"} {
			for _, rebuild := range []bool{true, false} {
				t.Run(name+" "+file, func(t *testing.T) {
					r, ix := withIndex(t)
					rewrite(t, r.store.Path(ix.ID+"/"+file), damage)
					wantWarning(t, r, types.IndexCorrupted, `index "ix"`)
					if !rebuild {
						must(t, r.Drop(t.Context(), ix.ID, "ann"))
						must(t, create(t.Context(), r, "ix"))
					} else if must(t, refresh(t.Context(), r, ix)); only(t, r).Sources[0].ID == ix.Sources[0].ID {
						t.Error("a source id was used again")
					}
					only(t, r)
				})
			}
		}
	}
}

func TestIndexWithNoReadableEntryIsDroppedByID(t *testing.T) {
	r, ix := withIndex(t)
	for number := range int64(2) {
		rewrite(t, r.store.Path(entryKey(ix.ID, number+1)), bytes.ToUpper)
	}
	wantWarning(t, r, types.IndexCorrupted, ix.ID)
	status, _, err := r.Find(t.Context(), "", ix.ID)
	must(t, err)
	must(t, r.Drop(t.Context(), status.ID, "ann"))
	must(t, create(t.Context(), r, "ix"))
	only(t, r)
}

func TestShortReadsAreNotRemembered(t *testing.T) {
	sound, ix := withIndex(t)
	store := &faultyStore{Store: sound.store, shortReads: true}
	r := Open(store)
	wantWarning(t, r, types.IOError, "bytes")
	wantCode(t, r.Check(t.Context(), ix, ix.Files), types.IOError)
	wantCode(t, create(t.Context(), r, "ix"), types.IOError)
	store.shortReads = false
	must(t, r.Check(t.Context(), only(t, r), ix.Files))
}

func TestNewerFormatIsRefused(t *testing.T) {
	if Format != 1 {
		t.Error("a new format needs its own sample in tests/format, and its page in docs/format.md")
	}
	r, ix := withIndex(t)
	e := envelope{Format: Format + 1, Content: []byte("{}")}
	e.Checksum = e.sum()
	data, err := json.Marshal(e)
	must(t, err)
	must(t, putObject(t.Context(), r.store, entryKey(ix.ID, 3), data))
	wantWarning(t, r, types.FeatureNotSupported, "format 2")
	wantCode(t, r.Drop(t.Context(), ix.ID, "ann"), types.FeatureNotSupported)
}

func TestCheckFindsDamagedData(t *testing.T) {
	r, ix := withIndex(t)
	path := ix.Files[0].Path
	must(t, r.Check(t.Context(), ix, ix.Files))
	rewrite(t, path, bytes.ToUpper)
	wantCode(t, r.Check(t.Context(), ix, ix.Files), types.IndexCorrupted)
	must(t, os.Truncate(path, 1))
	wantCode(t, r.Check(t.Context(), ix, ix.Files), types.IndexCorrupted)
	must(t, os.Remove(path))
	wantCode(t, r.Check(t.Context(), ix, ix.Files), types.IndexCorrupted)
}

func TestWithdrawnCreationsRaiseNoWarning(t *testing.T) {
	r, _ := withIndex(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 30 {
			if op, err := r.Create(t.Context(), definition("other"), Intent{}); err == nil {
				op.Abort()
			}
		}
	}()
	for {
		select {
		case <-done:
			return
		default:
			only(t, r)
		}
	}
}
