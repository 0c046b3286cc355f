package rewrite

import (
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestEngineIsToldOfJoinKeys(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'a'), (2, 'b')"))
	l.Write("t/b.parquet", kv("(3, 'c'), (9, 'i')"))
	l.Write("u/a.parquet", kv("(1, 'x'), (2, 'y')"))
	l.Write("u/b.parquet", kv("(3, 'z')"))
	l.Write("odd/a.parquet", `SELECT 1 AS k, 2 AS "a.""b"`)
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v)")
	l.Exec("SET dowser.indexes = force")
	told := func(sql, hint string, times int) {
		t.Helper()
		if plan := l.Plan("(ANALYZE, VERBOSE) " + sql); strings.Count(plan, hint) != times {
			t.Errorf("want %s %d times:\n%s", hint, times, plan)
		}
	}
	const query = "SELECT count(*), count(t.k), count(u.k) FROM t FULL JOIN u ON t.k = u.k"
	l.Expect(query, rows("4|4|3"), "using ix")
	told(query, "'k': MAP {'distinct_count': '3', 'null_count': '0'}", 2)

	l.Write("u/c.parquet", kv("(NULL::INTEGER, 'none')"))
	l.Write("t/c.parquet", kv("(NULL::INTEGER, 'none')"))
	l.Expect(query, rows("6|4|3"), "Hybrid Scan")
	l.Exec("REINDEX INDEX ix")
	l.Expect(query, rows("6|4|3"), "using ix")
	told(query, "null_count", 0)

	const odd = `SELECT count(*) FROM t FULL JOIN odd ON t.k = odd."a.""b"`
	l.Expect(odd, rows("5"), "using ix")
	told(odd, "column_statistics", 1)

	l.Exec("SET dowser.indexes = off")
	told(query, "column_statistics", 0)
}
