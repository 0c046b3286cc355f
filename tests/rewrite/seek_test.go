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

// wantRun checks what EXPLAIN ANALYZE says in the session's present mode.
func wantRun(t *testing.T, l *harness.Lake, query string, phrases ...string) {
	t.Helper()
	plan := l.Plan("ANALYZE " + query)
	for _, phrase := range phrases {
		if !strings.Contains(plan, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, plan)
		}
	}
}

func TestFetchFollowsLineageOnlyIntoIndexedFiles(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'removed')"))
	l.Write("t/b.parquet", kv("(1, 'old'), (2, 'other')"))
	l.Write("t/c.parquet", kv("(2, 'other'), (1, 'kept'), (NULL, 'null'), (1, 'twice')"))
	l.Exec("CREATE INDEX ix ON t (k) WITH (buckets = 4)")
	const query = "SELECT * FROM t WHERE k = 1 ORDER BY v"
	l.Expect(query, rows("1|kept", "1|old", "1|removed", "1|twice"), "Index Fetch using ix", "Fetched: v")
	wantRun(t, l, query, "Found: 4 rows in 3 source files")
	l.Expect("SELECT v FROM t WHERE k IS NULL", rows("null"), "Index Fetch")
	l.Expect("SELECT v FROM t WHERE k > 1.5 OR k IS NULL ORDER BY v", rows("null", "other", "other"), "Index Fetch")
	l.Expect("SELECT v FROM t WHERE k = 7", nil, "Index Fetch")
	l.Expect("SELECT count(*) FROM t WHERE k = 2 OR v = 'old'", rows("3"), "Seq Scan")

	l.Remove("t/a.parquet")
	l.Write("t/b.parquet", kv("(2, 'other'), (1, 'moved')"))
	l.Write("t/d.parquet", kv("(1, 'added')"))
	want := rows("1|added", "1|kept", "1|moved", "1|twice")
	l.Expect(query, want, "Hybrid Scan", "Index Fetch")
	wantRun(t, l, query, "Found: 2 rows in 1 source file")
	l.Exec(refreshIndex)
	l.Expect(query, want, "Index Fetch using ix")
	wantRun(t, l, query, "Found: 4 rows in 3 source files")
}

func TestFetchReadsPartitionsAndNestedColumns(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/p=1/a.parquet", "SELECT i AS k, i % 2 AS j, [i, i] AS list, 'x' AS file_row_number FROM range(4) r(i)")
	l.Write("t/p=2/a.parquet", "SELECT 5 - i AS k, i % 2 AS j FROM range(4) r(i)")
	l.Exec("CREATE INDEX ix ON t (k, j) WITH (buckets = 2)")
	l.Expect("SELECT p, list, file_row_number FROM t WHERE k = 3 ORDER BY p", rows("1|{3,3}|x", "2|NULL|NULL"), "Index Fetch")
	const both = "SELECT p FROM t WHERE k IN (2, 3) AND j = 1 ORDER BY p"
	l.Expect(both, rows("1", "2"), "Index Fetch")
	wantRun(t, l, both, "Found: 2 rows")
}

// skewed has 30 row groups, in each of which half the rows have the key 0. The other keys have one row each.
func skewed(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Check(os.Mkdir(filepath.Join(l.Root, "t"), 0o755))
	l.Check(l.Writer.Exec(t.Context(), fmt.Sprintf("COPY (SELECT i %% 2 * (i * 7919 %% 300000) AS k, i AS v, md5(i::VARCHAR) AS note FROM range(300000) r(i)) "+
		"TO '%s/t/a.parquet' (ROW_GROUP_SIZE 10240)", l.Root)))
	l.Exec("CREATE INDEX ix ON t (k)")
	return l
}

func TestFetchGivesWayWhenItFindsTooMuch(t *testing.T) {
	l := skewed(t)
	for query, c := range map[string]struct{ row, run string }{
		"SELECT sum(v), count(note) FROM t WHERE k = 7919": {"1|1", "Found: 1 row in 1 source file"},
		"SELECT sum(v), count(note) FROM t WHERE k = 0":    {"22499850000|150000", "Abandoned for a scan of the table"},
	} {
		l.Expect(query, rows(c.row), "Index Fetch")
		l.Exec("SET dowser.indexes = on")
		wantRun(t, l, query, c.run)
	}
	wantRun(t, l, "SELECT note FROM t WHERE k = 7919", "from 1 row group;")
}

func probeLake(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 10), (1, 11), (2, 20), (NULL, 0)"))
	l.Write("t/b.parquet", kv("(3, 30), (4, 40), (-5, 50), (1, 12)"))
	l.Write("s/a.parquet", "SELECT k::BIGINT AS k, k::DECIMAL(9, 1) + (k = 3)::INT * 0.5 AS d, tag FROM "+
		"(VALUES (1, 'a'), (1, 'a'), (3, 'a'), (-5, 'a'), (NULL, 'a'), (2, 'b'), (9, 'b')) s(k, tag)")
	l.Exec(createIndex)
	return l
}

func TestProbesKeepAnswers(t *testing.T) {
	l := probeLake(t)
	const probe, scan = "Index Probe using ix", "Index Scan using ix"
	cases := []struct{ query, row, plan string }{
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'a'", "146", probe},
		{"SELECT sum(v) FROM t JOIN s ON t.k = s.d WHERE tag = 'a'", "116", probe},
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'none'", "NULL", probe},
		{"SELECT sum(v) FROM t JOIN (SELECT k AS id, tag AS label FROM s) r ON id = k WHERE label = 'b'", "20", probe},
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'a' AND v > 30 OR tag = 'b' AND v < 30", "70", probe},
		{"SELECT sum(v) FROM t, s WHERE t.k = s.k AND tag = 'a' AND v > 30 OR s.k = t.k AND tag = 'b'", "70", probe},
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE d > 0 AND (tag = 'b' OR v = 30)", "50", probe},
		{"SELECT sum(v) FROM t WHERE k IN (SELECT k FROM s WHERE tag = 'a')", "113", probe},
		{"SELECT sum(v) FROM t WHERE EXISTS (SELECT FROM s WHERE s.k = t.k AND tag = 'b')", "20", probe},
		{"SELECT count(*), sum(v) FROM s LEFT JOIN t USING (k) WHERE tag = 'b'", "2|20", probe},
		{"SELECT count(*) FROM s WHERE tag = 'b' AND NOT EXISTS (SELECT FROM t WHERE t.k = s.k)", "1", probe},
		{"SELECT count(*) FROM s WHERE tag = 'a' AND 11 = (SELECT avg(v) FROM t WHERE t.k = s.k)", "2", probe},
		{"SELECT (SELECT count(*) FROM t WHERE t.k = s.k) FROM s WHERE tag = 'b' AND d < 5", "1", probe},
		// The volatile condition is left to the query.
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'b' AND s.k + random() > -9", "20", probe},

		// Rows without a match matter.
		{"SELECT sum(v) FROM t LEFT JOIN s ON t.k = s.k AND tag = 'b'", "173", scan},
		{"SELECT sum(v) FROM t FULL JOIN (SELECT k FROM s WHERE tag = 'b') r USING (k)", "173", scan},
		{"SELECT sum(v) FROM t WHERE k NOT IN (SELECT k FROM s WHERE tag = 'b')", "153", scan},
		{"SELECT sum(v) FROM t WHERE NOT EXISTS (SELECT FROM s WHERE s.k = t.k AND tag = 'b')", "153", scan},
		{"SELECT sum(v) FROM t WHERE v = 40 OR k IN (SELECT k FROM s WHERE tag = 'b')", "60", scan},
		{"SELECT sum(v) FROM t WHERE EXISTS (SELECT count(*) FROM s WHERE s.k = t.k AND tag = 'b')", "173", scan},
		{"SELECT count(*) FROM s WHERE tag = 'b' AND k NOT IN (SELECT k FROM t)", "0", scan},
		{"SELECT sum(v) FROM (SELECT * FROM t ORDER BY v LIMIT 2) f JOIN s USING (k) WHERE tag = 'a'", "20", scan},
		{"SELECT sum(v) FROM t, s WHERE t.k = s.k AND tag = 'b' OR s.k = 9 AND v = 40", "60", "Seq Scan on t"},
		{"SELECT count(*) FROM t JOIN s ON t.k IS NOT DISTINCT FROM s.k WHERE tag = 'a'", "9", "Seq Scan on t"},
	}
	for _, age := range []string{"fresh", "stale"} {
		for _, c := range cases {
			l.Expect(c.query, rows(c.row), c.plan)
			if c.plan == probe {
				wantRun(t, l, c.query, "Found: ")
			}
		}
		if age == "fresh" {
			wantRun(t, l, cases[0].query, "Probe Keys: s.k", "Found: 5 rows for 3 keys")
			l.Write("t/b.parquet", kv("(1, 12), (4, 40)"))
			l.Write("t/c.parquet", kv("(3, 30), (-5, 50)"))
		}
	}
	wantRun(t, l, cases[0].query, "Found: 2 rows for 3 keys", "Excluding: 1 deleted source file")
}

func TestProbeFromRowsThatCannotBeKept(t *testing.T) {
	l := probeLake(t)
	l.Write("n/a.parquet", "FROM (VALUES (1, [1, 2]), (2, [3]), (2, [4])) n(k, list)")
	const query = "SELECT v, list FROM t JOIN n USING (k) WHERE cardinality(list) = 1 ORDER BY list"
	l.Expect(query, rows("20|{3}", "20|{4}"), "Index Probe")
	wantRun(t, l, query, "Found: 1 row for 1 key")
}

func TestProbesFormChains(t *testing.T) {
	l := probeLake(t)
	l.Write("tags/a.parquet", "FROM (VALUES ('a', 1), ('b', 2)) n(tag, rank)")
	const query = "SELECT v FROM t JOIN s USING (k) JOIN tags USING (tag) WHERE rank = 2"
	l.Expect(query, rows("20"), "Index Probe using ix")
	wantRun(t, l, query, "Found: 1 row for 2 keys")
	l.Exec("CREATE INDEX by_tag ON s (tag)")
	l.Expect(query, rows("20"), "Index Probe using ix", "Index Fetch using by_tag")
	wantRun(t, l, query, "Found: 2 rows for 1 key in 1 source file", "Found: 1 row for 2 keys")
}

func TestProbeLeavesErrorsToTheQuery(t *testing.T) {
	l := probeLake(t)
	l.Exec("SET dowser.indexes = force")
	const matches = "(SELECT sum(v) FROM t JOIN s USING (k) WHERE 1 / (s.k - 9) = 0)"
	if _, err := l.Query("SELECT " + matches); err == nil || !strings.Contains(err.Error(), "22012") {
		t.Errorf("got %v, want a division by zero", err)
	}
	l.Expect("SELECT "+matches+" LIMIT 0", nil, "Index Probe")
	wantRun(t, l, "SELECT "+matches+" LIMIT 0", "Abandoned")
}

func TestProbeGivesWayToTooManyKeys(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT i AS k, 1 AS v FROM range(120000) r(i)")
	l.Write("s/a.parquet", "SELECT i AS k FROM range(110000) r(i)")
	l.Exec(createIndex)
	const query = "SELECT sum(v) FROM t JOIN s USING (k) WHERE s.k % 100 > 0"
	l.Expect(query, rows("108900"), "Index Probe")
	wantRun(t, l, query, "Abandoned for a scan of ix")
}

func TestSeeksNoticeAChangedFile(t *testing.T) {
	for _, c := range []struct{ query, plan, file string }{
		{"SELECT v FROM u WHERE k = 2", "Index Fetch", "u/a.parquet"},
		{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'a'", "Index Probe", "s/a.parquet"},
	} {
		l := probeLake(t)
		l.Write("u/a.parquet", kv("(1, 'a'), (2, 'b')"))
		l.Exec("CREATE INDEX plain ON u (k)", "SET dowser.indexes = force", "BEGIN ISOLATION LEVEL REPEATABLE READ")
		wantRun(t, l, c.query, c.plan, "Found: ")
		l.Write(c.file, "SELECT 2 AS k, 'a' AS v, 'a' AS tag")
		if got, err := l.Query(c.query); err == nil || !strings.Contains(err.Error(), "40001") {
			t.Errorf("%s: got %q, %v; want a serialization failure", c.query, got, err)
		}
	}
}

func TestProbeCanBeCancelled(t *testing.T) {
	l := probeLake(t)
	l.Write("slow/a.parquet", "SELECT i AS k FROM range(1000000) r(i)")
	const query = "SELECT sum(v) FROM t JOIN (SELECT k FROM slow WHERE k < 0 OR md5(repeat(k::text, 2000)) = '') s ON s.k = t.k"
	l.Write("t/c.parquet", "SELECT i::INTEGER AS k, 0 AS v FROM range(300000) r(i)")
	l.Exec("SET dowser.indexes = force")
	if plan := l.Plan(query); !strings.Contains(plan, "Index Probe") {
		t.Fatalf("there is no probe in:\n%s", plan)
	}
	l.Exec("SET statement_timeout = 50")
	if _, err := l.Query(query); err == nil || !strings.Contains(err.Error(), "57014") {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestSeeksSurviveADamagedIndex(t *testing.T) {
	l := probeLake(t)
	l.Write("u/a.parquet", kv("(1, 'a'), (2, 'b')"))
	l.Exec("CREATE INDEX plain ON u (k)", "SET dowser.indexes = force")
	l.Check(filepath.WalkDir(filepath.Join(l.Root, "_indexes"), func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			return os.Truncate(path, 20)
		}
		return err
	}))
	for query, want := range map[string]string{"SELECT sum(v) FROM t JOIN s USING (k) WHERE tag = 'a'": "146", "SELECT v FROM u WHERE k = 2": "b"} {
		if got, err := l.Query(query); err != nil || !slices.Equal(got, rows(want)) {
			t.Errorf("%s: got %q, %v", query, got, err)
		}
	}
}
