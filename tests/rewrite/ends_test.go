package rewrite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/types"
)

func TestEndsOfAnIndex(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'z'), (5, 'e'), (9, 'i')"))
	l.Write("t/b.parquet", kv("(1, 'a'), (2, 'b'), (8, 'h')"))
	l.Exec("CREATE INDEX ix ON t (k) INCLUDE (v) WITH (buckets = 1)")
	l.Expect("SELECT v FROM t ORDER BY k LIMIT 2 OFFSET 2", rows("b", "e"), "[OrderIndexRule]", "First: 4 rows of each")
	l.Expect("SELECT upper(v) FROM t ORDER BY k DESC NULLS LAST LIMIT 2", rows("I", "H"), "Last: 2 rows of each")
	l.Expect("SELECT min(k), max(k) FROM t", rows("1|9"), "First: 1 row of each   Last: 1 row of each")

	for sql, want := range map[string][]string{
		"SELECT v FROM t ORDER BY k, v LIMIT 1":                        rows("a"),
		"SELECT v FROM t WHERE v > 'c' AND v < 'x' ORDER BY k LIMIT 1": rows("e"),
		"SELECT v FROM t ORDER BY -k LIMIT 1":                          rows("i"),
		"SELECT v FROM t ORDER BY k OFFSET 5":                          rows("i"),
		"SELECT DISTINCT k FROM t ORDER BY k LIMIT 2":                  rows("1", "2"),
		"SELECT count(*) OVER () FROM t ORDER BY k LIMIT 1":            rows("6"),
		"SELECT unnest('{}'::int[]) FROM t ORDER BY k LIMIT 1":         nil,
		"SELECT min(k), count(*) FROM t":                               rows("1|6"),
		"SELECT min(k), max(v) FROM t":                                 rows("1|z"),
		"SELECT min(k) FILTER (WHERE v = 'h') FROM t":                  rows("8"),
		"SELECT max(k) FROM t GROUP BY k > 4 ORDER BY 1":               rows("2", "9"),
	} {
		l.Expect(sql, want, "Seq Scan", "Files: 2 of 2")
	}
	wantReason(t, l, "SELECT v FROM t ORDER BY k, v LIMIT 1", "[NO_ORDER_ON_KEY]")

	l.Remove("t/a.parquet")
	l.Write("t/c.parquet", kv("(0, 'new'), (NULL, 'none')"))
	l.Expect("SELECT min(k), max(k) FROM t", rows("0|8"), "Hybrid Scan", "Last: 4 rows of each")
	l.Exec("REINDEX INDEX ix")
	l.Expect("SELECT v FROM t ORDER BY k DESC LIMIT 2", rows("none", "h"), "Last: 2 rows of each")
	l.Expect("SELECT v FROM t ORDER BY k NULLS FIRST LIMIT 1", rows("none"), "Seq Scan")
	l.Expect("SELECT max(k) FROM t", rows("8"), "Seq Scan")
}

func TestEndsOfTheSource(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 1e0), (2, 'nan'::DOUBLE)"))
	l.Write("t/b.parquet", kv("(2, 3e0), (4, 4e0)"))
	l.Write("t/c.parquet", kv("(5, 5e0), (6, 6e0)"))
	l.Expect("SELECT max(k) FROM t", rows("6"), "Files: 1 of 3")
	l.Expect("SELECT max(v) FROM t", rows("NaN"))
	l.Expect("SELECT k FROM t ORDER BY k LIMIT 3", rows("1", "2", "2"), "Files: 2 of 3")
	l.Expect("SELECT v FROM t ORDER BY k, v LIMIT 2", rows("1", "3"), "Files: 2 of 3")
	l.Write("t/d.parquet", "SELECT 0e0 AS v")
	l.Expect("SELECT k FROM t ORDER BY k DESC LIMIT 2", rows("NULL", "6"), "Files: 2 of 4")
	l.Expect("SELECT max(k) FROM t", rows("6"), "Files: 1 of 4")
}

func TestRowsAreCountedFromFooters(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'a'), (NULL, 'b')"))
	l.Expect("SELECT count(*), count(*) + 1 FROM t", rows("2|3"), "Footer Count on t")
	l.Write("t/b.parquet", kv("(3, 'c')"))
	l.Expect("SELECT count(*) FROM t HAVING count(*) > 3", nil, "Footer Count on t")
	l.Expect("SELECT v, (SELECT count(*) FROM t) FROM t WHERE k = 3", rows("c|3"), "Footer Count on t")
	for sql, want := range map[string][]string{
		"SELECT count(k) FROM t":                                rows("2"),
		"SELECT count(*) FROM t WHERE k > 1":                    rows("1"),
		"SELECT count(*) FILTER (WHERE random() > 1) FROM t":    rows("0"),
		"SELECT count(*) FROM (SELECT FROM t LIMIT 2) s":        rows("2"),
		"SELECT count(*) FROM t, t u":                           rows("9"),
		"SELECT count(*) FROM t GROUP BY ROLLUP (k) ORDER BY 1": rows("1", "1", "1", "3"),
	} {
		l.Expect(sql, want, "Seq Scan")
	}
}

// The answers are those of a native table of the same rows.
func TestEndsOfRandomTables(t *testing.T) {
	keys := []string{
		"n::INTEGER", "repeat('é', 600) || n", "CASE n % 7 WHEN 0 THEN 'nan' WHEN 1 THEN '-inf' ELSE n::DOUBLE END",
		"DATE '2024-01-01' + n::INTEGER", "(n / 4)::DECIMAL(20, 2)", "to_hours(n % 50) + to_days(n::INTEGER // 50)",
	}
	l := harness.NewLake(t)
	for seed, key := range keys {
		r := rand.New(rand.NewPCG(uint64(seed), 5))
		table, files := fmt.Sprint("t", seed), map[int]string{}
		write := func(file int) {
			nulls := []int{0, 0, 0, 0, 3, 10}[r.IntN(6)]
			files[file] = fmt.Sprintf("SELECT CASE WHEN hash(i) %% 10 >= %d THEN %s END AS k, id FROM "+
				"(SELECT i, %d + (hash(i, %d) %% 40)::BIGINT AS n, i * 10 + %d AS id FROM range(%d) r(i))",
				nulls, key, r.IntN(150), r.IntN(99), file, r.IntN(30))
			l.Write(fmt.Sprintf("%s/%d.parquet", table, file), files[file])
		}
		for file := range 4 {
			write(file)
		}
		l.Exec(fmt.Sprintf("CREATE INDEX ON %s (k, id) WITH (buckets = %d)", table, 1+r.IntN(3)))
		for round := range 3 {
			var all []string
			for _, file := range files {
				all = append(all, file)
			}
			l.Check(l.Writer.Exec(t.Context(), "CREATE OR REPLACE TABLE "+table+" AS "+strings.Join(all, " UNION ALL ")))
			for range 6 {
				direction := []string{"ASC", "DESC"}[r.IntN(2)]
				sql := fmt.Sprintf("SELECT id FROM %s ORDER BY k %s NULLS %s, id %[2]s LIMIT %[4]d OFFSET %d",
					table, direction, []string{"FIRST", "LAST"}[r.IntN(2)], r.IntN(12), r.IntN(3)*r.IntN(20))
				l.Expect(sql, native(t, l, sql))
			}
			for _, extreme := range []string{"min", "max"} {
				sql := fmt.Sprintf("SELECT id FROM %s WHERE k = (SELECT %s(k) FROM %[1]s) UNION ALL SELECT count(*) FROM %[1]s ORDER BY 1", table, extreme)
				l.Expect(sql, native(t, l, sql))
			}
			write(r.IntN(6 - 2*round))
		}
	}
}

// native returns what the writer's engine gives for a query of one bigint.
func native(t *testing.T, l *harness.Lake, sql string) (answer []string) {
	result, err := l.Writer.Query(t.Context(), duckdb.Query{SQL: sql})
	l.Check(err)
	table, err := types.Collect(result, 1)
	l.Check(err)
	for _, v := range slices.Concat(table...) {
		answer = append(answer, fmt.Sprint(v.Int()))
	}
	return answer
}

func TestEndsOfLongFilesSkipRowGroups(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT (i * 7919 % 400000)::INTEGER AS k FROM range(400000) r(i)")
	l.Exec("CREATE INDEX ix ON t (k) WITH (buckets = 1)")
	const query = "SELECT k FROM t ORDER BY k DESC LIMIT 2"
	l.Expect(query, rows("399999", "399998"), "Last: 2 rows")
	if plan := l.Plan("ANALYZE " + query); !strings.Contains(plan, "from 1 row group") {
		t.Errorf("more than the last row group was read:\n%s", plan)
	}
}
