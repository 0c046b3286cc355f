package rewrite

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
	"github.com/dowser/dowser/tests/harness"
)

// deltaLake has the Delta table t(k, v, s, extra), in which each row has v = 10k, s = 's' || k and extra = -k.
type deltaLake struct {
	*harness.Lake
	*deltalog.Table
}

// newDeltaLake commits version 0, with the keys 0 to 99 in file a and 100 to 199 in file b.
func newDeltaLake(t *testing.T, l *harness.Lake) deltaLake {
	column := func(name, sparkType string) deltalog.Column {
		return deltalog.Column{Name: name, Stored: name, Type: sparkType}
	}
	d := deltaLake{l, deltalog.New(t, filepath.Join(l.Root, "t"), column("k", "long"), column("v", "long"), column("s", "string"), column("extra", "long"))}
	d.add("a", 0, 100)
	d.add("b", 100, 200)
	d.Commit()
	return d
}

func (d deltaLake) add(name string, from, to int) {
	d.Write("t/"+name+".parquet", fmt.Sprintf("SELECT i k, 10 * i v, 's' || i s, -i extra FROM range(%d, %d) r(i)", from, to))
	stats := &deltalog.Stats{Min: map[string]int{"k": from}, Max: map[string]int{"k": to - 1}, Nulls: map[string]int{"k": 0}}
	d.Table.Files[name+".parquet"] = deltalog.File{Rows: to - from, Stats: stats}
}

func (d deltaLake) delete(name string, rows ...uint64) {
	d.Delete(name+".parquet", rows...)
	d.Commit()
}

// expectIndex checks the rows that ix stores, those of them that are dead, and how far it is behind.
func (d deltaLake) expectIndex(stored, dead, deletedRows, appendedFiles int) {
	d.Expect("SELECT rows, dead_rows, deleted_rows, appended_files FROM dowser.indexes", rows(fmt.Sprintf("%d|%d|%d|%d", stored, dead, deletedRows, appendedFiles)))
	d.Exec("CALL dowser.verify_index('ix')")
}

const indexOnK = "CREATE INDEX ix ON t (k) INCLUDE (v, s) WITH (buckets = 2)"

func TestEveryPathLeavesOutDeletedRows(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Write("few/a.parquet", "SELECT unnest([0, 1, 2, 3, 199]::BIGINT[]) k")
	d.delete("a", 0) // Before the build.
	d.Exec(indexOnK)
	d.delete("a", 1, 3)
	d.delete("b", 99)
	const excluding = "Excluding: 3 deleted rows"
	d.Expect("SELECT count(*) FROM t", rows("196"), "Footer Count")
	d.Expect("SELECT sum(extra) FROM t", rows("-19697"), "Seq Scan", "Excluding: 4 deleted rows")
	d.Expect("SELECT v + 1 FROM t WHERE k < 5 ORDER BY 1", rows("21", "41"), "Index Scan", excluding)
	d.Expect("SELECT v FROM t WHERE k = 1", nil, "Lookup", excluding)
	d.Expect("SELECT count(*), sum(v), min(k) FROM t WHERE k <= 4", rows("2|60|2"), "Lookup", excluding)
	d.Expect("SELECT k FROM t WHERE k >= 0 ORDER BY k LIMIT 2 OFFSET 1", rows("4", "5"), "Lookup", excluding)
	d.Expect("SELECT k FROM t WHERE k >= 0 ORDER BY k DESC LIMIT 1", rows("198"), "Lookup", excluding)
	d.Expect("SELECT extra FROM t WHERE k < 5 ORDER BY 1", rows("-4", "-2"), "Index Fetch", excluding)
	d.Expect("SELECT sum(extra) FROM t WHERE k < 60", rows("-1766"), "Index Fetch", excluding)
	d.Expect("SELECT t.extra FROM t JOIN few USING (k)", rows("-2"), "KeyProbeRule", excluding)
	d.Expect("SELECT t.v FROM t JOIN few USING (k)", rows("20"), "using ix", excluding)
	d.Expect("SELECT count(*), sum(b.v) FROM t a JOIN t b USING (k)", rows("196|196970"), "Bucket Join", excluding)
	d.Expect("SELECT k, v FROM t ORDER BY k LIMIT 2", rows("2|20", "4|40"), "OrderIndexRule", "First: 5 rows", excluding)
	d.Expect("SELECT min(k), max(k) FROM t", rows("2|198"), "OrderIndexRule", excluding)
	if plan := d.Plan("ANALYZE SELECT extra FROM t WHERE k < 5"); !strings.Contains(plan, "Found: 2 rows in 1 source file") {
		t.Errorf("the fetch looked for deleted rows:\n%s", plan)
	}

	delete(d.Table.Files, "b.parquet")
	d.add("c", 200, 210)
	d.Commit()
	d.Expect("SELECT k FROM t WHERE k BETWEEN 99 AND 201 ORDER BY k", rows("99", "200", "201"), "Lookup", "Excluding: 1 deleted source file and 2 deleted rows")
	d.delete("c", 0) // The lookup has cached that file's rows.
	d.Expect("SELECT k FROM t WHERE k BETWEEN 99 AND 201 ORDER BY k", rows("99", "201"), "Lookup", "Excluding: 1 deleted row")
	d.Expect("SELECT count(*) FROM t a JOIN t b USING (k)", rows("106"), "Bucket Join")
}

// A file's bounds may be those of rows that it has lost, and must not vouch for them.
func TestDeletedRowsAreNoWitnessesToAnOrder(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	var most []uint64
	for row := range uint64(99) {
		most = append(most, row)
	}
	d.delete("a", most...)
	d.Expect("SELECT k FROM t ORDER BY k LIMIT 1", rows("99"), "Files: 1 of 2")
	d.Expect("SELECT k FROM t ORDER BY k LIMIT 2", rows("99", "100"), "Files: 2 of 2")
	d.delete("a", 99)
	d.Expect("SELECT min(k) FROM t", rows("100"))
	d.Exec(indexOnK)
	d.expectIndex(100, 0, 0, 0)
}

func TestConditionsNeverSeeDeletedRows(t *testing.T) {
	l := harness.NewLake(t)
	d := deltalog.New(t, filepath.Join(l.Root, "t"), []deltalog.Column{
		{Name: "k", Stored: "k", Type: "integer"}, {Name: "v", Stored: "v", Type: "integer"}, {Name: "s", Stored: "s", Type: "string"},
		{Name: "n", Stored: "n", Type: "decimal(18,0)"},
	}...)
	l.Write("t/a.parquet", `SELECT i::INTEGER AS k, (i < 100)::INTEGER AS v, if(i < 100, '1', 'x') AS s,
		if(i < 100, 2, 999999999999999999)::DECIMAL(18, 0) AS n FROM range(200) r(i)`)
	d.Files["a.parquet"] = deltalog.File{Rows: 200}
	d.Commit()
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v, s, n) WITH (buckets = 2)")
	// These bounds let the binder multiply in 64 bits, which the deleted rows would overflow.
	d.Files["a.parquet"] = deltalog.File{Rows: 200, Stats: &deltalog.Stats{Min: map[string]int{"n": 2}, Max: map[string]int{"n": 2}}}
	for row := range uint64(100) {
		d.Delete("a.parquet", 100+row)
	}
	d.Commit()
	for _, cond := range append([]string{"n * n = 4", "n + n = 4"}, failingConditions...) {
		l.Expect("SELECT count(*) FROM t WHERE k >= 90 AND "+cond, rows("10"), "using ix", "Excluding: 100 deleted rows")
	}
	l.Expect("SELECT sum(n * n) FROM t", rows("400"))
	l.Expect("SELECT count(*) FROM t a JOIN t b ON a.k = b.k AND a.s::int = 1 / b.v", rows("100"), "Bucket Join")
	if plan := l.Plan("ANALYZE SELECT v FROM t WHERE k = 7 AND 1 / v > 0"); !strings.Contains(plan, "Actually read: 1 row from") {
		t.Errorf("the key's filter did not reach the file scan:\n%s", plan)
	}
}

func TestUpkeepOfDeletedRows(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	const first = "SELECT k FROM t WHERE k < 4 ORDER BY k"
	d.delete("a", 0)
	d.Exec(indexOnK)
	d.expectIndex(199, 0, 0, 0)
	d.delete("a", 1, 2) // Version 2.
	d.expectIndex(199, 0, 2, 0)
	for _, mode := range []string{"quick", "incremental"} {
		d.Exec("CALL dowser.refresh_index('ix', mode => '"+mode+"')", "CALL dowser.optimize_index('ix')")
		d.expectIndex(199, 2, 0, 0)
		d.Expect(first, rows("3"), "Excluding: 2 deleted rows")
		// The index still holds those rows, so it serves when they come back.
		d.Restore(1)
		d.expectIndex(199, 2, 0, 0)
		d.Expect(first, rows("1", "2", "3"), "Index Scan using ix")
		d.Exec("CALL dowser.refresh_index('ix', mode => '" + mode + "')")
		d.expectIndex(199, 0, 0, 0)
		d.Restore(2)
	}

	d.Exec("CALL dowser.refresh_index('ix')")
	d.delete("a", 3)
	d.Exec("CALL dowser.optimize_index('ix', mode => 'full')")
	d.expectIndex(197, 0, 1, 0)
	d.Expect(first, nil, "Excluding: 1 deleted row")
	// The index that was built first has what version 1 needs, and none has row 0.
	d.Expect("SELECT k FROM t VERSION AS OF 1 WHERE k < 4 ORDER BY k", rows("1", "2", "3"), "Index Scan using ix (version ", " on t ")
	d.Expect("SELECT k FROM t VERSION AS OF 0 WHERE k < 2 ORDER BY k", rows("0", "1"), "1 appended file")
	d.Expect("SELECT k FROM t VERSION AS OF 0 old LEFT JOIN t now USING (k) WHERE now.v IS NULL ORDER BY 1", rows("0", "1", "2", "3"))

	d.Restore(1)
	d.expectIndex(197, 0, 0, 1)
	d.Expect(first, rows("1", "2", "3"), "Hybrid Scan", "Excluding: 1 deleted source file", "1 appended file")
	d.Exec("CALL dowser.refresh_index('ix')", "CALL dowser.optimize_index('ix', mode => 'full')")
	d.expectIndex(199, 0, 0, 0)
	d.Expect(first, rows("1", "2", "3"), "Lookup")
}

func TestRefreshAfterRowDeletesReadsNoSource(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec(indexOnK)
	d.delete("a", 7)
	path := filepath.Join(d.Root, "t", "a.parquet")
	data, err := os.ReadFile(path)
	d.Check(err)
	clear(data[4:100]) // The log vouches for the file, whose first page is now beyond reading.
	d.Check(os.WriteFile(path, data, 0o644))
	if _, err := d.Query("REINDEX INDEX ix"); err == nil {
		t.Fatal("the file can still be read")
	}
	d.Exec("CALL dowser.refresh_index('ix')", "CALL dowser.optimize_index('ix', mode => 'full')")
	d.Expect("SELECT rows, dead_rows, deleted_rows FROM dowser.indexes", rows("199|0|0"))
}

// traces returns the files of indexes that spell a value out.
func (d deltaLake) traces(secret string) (paths []string) {
	d.Check(filepath.WalkDir(filepath.Join(d.Root, "_indexes"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(secret)) { // As the greatest key, it is spelled out in bounds.
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestPurgeErasesDeletedRows(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	const secret = "zz-secret"
	d.Write("t/c.parquet", "SELECT 200::BIGINT k, 0::BIGINT v, unnest(['"+secret+"', 'kept']) s, 0::BIGINT extra")
	d.Table.Files["c.parquet"] = deltalog.File{Rows: 2}
	d.Commit()
	d.Exec("CREATE INDEX ix ON t (s) INCLUDE (k)", "REINDEX INDEX ix")
	d.delete("c", 0)
	if len(d.traces(secret)) < 4 {
		t.Fatalf("before the purge, only %q have it", d.traces(secret))
	}
	d.Exec("CALL dowser.purge_index('ix')")
	if left := d.traces(secret); left != nil {
		t.Errorf("%q still have it", left)
	}
	d.expectIndex(201, 0, 0, 0)
	d.Expect("SELECT s FROM t WHERE s IN ('kept', '"+secret+"')", rows("kept"), "Lookup")
	d.Expect("SELECT k FROM t VERSION AS OF 1 WHERE s = '"+secret+"'", rows("200"), "1 appended file")
}

func TestPurgeEndsCursorsThatMayHoldADeletedRow(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec(indexOnK)
	for version, name := range []string{"older", "newer"} {
		d.delete("a", uint64(version))
		d.Exec("DECLARE " + name + " CURSOR WITH HOLD FOR SELECT k FROM t ORDER BY k")
	}
	d.Exec("CALL dowser.purge_index('ix')")
	if got, err := d.Query("FETCH older"); err == nil || !strings.Contains(err.Error(), "have been purged") {
		t.Errorf("a cursor from before the last deletion gave %q, %v", got, err)
	}
	if got, err := d.Query("FETCH newer"); err != nil || got[0] != "2" {
		t.Errorf("a cursor from after it gave %q, %v", got, err)
	}
}

func TestTheServerDropsDeletedRowsUnasked(t *testing.T) {
	d := newDeltaLake(t, harness.NewLakeWith(t, server.Config{Settle: 20 * time.Millisecond}))
	d.Exec(indexOnK)
	for row := range uint64(50) {
		d.Delete("a.parquet", row)
	}
	d.Commit()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got, err := d.Query("SELECT rows FROM dowser.indexes")
		if d.Check(err); got[0] == "150" {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the index still has %s rows", got[0])
		}
	}
	d.Expect("SELECT reason FROM dowser.jobs WHERE reason LIKE '% rows %' ORDER BY 1",
		rows("50 of 200 rows are dead", "files appended: 0, deleted: 0; rows deleted: 50, restored: 0"))
}

func TestARenamedColumnKeepsItsIndex(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec(indexOnK)
	d.Columns[0].Name, d.Columns[1].Name = "v", "k"
	d.add("c", 200, 210)
	d.Commit()
	for _, upkeep := range []string{"SELECT", "CALL dowser.refresh_index('ix')", "CALL dowser.optimize_index('ix')", "REINDEX INDEX ix"} {
		d.Exec(upkeep, "CALL dowser.verify_index('ix')")
		d.Expect("SELECT k FROM t WHERE v IN (7, 207) ORDER BY 1", rows("70", "2070"), "Lookup")
		d.Expect("SELECT sum(k + 0) FROM t WHERE v > 197", rows("24420"), "using ix")
		d.Expect("SELECT keys, included FROM dowser.indexes", rows("{v}|{k,s}"))
		d.Expect("SELECT pg_get_indexdef('ix'::regclass), pg_get_indexdef('ix'::regclass, 1, true)",
			rows("CREATE INDEX ix ON public.t USING btree (v) INCLUDE (k, s) WITH (buckets='2')|v"))
		if plan := d.Plan("(VERBOSE) SELECT s FROM t WHERE k = 70"); !strings.Contains(plan, "its first key, v,") {
			t.Errorf("after %s:\n%s", upkeep, plan)
		}
	}
	d.Expect("SELECT v FROM t VERSION AS OF 0 WHERE k = 7", rows("70"), "Lookup")
}

func TestAColumnThatIsAddedAgainIsAnother(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec(indexOnK)
	d.Columns[1].Stored = "second v"
	d.Commit()
	d.Expect("SELECT v FROM t WHERE k = 7", rows("NULL"), "Index Fetch")
	d.Expect("SELECT s FROM t WHERE k = 7", rows("s7"), "Lookup")
	d.Expect("SELECT problem FROM dowser.indexes", rows(`column "v" is no longer in table "t", though another has its name`))
	if _, err := d.Query("REINDEX INDEX ix"); err == nil || !strings.Contains(err.Error(), "another has its name") {
		t.Errorf("REINDEX gave %v", err)
	}
}
