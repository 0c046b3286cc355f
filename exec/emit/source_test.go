package emit_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// folder is a lake of one table, t, and an engine confined to it.
type folder struct {
	*testing.T
	root   string
	engine *duckdb.Engine
}

func newFolder(t *testing.T) folder {
	root := t.TempDir()
	return folder{t, root, plainEngine(t, duckdb.Options{Readable: []string{root}, Memory: 64 << 20, Threads: 2})}
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) place(name string) string {
	path := filepath.Join(f.root, "t", name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	return path
}

func (f folder) write(name, query string) {
	f.Helper()
	scratch := filepath.Join(f.root, "_scratch")
	f.must(f.engine.Exec(f.Context(), "COPY ("+query+") TO "+emit.String(scratch)+" (FORMAT parquet)"))
	f.must(os.Rename(scratch, f.place(name)))
}

func (f folder) snapshot() *lake.Snapshot {
	f.Helper()
	l, err := lake.Open(f.root, lake.Options{})
	f.must(err)
	defer l.Close()
	table, err := l.Snapshot(f.Context(), lake.TableName{Schema: "public", Name: "t"})
	f.must(err)
	return table
}

// all reads every column of a table, as c0, c1 and so on, with lineage.
func (f folder) all(table *lake.Snapshot) string {
	ordinals, names, ids := make([]int, len(table.Columns)), make([]string, len(table.Columns)), make([]int32, len(table.Files))
	for i := range ordinals {
		ordinals[i], names[i] = i, "c"+strconv.Itoa(i)
	}
	for i := range ids {
		ids[i] = int32(100 + i)
	}
	return emit.SourceWithLineage(f.Context(), table, table.Files, ids, ordinals, names)
}

// text runs a query on the source, called s, and prints its rows.
func (f folder) text(source, query string) string {
	f.Helper()
	sql := "WITH s AS (" + source + ") SELECT concat_ws(' ', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, '-') FROM (" + query + "))"
	rows, err := f.engine.Query(f.Context(), duckdb.Query{SQL: sql})
	f.must(err)
	table, err := types.Collect(rows, 1)
	f.must(err)
	lines := make([]string, len(table))
	for i, row := range table {
		lines[i] = row[0].Str()
	}
	return strings.Join(lines, "; ")
}

func (f folder) expect(query, want string) {
	f.Helper()
	if got := f.text(f.all(f.snapshot()), query); got != want {
		f.Errorf("%s:\n got %s\nwant %s", query, got, want)
	}
}

func TestSourceMergesLayouts(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT 1 k, [{a: 1, z: 'x'}, NULL] l, MAP {1: {p: 1}} m")
	f.write("2.parquet", "SELECT [{B: 2.5, A: 5000000000}] l, 5000000000 K, 'new' v, MAP {2: {q: 2, p: 3}} m")
	f.expect("FROM s ORDER BY 1", "1 [{'a': 1, 'z': x, 'B': NULL}, NULL] {1={'p': 1, 'q': NULL}} - 100 0; "+
		"5000000000 [{'a': 5000000000, 'z': NULL, 'B': 2.5}] {2={'p': 3, 'q': 2}} new 101 0")

	table := f.snapshot()
	for _, c := range []struct{ source, query, want string }{
		{emit.Source(t.Context(), table, table.Files[:1], []int{3, 0}, []string{"f0", "f"}), "SELECT typeof(f0), typeof(f) FROM s", "VARCHAR BIGINT"},
		{emit.Source(t.Context(), table, table.Files, nil, nil), "SELECT count(*) FROM s", "2"},
		{emit.Source(t.Context(), table, nil, nil, nil), "SELECT count(*) FROM s", "0"},
		{emit.SourceWithLineage(t.Context(), table, nil, nil, []int{0}, []string{"k"}), "SELECT typeof(max(k)), count(_dowser_row) FROM s", "BIGINT 0"},
	} {
		if got := f.text(c.source, c.query); got != c.want {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}

func TestSourceKeepsOddNamesApart(t *testing.T) {
	type row struct {
		Lower    int32 `parquet:"a"`
		Upper    int32 `parquet:"A"`
		Filename int32 `parquet:"filename"`
		Index    int32 `parquet:"file_index"`
		Number   int32 `parquet:"file_row_number"`
	}
	f := newFolder(t)
	for i, name := range []string{"*.parquet", "?'\"\\\n.parquet", "a1.parquet", "a[1].parquet"} {
		f.must(parquet.WriteFile(f.place(name), []row{{}, {int32(i + 1), 6, 7, 8, 9}}))
	}
	f.expect("FROM s WHERE c4 = 9 ORDER BY 1", "1 6 7 8 9 100 1; 2 6 7 8 9 101 1; 3 6 7 8 9 102 1; 4 6 7 8 9 103 1")
}

func TestSourceTakesPartitionsFromTheSnapshot(t *testing.T) {
	f := newFolder(t)
	f.write("n=1/p=__HIVE_DEFAULT_PARTITION__/f.parquet", "SELECT 1 k")
	f.write("n=1/p=a%27%22%2F/f.parquet", "SELECT 2 k")
	f.write("n=2/p=null/f.parquet", "SELECT 3 k")
	f.expect("FROM s ORDER BY 1", `1 1 - 100 0; 2 1 a'"/ 101 0; 3 2 null 102 0`)
	f.expect("SELECT c0 FROM s WHERE c1 = 1 AND c2 IS NOT NULL", "2")
	if sql := f.all(f.snapshot()); strings.Contains(sql, "UNION") {
		t.Errorf("more than one scan: %s", sql)
	}
}

func TestSourceSeesNaN(t *testing.T) {
	f := newFolder(t)
	f.must(parquet.WriteFile(f.place("f.parquet"), []struct{ X float64 }{{1}, {math.NaN()}, {2}}))
	f.expect("SELECT c0 FROM s WHERE c0 > 5", "nan")
	f.expect("SELECT max(c0) FROM s", "nan")
}

func TestSourceCutsNanoseconds(t *testing.T) {
	type row struct {
		Local   int64 `parquet:"l,timestamp(nanosecond:local)"`
		Instant int64 `parquet:"i,timestamp(nanosecond)"`
	}
	f := newFolder(t)
	f.must(parquet.WriteFile(f.place("f.parquet"), []row{{-1, -1}, {1999, 1999}}))
	f.expect("SELECT epoch_us(c0), epoch_us(c1) FROM s", "-1 -1; 1 1")
	f.expect("SELECT _dowser_row FROM s WHERE c0 = make_timestamp(1) AND c1 <= make_timestamptz(1)", "1")

	f = newFolder(t)
	f.write("f.parquet", "SELECT '00:00:00.000001999'::TIME_NS t, [{n: make_timestamp_ns(1999)}] l, 'infinity'::TIMESTAMP_NS i")
	f.expect("SELECT c0, epoch_us(c1[1].n), c2 FROM s", "00:00:00.000001 1 infinity")
}

// Files whose columns have one SQL type may still hold them differently.
func TestSourceMixesPhysicalTypes(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT 1::TINYINT n, 1::UINTEGER u, make_timestamp(5) t")
	f.write("2.parquet", "SELECT 300::SMALLINT n, -1::BIGINT u, make_timestamp_ns(1999) t")
	f.expect("SELECT c0, c1, epoch_us(c2) FROM s ORDER BY 1", "1 1 5; 300 -1 1")
}

func TestFiltersReachTheScan(t *testing.T) {
	f := newFolder(t)
	f.write("1.parquet", "SELECT 1 k, make_timestamp(5) t, 'a' s")
	f.write("2.parquet", "SELECT 5000000000 k, make_timestamp(5) t, 'a' s")
	f.write("3.parquet", "SELECT 9 k, make_timestamp(-5) t, 'b' s")
	rows, err := f.engine.Query(t.Context(), duckdb.Query{
		SQL: "EXPLAIN (FORMAT json) FROM (" + f.all(f.snapshot()) + ") WHERE c0 = 9 AND c1 < make_timestamp(0) AND c2 = 'b'"})
	f.must(err)
	plan, err := types.Collect(rows, 2)
	f.must(err)
	for _, filter := range []string{"f1 < '1970", "f2 = 'b'", "CAST(f0 AS BIGINT) = 9"} {
		if !strings.Contains(plan[0][1].Str(), filter) {
			t.Errorf("no filter %s in %s", filter, plan[0][1].Str())
		}
	}
}

func TestOverwriteOfEqualSizeAndTimeIsSeen(t *testing.T) {
	f := newFolder(t)
	path, modified := f.place("f.parquet"), time.Now().Add(-time.Hour)
	f.must(parquet.WriteFile(path, []struct{ K int64 }{{0}}))
	table := *f.snapshot()
	for k := range int64(5) {
		f.must(errors.Join(parquet.WriteFile(path, []struct{ K int64 }{{k}}), os.Chtimes(path, modified, modified)))
		file := *table.Files[0]
		file.Stamp = fmt.Sprint("version ", k)
		source := emit.Source(t.Context(), &table, []*lake.File{&file}, []int{0}, []string{"k"})
		if got := f.text(source, fmt.Sprint("FROM s WHERE k = ", k)); got != fmt.Sprint(k) {
			t.Errorf("version %d: got %q", k, got)
		}
	}
}

// Each version of a file has a footer in the engine's cache, so old ones must be dropped.
func TestTenThousandFilesInBoundedMemory(t *testing.T) {
	f := newFolder(t)
	f.write("p=0/f.parquet", "SELECT 1 a, 2 b, 3 c, 4 d, 5 e, 6 f, 7 g, 8 h, 9 i, 10 j, 11 k, 12 l")
	table := *f.snapshot()
	first := *table.Files[0]
	table.Files = nil
	for i := range 10_000 {
		file := first
		file.Stamp = strconv.Itoa(i)
		file.Partition = append(make([]types.Value, 12), types.NewInt(table.Columns[12].Type.Kind, int64(i)))
		table.Files = append(table.Files, &file)
	}
	if got := f.text(f.all(&table), "SELECT sum(c0), sum(c12), max(_dowser_file) FROM s"); got != "10000 49995000 10099" {
		t.Errorf("got %s", got)
	}
	if got := f.text("SELECT 1", "SELECT sum(memory_usage_bytes) BETWEEN 1 AND 64 << 20 FROM duckdb_memory()"); got != "true" {
		t.Error("the cache is empty or beyond the memory limit")
	}
}

func TestErrorsNameTheFilePlainly(t *testing.T) {
	f := newFolder(t)
	f.write("f.parquet", "SELECT 1 k")
	source := f.all(f.snapshot())
	f.must(os.Remove(f.place("f.parquet")))
	if err := f.engine.Exec(t.Context(), source); types.CodeOf(err) != types.UndefinedFile || !strings.Contains(err.Error(), "/t/f.parquet") {
		t.Errorf("got %v", err)
	}
}
