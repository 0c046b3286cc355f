package lookup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// again runs a query in each of the ways that leave a plan in the cache, and fails unless all give the rows.
func (c checker) again(sql string, want ...string) {
	c.t.Helper()
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeSimpleProtocol} {
		for range 2 {
			got, err := c.Query(sql, mode)
			if err != nil {
				got = []string{err.Error()}
			}
			if !slices.Equal(got, want) {
				c.t.Errorf("%s (%s)\n got %q\nwant %q", sql, mode, got, want)
			}
		}
	}
}

func TestCachedPlansFollowFilesAndIndexes(t *testing.T) {
	c := newChecker(t)
	const query = "SELECT v FROM t WHERE k = 7 ORDER BY v"
	c.Write("t/a.parquet", "SELECT range::INT AS k, 'a' AS v FROM range(5000)")
	c.Exec("PREPARE p AS " + query)
	expect := func(index string, want ...string) {
		t.Helper()
		c.again(query, want...)
		c.again("EXECUTE p", want...)
		plan := c.Plan("EXECUTE p")
		if strings.HasPrefix(plan, "Lookup") != (index != "") || index != "" && !strings.Contains(plan, "using "+index) {
			t.Errorf("want a lookup in %q:\n%s", index, plan)
		}
	}
	expect("", "a")
	c.Exec("CREATE INDEX wide ON t (k, v)")
	expect("wide", "a")
	c.Write("t/b.parquet", "SELECT 7 AS k, 'b' AS v")
	expect("wide", "a", "b")
	c.Exec("CREATE INDEX narrow ON t (k) INCLUDE (v)")
	expect("narrow", "a", "b")
	c.Write("t/b.parquet", "SELECT 7 AS k, 'c' AS v")
	expect("narrow", "a", "c")
	c.Exec("SET dowser.indexes = off")
	expect("", "a", "c")
	c.Exec("RESET dowser.indexes", "DROP INDEX narrow")
	expect("wide", "a", "c")

	c.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	expect("wide", "a", "c")
	c.Write("t/d.parquet", "SELECT 7 AS k, 'd' AS v")
	c.through(c.Connect()).again(query, "a", "c", "d")
	expect("wide", "a", "c")
	c.Exec("COMMIT")
	expect("wide", "a", "c", "d")

	c.Write("t/e.parquet", "SELECT 7::BIGINT AS k, 'e' AS v") // The key no longer has the index's type.
	expect("", "a", "c", "d", "e")
}

func TestCachedPlansFollowNames(t *testing.T) {
	c := newChecker(t)
	write := func(path, v string) { c.Write(path, fmt.Sprintf("SELECT 7 AS k, '%s' AS v", v)) }
	write("t.parquet", "public")
	c.Write("sales/other/a.parquet", "SELECT 1 AS unlike")
	c.Exec("CREATE VIEW inside AS SELECT k, v FROM t", "CREATE VIEW outside AS SELECT * FROM inside")
	const onTable, onView = "SELECT v FROM t WHERE k = 7", "SELECT v FROM outside WHERE k = 7"
	c.again(onView, "public")
	c.Exec("CREATE OR REPLACE VIEW inside AS SELECT k, upper(v) AS v FROM t")
	c.again(onView, "PUBLIC")
	c.Exec("DROP VIEW outside")
	c.again(onView, `ERROR: relation "outside" does not exist (SQLSTATE 42P01)`)

	neighbour := c.through(c.Connect())
	c.Exec("SET search_path = sales, public")
	c.again(onTable, "public")
	write("sales/t/a.parquet", "sales")
	c.again(onTable, "sales")
	neighbour.again(onTable, "public")
	c.Remove("sales/t/a.parquet")
	c.Remove("sales/t")
	c.again(onTable, "public")
}

func TestCachedPlansFollowSettingsAndTime(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT TIMESTAMPTZ '2024-01-01 00:00+00' + to_hours(range) AS moment, range AS n FROM range(5000)")
	c.Exec("CREATE INDEX ON t (moment) INCLUDE (n)")
	for zone, hour := range map[string]string{"UTC": "24", "Asia/Tokyo": "15", "America/New_York": "29"} {
		c.Exec("SET TimeZone = '"+zone+"'", "SET application_name = '"+zone+"'")
		c.again("SELECT n FROM t WHERE moment = '2024-01-02'", hour)
		c.again("SELECT n FROM t WHERE moment = timestamptz '2024-01-02'", hour)
		c.again("SELECT n FROM t WHERE moment = date '2024-01-02'", hour)
		c.again("SELECT current_setting('application_name') FROM t WHERE n = 1", zone)
	}
	for _, sql := range []string{"SELECT now() FROM t WHERE n = 1", "SELECT 'now'::timestamptz FROM t WHERE n = 1"} {
		first, err := c.Query(sql)
		c.Check(err)
		second, err := c.Query(sql)
		c.Check(err)
		if slices.Equal(first, second) {
			t.Errorf("%s gave %q twice", sql, first)
		}
	}
}

func TestLiteralsAndParametersKeepTheirTypes(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT range::INT AS k, (range / 4)::DECIMAL(9, 2) AS d FROM range(5000)")
	c.Exec("CREATE INDEX ON t (k) INCLUDE (d)", "CREATE INDEX ON t (d) INCLUDE (k)", "PREPARE p (numeric) AS SELECT k, $1 FROM t WHERE d = $1")
	for _, literal := range []string{"6", "6.0", "'6'", "+6", "6e0"} {
		c.again("SELECT d FROM t WHERE k = "+literal, "1.50")
	}
	for _, literal := range []string{"6.5", "-6", "4294967302", "18446744073709551622"} {
		c.again("SELECT d FROM t WHERE k = " + literal)
	}
	c.again("SELECT d FROM t WHERE k = '6.0'", `ERROR: invalid input syntax for type integer: "6.0" (SQLSTATE 22P02)`)
	c.again("SELECT k, d FROM t WHERE k < 2 ORDER BY 1 DESC LIMIT 1", "1|0.25")
	c.again("SELECT k, d FROM t WHERE k < 3 ORDER BY 2 LIMIT 2", "0|0.00", "1|0.25")
	c.again("EXECUTE p (1.5)", "6|1.5")
	c.again("EXECUTE p (1.250)", "5|1.250")
	c.again("EXECUTE p (1.251)")
}
