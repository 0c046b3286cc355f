package lookup

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/tests/harness"
)

// column makes values of one type from a whole number, N, in DuckDB's SQL.
type column struct{ name, postgres, values string }

var columns = []column{
	{"b", "bool", "N % 3 = 0"},
	{"i2", "int2", "(N * 7 - 9000)::SMALLINT"},
	{"i4", "int4", "(hash(N) % 4294967296)::BIGINT - 2147483648"},
	{"i8", "int8", "hash(N)::HUGEINT - 9223372036854775808"},
	{"d9", "numeric", "((N - 500) / 4)::DECIMAL(9, 2)"},
	{"d18", "numeric", "((N - 500) * 1000003)::DECIMAL(18, 3)"},
	{"d30", "numeric", "((N - 500)::HUGEINT * 100000000000000000007)::DECIMAL(30, 4)"},
	{"f4", "float4", "coalesce(['nan', '-0.0', '0', 'inf', '-inf'][N % 40]::FLOAT, (N / 7 - 50)::FLOAT)"},
	{"f8", "float8", "coalesce(['nan', '-0.0', '0', 'inf', '-inf'][N % 40]::DOUBLE, N / 7 - 50)"},
	{"s", "text", "CASE WHEN N = 1 THEN '' ELSE 'é''' || N END"},
	{"long", "text", "repeat('x', 130) || md5(N::VARCHAR)"},
	{"bytes", "bytea", "unhex(md5(N::VARCHAR)[:2 * (N % 9)])"},
	{"day", "date", "coalesce(['infinity', '-infinity'][N]::DATE, DATE '1969-01-01' + N::INT)"},
	{"clock", "time", "TIME '00:00' + to_microseconds(N * 1000003)"},
	{"ts", "timestamp", "coalesce(['infinity', '-infinity'][N]::TIMESTAMP, TIMESTAMP '1969-12-01' + to_hours(N * 6))"},
	{"tz", "timestamptz", "make_timestamptz((N - 500) * 1000000007)"},
	{"u", "uuid", "md5(N::VARCHAR)::UUID"},
}

// rowsOf gives each column its own order, and a NULL in one row of nullEvery.
func rowsOf(from, to, distinct, nullEvery int) string {
	list := []string{"range AS id", "[range] AS list", "to_days(range::INT) AS span", "to_json(range % 5) AS doc"}
	for i, c := range columns {
		value := regexp.MustCompile(`\bN\b`).ReplaceAllString(c.values, fmt.Sprintf("((hash(range, %d) %% %d)::BIGINT)", i, distinct))
		if cast := map[string]string{"i4": "INTEGER", "i8": "BIGINT"}[c.name]; cast != "" {
			value = "(" + value + ")::" + cast
		}
		list = append(list, fmt.Sprintf("CASE WHEN hash(range, %d, 1) %% %d <> 0 THEN %s END AS %s", i, nullEvery, value, c.name))
	}
	return fmt.Sprintf("SELECT %s FROM range(%d, %d)", strings.Join(list, ", "), from, to)
}

type checker struct {
	*harness.Lake
	t *testing.T
}

func newChecker(t *testing.T) checker { return checker{harness.NewLake(t), t} }

// through returns a checker that speaks over another connection.
func (c checker) through(conn *pgx.Conn) checker {
	l := *c.Lake
	l.Conn = conn
	return checker{&l, c.t}
}

// same compares a query's rows with indexes on and off, and reports whether it was a lookup.
func (c checker) same(sql string, args ...any) bool {
	c.t.Helper()
	c.Exec("SET dowser.indexes = off")
	want, wantErr := c.Query(sql, args...)
	c.Exec("SET dowser.indexes = on")
	got, err := c.Query(sql, args...)
	if !strings.Contains(sql, "ORDER BY") {
		slices.Sort(want)
		slices.Sort(got)
	}
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
		c.t.Fatalf("%s %v\n got %d rows, %v: %.600q\nwant %d rows, %v: %.600q", sql, args, len(got), err, fmt.Sprint(got), len(want), wantErr, fmt.Sprint(want))
	}
	return err == nil && strings.HasPrefix(c.Plan("ANALYZE "+sql, args...), "Lookup")
}

func (c checker) looksUp(sql string, args ...any) {
	c.t.Helper()
	if !c.same(sql, args...) {
		c.t.Errorf("%s %v is not a lookup:\n%s", sql, args, c.Plan(sql, args...))
	}
}

// literals returns a column's distinct values in order, as SQL.
func (c checker) literals(col column) (all []string) {
	values, err := c.Query(fmt.Sprintf("SELECT DISTINCT %[1]s FROM t WHERE %[1]s IS NOT NULL ORDER BY 1", col.name))
	c.Check(err)
	for _, v := range values {
		all = append(all, "'"+strings.ReplaceAll(v, "'", "''")+"'::"+col.postgres)
	}
	return all
}

func TestEveryTypeAsKeyAndAsValue(t *testing.T) {
	const never = 1 << 40
	c, random := newChecker(t), rand.New(rand.NewPCG(1, 2))
	var names []string
	for _, col := range columns {
		names = append(names, col.name)
	}
	c.Write("t/a.parquet", rowsOf(0, 2500, 2000, 20))
	c.Write("t/b.parquet", rowsOf(2500, 3000, 2000, never))
	for i, col := range columns {
		// Unreadable columns lie between the others.
		others := slices.Insert(slices.Delete(slices.Clone(names), i, i+1), 3, "list", "span", "id", "doc")
		c.Exec(fmt.Sprintf("CREATE INDEX ix_%s ON t (%[1]s) INCLUDE (%s) WITH (buckets = %d)", col.name, strings.Join(others, ", "), 1+i%2))
	}
	check := func() {
		for _, col := range columns {
			values := c.literals(col)
			pick := func() string { return values[random.IntN(len(values))] }
			at, last := random.IntN(len(values)), len(values)-1
			all := "SELECT id, doc, " + strings.Join(names, ", ") + " FROM t WHERE K"
			for _, sql := range []string{
				all + " = " + pick(),
				all + " IS NULL",
				fmt.Sprintf("%s IN (%s, NULL, %s, %s, %s)", all, values[0], values[last], pick(), pick()),
				fmt.Sprintf("SELECT K, id FROM t WHERE K >= %s AND %s > K ORDER BY K DESC, id", values[at], values[min(at+40, last)]),
				fmt.Sprintf("SELECT count(*), count(f8), sum(i2), sum(i8), sum(d9), sum(d30), min(s), max(day) FROM t WHERE K > %s AND i4 <> 5", values[max(last-9, 0)]),
				fmt.Sprintf("SELECT id, u FROM t WHERE K <= %s AND NOT b AND s IS NOT NULL ORDER BY f4 NULLS FIRST, u DESC NULLS LAST, id LIMIT 9 OFFSET 2", values[min(30, last)]),
			} {
				if sql = strings.NewReplacer(" K", " "+col.name).Replace(sql); col.name == "b" {
					c.same(sql) // Half the table may be too much.
				} else {
					c.looksUp(sql)
				}
			}
		}
		c.looksUp("SELECT id, f4 FROM t WHERE f4 = 0")
		c.looksUp("SELECT id, f8 FROM t WHERE f8 = '-0'")
	}
	check()
	c.Remove("t/b.parquet")
	c.Write("t/c.parquet", rowsOf(3000, 5200, 2500, 9))
	check()
}

// The table is large enough for keys to span pages and row groups, in every encoding.
func TestRandomLookupsInOverlappingFiles(t *testing.T) {
	c, random := newChecker(t), rand.New(rand.NewPCG(3, 4))
	write := func(part, rows int) {
		c.Write(fmt.Sprintf("t/p=%d/a.parquet", part), fmt.Sprintf(`
			SELECT range + %d AS id, CASE WHEN range %% 97 <> 0 THEN (hash(range, %d) %% 60)::INT END AS k,
				CASE WHEN range %% 5 <> 0 THEN (hash(range) %% 3000)::BIGINT END AS j, 'mode' || range %% 7 AS mode,
				CASE WHEN range %% 1000 > 300 THEN md5(range::VARCHAR) END AS note, (hash(range, 7) %% 50 / 4)::DOUBLE AS f,
				CASE WHEN range %% 9 = 0 THEN 'nan' ELSE range / 8 END AS x, NULL::INT AS nothing
			FROM range(%d)`, part*1_000_000, part, rows))
	}
	write(1, 140_000)
	write(2, 3000)
	const options = " WITH (buckets = 1)"
	c.Exec("CREATE INDEX kj ON t (k, j) INCLUDE (id, mode, note, f, nothing, p)"+options,
		"CREATE INDEX ids ON t (id) INCLUDE (k, note)"+options, "CREATE INDEX xs ON t (x) INCLUDE (id)"+options,
		"CREATE INDEX jm ON t (j, mode) INCLUDE (id) WITH (buckets = 4)")
	check := func() {
		for range 4 {
			k, j := random.IntN(62)-1, random.IntN(3000)
			c.looksUp("SELECT id, j, mode, note, f, nothing, p FROM t WHERE k = $1", k)
			c.looksUp("SELECT note, id, id FROM t WHERE k = ANY($1) AND j BETWEEN $2 AND $3", []int{k, k + 1, k}, j, j+99)
			c.looksUp("SELECT count(*), sum(id), max(note) FROM t WHERE k IN ($1, 7) AND j IS NULL AND p <> 2", k)
			c.looksUp("SELECT id FROM t WHERE k IS NULL AND j < $1 AND f >= 3", j)
			c.looksUp("SELECT id FROM t WHERE j IN ($1, 5) AND mode IN ('mode1', 'mode4', 'none')", j)
			c.looksUp("SELECT id, mode FROM t WHERE j > $1 AND j < $1 + 3 AND mode = 'mode2'", j)
			c.looksUp("SELECT id, k, note FROM t WHERE id BETWEEN $1 AND $1 + 300", 1_000_000+65_400+j/30)
			c.looksUp("SELECT id FROM t WHERE x > $1 AND x <= $2", float64(j), float64(j+2))
			c.same("SELECT id, note FROM t WHERE id > $1 ORDER BY id LIMIT 5 OFFSET $2", 1_000_000+j*50, k+1)
			c.same("SELECT id FROM t WHERE id < $1 ORDER BY id DESC LIMIT 5", 2_000_000+j)
			c.same("SELECT j FROM t WHERE k = $1 AND j >= $2 ORDER BY j DESC LIMIT 3", k, j)
		}
		c.looksUp("SELECT count(*), min(x) FROM t WHERE x > 17000")
	}
	check()
	c.looksUp("SELECT id FROM t WHERE id > 5 ORDER BY id LIMIT 5")
	write(3, 9000)
	check()
	c.Remove("t/p=2/a.parquet")
	for _, name := range []string{"kj", "ids", "xs", "jm"} {
		c.Exec("CALL dowser.refresh_index('" + name + "', 'incremental')")
	}
	write(4, 2000)
	check()
}

func TestWhatIsALookup(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT range::INT AS k, range / 2 AS f, DATE '2000-01-01' + range::INT % 999 AS day, to_days(1) AS span, 'v' || range % 9 AS v FROM range(150000)")
	c.Exec("CREATE INDEX ON t (k) INCLUDE (f, span, v)", "CREATE INDEX ON t (day) INCLUDE (k)", "CREATE VIEW small AS SELECT v AS w, k FROM t WHERE k < 20")
	for _, sql := range []string{
		"SELECT v FROM t WHERE k = 7.0", "SELECT v FROM t WHERE k = 7.5", "SELECT v FROM t WHERE k > 6.5 AND k < 8.5",
		"SELECT v FROM t WHERE k = 5000000000", "SELECT v FROM t WHERE k::int8 = 3 + 4", "SELECT v FROM t WHERE k = 1 AND k = 2",
		"SELECT count(*), sum(k), min(v) FROM t WHERE k < 0", "SELECT FROM t WHERE k = 3", "SELECT w FROM small WHERE k > 15",
		"SELECT k FROM t WHERE k < 5 LIMIT 0", "SELECT k FROM t WHERE k < 5 ORDER BY k LIMIT NULL OFFSET 3",
		"SELECT k FROM t WHERE day = timestamp '2000-01-03'", "SELECT k FROM t WHERE day < timestamp '2000-01-02 00:00:01'",
		"SELECT count(*) FROM t WHERE k < 9 LIMIT 1", "SELECT k FROM t WHERE k = ANY('{}'::int[])",
	} {
		c.looksUp(sql)
	}
	c.looksUp("SELECT v FROM t WHERE k = $1", nil)
	c.looksUp("SELECT v FROM t WHERE k = ANY($1)", nil)
	for _, sql := range []string{
		"SELECT count(*) FROM t WHERE k > 5", "SELECT span FROM t WHERE k = 1", "SELECT k + 1 FROM t WHERE k = 1",
		"SELECT sum(f) FROM t WHERE k < 9", "SELECT count(DISTINCT v) FROM t WHERE k < 20", "SELECT k FROM t WHERE k = 1 OR v = 'v9'",
		"SELECT day, v FROM t WHERE k = 1", "SELECT k FROM t WHERE k = 2147483647 + 1", "SELECT k FROM t WHERE k < 9 AND k < f",
		"SELECT k FROM (SELECT k FROM t WHERE k < 9 ORDER BY k LIMIT 3) s WHERE k > 1", "SELECT count(*) FROM t WHERE k < 9 HAVING count(*) > 9",
		"SELECT count(*) FROM (SELECT k FROM t WHERE k < 9 LIMIT 3) s", "SELECT k FROM t WHERE k = 1 LIMIT 0 - 1",
	} {
		if c.same(sql) {
			t.Errorf("%s is a lookup", sql)
		}
	}
}
