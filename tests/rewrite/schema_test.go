package rewrite

import (
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

const refreshIndex = "CALL dowser.refresh_index('ix')"

func wantReason(t *testing.T, l *harness.Lake, query string, phrases ...string) {
	t.Helper()
	plan := l.Plan("VERBOSE " + query)
	for _, phrase := range phrases {
		if !strings.Contains(plan, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, plan)
		}
	}
}

func TestIndexFollowsAddedAndWidenedColumns(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/part-1.parquet", kv("(1, 'a')"))
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v) WITH (buckets = 4, refresh = 'manual')")
	l.Write("t/part-2.parquet", "SELECT 'x' AS extra, 1 AS k")
	l.Exec(refreshIndex)
	const query = "SELECT count(*), count(v) FROM t WHERE k = 1"
	l.Expect(query, rows("2|1"), "Index Scan using ix")
	wantReason(t, l, "SELECT extra FROM t WHERE k = 1", "Fetched: extra")

	l.Write("t/part-3.parquet", kv("(5000000000, 'wide')"))
	l.Expect(query, rows("2|1"), "Seq Scan")
	wantReason(t, l, query, "the type of k has changed")
	l.Exec(refreshIndex)
	l.Expect(query, rows("2|1"), "Index Scan using ix")
	l.Expect("SELECT v FROM t WHERE k = 5000000000", rows("wide"), "Buckets: 1 of 4")
}

func TestIndexFollowsAPartitionsType(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/k=7/a.parquet", "SELECT 'a' AS v")
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v) WITH (buckets = 4, refresh = 'manual')")
	l.Write("t/k=007/a.parquet", "SELECT 'b' AS v")
	const query = "SELECT v FROM t WHERE k = '7'"
	l.Expect(query, rows("a"), "Seq Scan")
	wantReason(t, l, query, "the type of k has changed")
	l.Exec(refreshIndex)
	l.Expect(query, rows("a"), "Index Scan using ix")

	l.Remove("t/k=007/a.parquet")
	l.Exec("CALL dowser.refresh_index('ix', mode => 'quick')")
	l.Expect(query, rows("a"), "Seq Scan")
}

func TestIndexOutlivesADroppedColumn(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/part-1.parquet", "SELECT 1 AS k, 'a' AS v, 2 AS w")
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v, w) WITH (refresh = 'manual')")
	l.Write("t/part-1.parquet", "SELECT 1 AS k, 3 AS w, 4 AS x")
	l.Expect("SELECT w FROM t WHERE k = 1", rows("3"), "Hybrid Scan")
	l.Expect("SELECT x FROM t WHERE k = 1", rows("4"), "Fetched: x")
	wantReason(t, l, "SELECT x FROM t ORDER BY k LIMIT 1", "CREATE INDEX ix ON t (k) INCLUDE (w, x)")
	if _, err := l.Query(refreshIndex); err == nil || !strings.Contains(err.Error(), `column "v" of index "ix"`) {
		t.Errorf("got %v", err)
	}

	l.Write("t/part-1.parquet", "SELECT 5 AS w")
	l.Expect("SELECT w FROM t WHERE w = 5", rows("5"), "Seq Scan")
	wantReason(t, l, "SELECT w FROM t WHERE w = 5", "k, is no longer in the table", "DROP INDEX ix")
}
