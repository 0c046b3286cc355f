package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/deltalog"
)

// follows indexes the table t, which has the values 0 and 1, and checks it through a change that leaves it 1 and 2.
func (f *fixture) follows(change func()) {
	f.t.Helper()
	f.want(create)
	f.uses("0", "1")
	change()
	f.uses("1", "2")
	f.want("CALL dowser.refresh_index('ix'); CALL dowser.verify_index('ix')")
	f.want(drift, "0|0")
	f.uses("1", "2")
	f.another(byHand).want("SET dowser.indexes = force; SELECT v FROM t WHERE k = 7 ORDER BY v", "1", "2")
}

// withoutTable is a fixture whose table t has no files yet.
func withoutTable(t *testing.T) *fixture {
	f := newFixture(t, byHand)
	f.Move("t", "_parquet")
	return f
}

func TestAnIndexOnParquet(t *testing.T) {
	f := newFixture(t, byHand)
	f.follows(func() { f.Remove("t/0.parquet"); f.add(2) })
}

func TestAnIndexOnCSV(t *testing.T) {
	f := withoutTable(t)
	put := func(file, v int) {
		var text strings.Builder
		text.WriteString("k,v\n")
		for k := range 100 {
			fmt.Fprintf(&text, "%d,%d\n", k, v)
		}
		f.Put(fmt.Sprintf("t/%d.csv", file), []byte(text.String()))
	}
	put(0, 0)
	put(1, 1)
	f.follows(func() { put(0, 2) })
}

func TestAnIndexOnDelta(t *testing.T) {
	f, folder := withoutTable(t), t.TempDir()
	log := deltalog.New(t, folder, deltalog.Column{Name: "k", Stored: "k", Type: "integer"}, deltalog.Column{Name: "v", Stored: "v", Type: "integer"})
	publish := func(path string) {
		data, err := os.ReadFile(filepath.Join(folder, path))
		f.Check(err)
		f.Put("t/"+path, data)
	}
	commit := func(v int) {
		file := fmt.Sprintf("%d.parquet", v)
		f.Check(f.Writer.Exec(t.Context(), fmt.Sprintf("COPY (SELECT range::int AS k, %d AS v FROM range(100)) TO '%s/%s'", v, folder, file)))
		log.Files[file] = deltalog.File{Rows: 100}
		log.Commit()
		publish(file)
		publish(fmt.Sprintf("_delta_log/%020d.json", v))
	}
	commit(0)
	commit(1)
	f.follows(func() { log.Delete("0.parquet", 7); commit(2) })
	f.Expect("SELECT v FROM t VERSION AS OF 1 WHERE k = 7 ORDER BY v", []string{"0", "1"}, "using ix")
}
