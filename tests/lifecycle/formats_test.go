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

// deltaTable writes the table t as Delta.
type deltaTable struct {
	*deltalog.Table
	f      *fixture
	folder string
	// version is that of the next commit.
	version int
}

func newDeltaTable(f *fixture) *deltaTable {
	folder := f.t.TempDir()
	log := deltalog.New(f.t, folder, deltalog.Column{Name: "k", Stored: "k", Type: "integer"}, deltalog.Column{Name: "v", Stored: "v", Type: "integer"})
	return &deltaTable{Table: log, f: f, folder: folder}
}

// commit adds a file of so many keys, from first on, whose value is the version's number.
func (d *deltaTable) commit(first, rows int) {
	file := fmt.Sprintf("%d.parquet", d.version)
	d.f.Check(d.f.Writer.Exec(d.f.t.Context(),
		fmt.Sprintf("COPY (SELECT (%d + range)::int AS k, %d AS v FROM range(%d)) TO '%s/%s'", first, d.version, rows, d.folder, file)))
	d.Files[file] = deltalog.File{Rows: rows, Stats: &deltalog.Stats{Min: map[string]int{"k": first}, Max: map[string]int{"k": first + rows - 1}}}
	d.Commit()
	for _, path := range []string{file, fmt.Sprintf("_delta_log/%020d.json", d.version)} {
		data, err := os.ReadFile(filepath.Join(d.folder, path))
		d.f.Check(err)
		d.f.Put("t/"+path, data)
	}
	d.version++
}

func TestAnIndexOnDelta(t *testing.T) {
	f := withoutTable(t)
	table := newDeltaTable(f)
	table.commit(0, 100)
	table.commit(0, 100)
	f.follows(func() { table.Delete("0.parquet", 7); table.commit(0, 100) })
	f.Expect("SELECT v FROM t VERSION AS OF 1 WHERE k = 7 ORDER BY v", []string{"0", "1"}, "using ix")
}

// Each of two versions of an index holds one of the two files that the table had between them.
func TestEachQueryOfThePastTakesItsCheapestVersion(t *testing.T) {
	f := withoutTable(t)
	table := newDeltaTable(f)
	const rows = 300_000 // Enough for an index to beat the file.
	table.commit(0, rows)
	f.want(create)
	table.commit(rows, rows)
	delete(table.Files, "0.parquet")
	table.commit(2*rows, 1)
	f.want("CALL dowser.refresh_index('ix')")
	for _, selected := range []string{"v", "v * 1"} { // A lookup, and a query of the engine's.
		f.Expect("SELECT "+selected+" FROM t VERSION AS OF 1 WHERE k = 7", []string{"0"}, "using ix (version 2)")
		f.Expect("SELECT "+selected+" FROM t VERSION AS OF 1 WHERE k = 300007", []string{"1"}, "using ix (version 4)")
	}
}
