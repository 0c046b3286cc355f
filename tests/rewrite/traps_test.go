package rewrite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

const createIndex = "CREATE INDEX ix ON t (k) INCLUDE (v) WITH (buckets = 4)"

func kv(rows string) string { return "FROM (VALUES " + rows + ") t(k, v)" }

func rows(all ...string) []string { return all }

func TestRemovedAndOverwrittenRowsStayGone(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'removed')"))
	l.Write("t/b.parquet", kv("(1, 'old')"))
	l.Write("t/c.parquet", kv("(1, 'kept')"))
	l.Exec(createIndex)
	l.Remove("t/a.parquet")
	l.Write("t/b.parquet", kv("(1, 'new')"))
	l.Write("t/d.parquet", kv("(1, 'added')"))
	l.Write("t/e.parquet", kv("(2, 'pruned')"))
	const query = "SELECT v FROM t WHERE k = 1 ORDER BY v"
	want := rows("added", "kept", "new")
	l.Expect(query, want, "Hybrid Scan", "Excluding: 2 deleted source files", "Scan of 2 of 3 appended files")
	l.Exec("REINDEX INDEX ix")
	l.Expect(query, want, "Index Scan using ix", "Buckets: 1 of 4")
}

func TestEveryKeyIsFoundAfterRebuild(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT i::INTEGER AS k, i AS v FROM range(-10, 10) r(i)")
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v) WITH (buckets = 3)", "REINDEX INDEX ix", "SET dowser.indexes = force")
	for k := -10; k < 10; k++ {
		const query = "SELECT v FROM t WHERE k = $1::bigint"
		got, err := l.Query(query, k)
		if plan := l.Plan(query, k); err != nil || !slices.Equal(got, rows(fmt.Sprint(k))) || !strings.Contains(plan, "Buckets: 1 of 3") {
			t.Errorf("key %d: got %q, %v\n%s", k, got, err, plan)
		}
	}
}

func TestDamagedIndexFallsBackToTheSource(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'a'), (2, 'b')"))
	l.Exec(createIndex)
	l.Expect("SELECT v FROM t WHERE k = 1", rows("a"), "Index Scan")
	l.Check(filepath.WalkDir(filepath.Join(l.Root, "_indexes"), func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			return os.Truncate(path, 20)
		}
		return err
	}))
	l.Expect("SELECT v FROM t WHERE k = 1", rows("a"), "Seq Scan")
	if plan := l.Plan("VERBOSE SELECT v FROM t WHERE k = 1"); !strings.Contains(plan, "[INDEX_UNUSABLE]") {
		t.Errorf("no reason is given:\n%s", plan)
	}
}

func TestPruningKeepsWhatItCannotRuleOut(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'pear'), (2, 'plum')"))
	l.Write("t/b.parquet", kv("(3, 'b'), (4, 'c')"))
	l.Write("t/c.parquet", "SELECT 5 AS k")
	l.Expect("SELECT k FROM t WHERE v LIKE 'p%' ORDER BY k", rows("1", "2"), "Files: 1 of 3")
	l.Exec(createIndex, "CREATE INDEX by_v ON t (v) INCLUDE (k) WITH (buckets = 1)")
	l.Expect("SELECT k FROM t WHERE v LIKE 'p%' ORDER BY k", rows("1", "2"), "using by_v", "Files: 1 of 1")
	l.Expect("SELECT k FROM t WHERE k = 1 OR v = 'b' ORDER BY k", rows("1", "3"), "Seq Scan", "Files: 2 of 3")
	l.Expect("SELECT k FROM t WHERE k = 1 OR length(v) = 1 ORDER BY k", rows("1", "3", "4"), "Seq Scan", "Files: 3 of 3")
	l.Expect("SELECT k FROM t WHERE v IS NULL", rows("5"), "using by_v")
}

func TestWidenedKeyIsNotReadFromTheOldIndex(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(-42, 'a'), (705032704, 'low bits')"))
	l.Exec(createIndex)
	l.Write("t/b.parquet", kv("(5000000000, 'b')"))
	const query = "SELECT v FROM t WHERE k IN (-42, 5000000000) ORDER BY v"
	l.Expect(query, rows("a", "b"), "Seq Scan")
	l.Exec("REINDEX INDEX ix")
	l.Expect(query, rows("a", "b"), "Index Scan using ix")
}

func TestRestoredFilesUndoIndexedRows(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'before')"))
	saved := filepath.Join(l.Root, "_saved")
	l.Check(os.Rename(filepath.Join(l.Root, "t/a.parquet"), saved))
	l.Write("t/a.parquet", kv("(1, 'undone')"))
	l.Exec(createIndex)
	l.Check(os.Rename(saved, filepath.Join(l.Root, "t/a.parquet")))
	l.Expect("SELECT v FROM t WHERE k = 1", rows("before"), "Excluding: 1 deleted source file")
}

func TestNullPartitionAmongAppendedFiles(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/k=1/a.parquet", "SELECT 'one' AS v")
	l.Exec(createIndex)
	l.Write("t/k=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 'none' AS v")
	l.Write("t/k=2/a.parquet", "SELECT 'two' AS v")
	l.Expect("SELECT k, v FROM t WHERE k IS NULL", rows("NULL|none"), "Scan of 1 of 2 appended files")
	l.Expect("SELECT k, v FROM t WHERE k <> 2", rows("1|one"), "Scan of 0 of 2 appended files")
}

func TestJoinsWithNullKeysAndStaleSides(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'a1'), (2, 'a2'), (NULL, 'a0')"))
	l.Write("u/a.parquet", kv("(1, 'b1'), (3, 'b3'), (NULL, 'b0')"))
	l.Write("u/gone.parquet", kv("(2, 'gone')"))
	l.Exec(createIndex, "CREATE INDEX ux ON u (k) INCLUDE (v) WITH (buckets = 6)")
	l.Remove("u/gone.parquet")
	l.Expect("SELECT t.v, u.v FROM t FULL JOIN u USING (k) ORDER BY 1, 2",
		rows("a0|NULL", "a1|b1", "a2|NULL", "NULL|b0", "NULL|b3"), "using ix", "using ux")
	const inner = "SELECT t.v, u.v FROM t JOIN u USING (k) ORDER BY 1, 2"
	l.Expect(inner, rows("a1|b1"), "Bucket Join", "Parts: 2")
	l.Write("t/b.parquet", kv("(3, 'A3'), (4, 'A4'), (NULL, 'A0')"))
	l.Expect(inner, rows("A3|b3", "a1|b1"), "Bucket Join")
	l.Write("u/b.parquet", kv("(2, 'B2'), (4, 'B4'), (NULL, 'B0')"))
	l.Expect(inner, rows("A3|b3", "A4|B4", "a1|b1", "a2|B2"), "Bucket Join")
}

// failingConditions hold where v = 1, s = '1' and k < 100. Each fails on some row with v = 0, s = 'x' and a k up to 199.
var failingConditions = []string{
	"1 / v > 0", "1.0 / v > 0", "1 % v = 0", "s::int = 1", "s::numeric(3, 1) = 1", "s::float8 = 1", "s::boolean", "ln(v) = 0",
	"sqrt(v - 1) = 0", "(2147483647 - v) + 1 > 0", "1000 / (k - 150) < 0", "('2024-01-0' || s)::date > '2020-01-01'",
	"s::int IN (SELECT v FROM t)", "s::jsonb IS NOT NULL", "s::json::text = '1'", "substr(s, 1, v - 1) = ''",
}

// The index still holds the rows of deleted files, on which the conditions would fail.
func TestConditionsNeverSeeExcludedRows(t *testing.T) {
	for _, deleted := range []int{1, 40} {
		l := harness.NewLake(t)
		const columns = "SELECT i::INTEGER AS k, %d AS v, '%s' AS s FROM range(%d) r(i)"
		l.Write("t/kept.parquet", fmt.Sprintf(columns, 1, "1", 100))
		for i := range deleted {
			l.Write(fmt.Sprintf("t/%d.parquet", i), fmt.Sprintf(columns, 0, "x", 200))
		}
		l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v, s) WITH (buckets = 2)")
		for i := range deleted {
			l.Remove(fmt.Sprintf("t/%d.parquet", i))
		}
		for _, cond := range failingConditions {
			l.Expect("SELECT count(*) FROM t WHERE k >= 90 AND "+cond, rows("10"), fmt.Sprintf("Excluding: %d deleted", deleted))
		}
		l.Expect("SELECT count(*) FROM t a JOIN t b ON a.k = b.k AND a.s::int = 1 / b.v", rows("100"), "Bucket Join")
		if plan := l.Plan("ANALYZE SELECT v FROM t WHERE k = 7 AND 1 / v > 0"); !strings.Contains(plan, "Actually read: 1 row from") {
			t.Errorf("the key's filter did not reach the file scan:\n%s", plan)
		}
	}
}
