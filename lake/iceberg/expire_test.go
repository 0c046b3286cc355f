package iceberg

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

func TestRetention(t *testing.T) {
	head := func(kind string, id int, more ...any) object {
		r := object{"type": kind, "snapshot-id": id}
		for i := 0; i < len(more); i += 2 {
			r[more[i].(string)] = more[i+1]
		}
		return r
	}
	// Snapshots 1 to 5 were committed at those seconds, and it is now the tenth.
	for name, c := range map[string]struct {
		retain           float64
		force            bool
		refs, properties object
		current          int64
		want             string
	}{
		"all but the present":   {want: "[1 2 3 4] []"},
		"current in the period": {retain: 6.5, want: "[1 2] []"},
		"nothing":               {retain: 9, want: "none"},
		"the table's period":    {properties: object{snapshotAgeProperty: "7500"}, want: "[1] []"},
		"forced":                {force: true, properties: object{snapshotAgeProperty: "7500"}, want: "[1 2 3 4] []"},
		"the table's least":     {properties: object{expiryProperty + "min-snapshots-to-keep": "3"}, want: "[1 2] []"},
		"a tag":                 {refs: object{"t": head("tag", 2)}, want: "[1 3 4] []"},
		"a tag past its age":    {refs: object{"t": head("tag", 2, "max-ref-age-ms", 1000)}, want: "[1 2 3 4] [t]"},
		"the table's ref age":   {refs: object{"t": head("tag", 2), "main": head("branch", 5)}, properties: object{expiryProperty + "max-ref-age-ms": "1"}, want: "[1 2 3 4] [t]"},
		"a branch's least":      {refs: object{"b": head("branch", 3, "min-snapshots-to-keep", 2)}, want: "[1 4] []"},
		"a branch's period":     {force: true, refs: object{"b": head("branch", 3, "max-snapshot-age-ms", 7500)}, want: "[1 4] []"},
		"after a rollback":      {retain: 2, current: 2, want: "[1 3 4] []"},
		"young and unreached":   {retain: 6.5, current: 1, want: "[2] []"},
		"without collection":    {properties: object{"gc.enabled": "false"}, want: "gc.enabled"},
		"a period in words":     {properties: object{snapshotAgeProperty: "a week"}, want: "not a count"},
	} {
		f := newFixture(t, "1 k int")
		for range 5 {
			f.commit()
		}
		if f.meta["refs"], f.meta["properties"] = c.refs, c.properties; c.current != 0 {
			f.makeCurrent(c.current, 9000)
		}
		meta, err := parseMetadata(name, f.encode())
		check(t, err)
		u, err := meta.expiring(format.Expiry{Now: time.Unix(10, 0), Retain: time.Duration(c.retain * float64(time.Second)), Force: c.force})
		got := "none"
		if err != nil {
			got = err.Error()
		} else if u != nil {
			got = fmt.Sprint(u.removeSnapshots, u.removeRefs)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// replaced returns a table whose second snapshot has dropped a file, and the paths that only the first needs.
func replaced(t *testing.T) (w *workshop, garbage string) {
	w = newWorkshop(t)
	gone, stays := data(w.fixture, 1, keyed{1}), data(w.fixture, 1, keyed{2})
	list := w.commit(gone, stays)["manifest-list"].(string)
	w.write("metadata/1.stats", nil)
	w.meta["statistics"] = []statisticsFile{{1, recordedAt + "/metadata/1.stats"}}
	w.commit(stays)
	return w, strings.ReplaceAll(fmt.Sprint(gone.path, " metadata/1.stats ", gone.manifest.FilePath(), " ", list), recordedAt+"/", "")
}

func TestExpireTakesUpWhatAKilledJobLeft(t *testing.T) {
	w, garbage := replaced(t)
	formattest.Equal(t, strings.Join(w.expire(9), " "), garbage)
	d := w.document("metadata/v3.metadata.json")
	formattest.Equal(t, string(d["statistics"])+string(d["snapshot-log"]), `[][{"snapshot-id":2,"timestamp-ms":2000}]`)
	for _, path := range strings.Fields(garbage) { // Each job is killed after one deletion.
		formattest.Equal(t, strings.Join(w.expire(9), " "), garbage[strings.Index(garbage, path):])
		check(t, w.Delete(t.Context(), path))
	}
	if left := w.expire(9); left != nil || w.own() != 0 {
		t.Errorf("%q and %d notes are left", left, w.own())
	}
	formattest.Equal(t, w.removed, "1 snapshot")
	w.wantDeleted(nil)
}

func TestExpireSparesWhatARivalHasKept(t *testing.T) {
	w, _ := replaced(t)
	w.rival = func() {
		w.meta["refs"] = object{"t": object{"type": "tag", "snapshot-id": 1}}
		w.save()
	}
	formattest.Equal(t, strings.Join(w.expire(9), " "), "")
	formattest.Equal(t, w.removed, "")
	w.read(format.At{Version: "t"})
}

func TestExpireNeedsAllOfWhatItKeeps(t *testing.T) {
	w, _ := replaced(t)
	check(t, w.Delete(t.Context(), strings.TrimPrefix(w.snapshots[1]["manifest-list"].(string), recordedAt)))
	_, err := w.edit().Expire(t.Context(), format.Expiry{Now: time.Now()})
	wantError(t, err, types.UndefinedFile, "manifest list")
	w.read(format.At{Version: "1"})
}

func TestExpireClearsOnlyOldFilesOfItsOwn(t *testing.T) {
	w, a, b := inPlace(t)
	w.register()
	check(t, w.plan([]keyed{{1}, {2}}, a, b)())
	e := w.edit().(*editor)
	orphans := []string{"data/" + e.newID() + ".parquet", "metadata/00001-" + e.newID() + ".metadata.json"}
	for _, path := range append(orphans, "data/another-writers.parquet") {
		w.write(path, nil)
	}
	for _, file := range w.inventory() {
		check(t, os.Chtimes(filepath.Join(w.dir, file.Path), time.Time{}, time.Unix(1, 0)))
	}
	w.write("data/"+e.newID()+".parquet", nil)
	formattest.Equal(t, strings.Join(w.expire(0), " "), strings.Join(orphans, " "))
}
