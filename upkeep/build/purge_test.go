package build

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

const secret = "zz-secret"

func TestPurgeLeavesNoTrace(t *testing.T) {
	for name, prepare := range map[string]func(f *fixture){
		"stale":     func(*fixture) {},
		"refreshed": func(f *fixture) { f.refresh(Incremental, true) },
		"rebuilt":   func(f *fixture) { f.refresh(Full, true) },
		"damaged":   func(f *fixture) { f.damage(f.status("ix").Snapshot.Files[0]) },
		"condemned": func(f *fixture) { f.must(f.repo.Condemn(f.Context(), f.status("ix").Snapshot, "", "a test")) },
		"retyped":   func(f *fixture) { f.write("p=0/w.parquet", "SELECT 'w' AS k, 5000000000 AS v") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newSecretive(t)
			prepare(f)
			f.must(f.Purge(t.Context(), f.find(), f.job()))
			f.wantTraces(false)
			f.wantRight()
			f.must(f.Purge(t.Context(), f.find(), f.job()))
		})
	}
}

func TestPurgeOfADroppedIndex(t *testing.T) {
	for _, condemned := range []bool{false, true} {
		f := newSecretive(t)
		ix := f.find()
		if condemned {
			f.must(f.repo.Condemn(t.Context(), ix.Snapshot, "", "a test"))
		}
		f.must(f.repo.Drop(t.Context(), ix.ID, ""))
		ix, err := f.repo.Get(t.Context(), ix)
		f.must(err)
		f.must(f.Purge(t.Context(), ix, f.job()))
		f.wantTraces(false)
		f.must(f.repo.Restore(t.Context(), ix.ID, ""))
		if condemned {
			f.wantHeld("", 0)
		} else {
			f.wantHeld("p=0/a.parquet, p=x/d.parquet", 501)
		}
	}
}

func TestPurgeWithoutATable(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		f := newSecretive(t)
		job := f.job()
		if damaged {
			f.damage(f.status("ix").Snapshot.Files[0])
		}
		f.must(os.RemoveAll(f.path("")))
		f.must(f.Purge(t.Context(), f.find(), job))
		f.wantTraces(false)
		if ix := f.status("ix"); ix.State != index.Active || len(ix.Snapshot.Files)+len(ix.Snapshot.Sources) > 0 {
			t.Errorf("got %+v", ix.Snapshot)
		}
	}
}

// newSecretive returns an index that holds the secret in two versions, as a value, a bound and
// a source's path. The table no longer does: one file is removed, and one written again without it.
func newSecretive(t *testing.T) *fixture {
	f := newFixture(t)
	const others = "SELECT 'k' || i AS k, i::INT AS v FROM range(500) r(i)"
	f.write("p=0/a.parquet", others)
	f.write("p=0/b.parquet", others+" UNION ALL SELECT '"+secret+"', 0")
	f.write("p="+secret+"/c.parquet", "SELECT 'k' AS k, 0 AS v")
	f.write("p=x/d.parquet", "SELECT 'k' AS k, 0 AS v")
	f.must(f.Create(t.Context(), f.request(f.job(), []int{0}, []int{1, 2}, 0)))
	f.refresh(Full, true)
	f.wantTraces(true)
	f.write("p=0/b.parquet", others)
	f.remove("p=" + secret + "/c.parquet")
	return f
}

// wantTraces looks for the secret in every file of the index store, both raw and decoded.
func (f *fixture) wantTraces(want bool) {
	f.Helper()
	var raw, decoded []string
	f.must(filepath.WalkDir(filepath.Join(f.root, "_indexes"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(secret)) {
			raw = append(raw, path)
		}
		if strings.HasSuffix(path, ".parquet") {
			sql := "SELECT 1 FROM " + emit.ReadParquet([]string{path}) + " r WHERE contains(r::VARCHAR, '" + secret + "')"
			if len(f.query(sql, types.Of(types.Int4))) > 0 {
				decoded = append(decoded, path)
			}
		}
		return err
	}))
	if len(raw) > 0 != want || len(decoded) > 0 != want {
		f.Errorf("the secret is raw in %v, and decoded in %v", raw, decoded)
	}
}
