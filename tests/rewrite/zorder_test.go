package rewrite

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestZOrderServesAnyKey(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/0.parquet", "SELECT nullif(i % 10, 9) a, CASE WHEN i = 0 THEN 'NaN'::DOUBLE ELSE i // 10 END b, 'S' || i s, i v, -i extra FROM range(100) r(i)")
	l.Exec("CREATE INDEX ix ON t USING zorder (a, b, lower(s)) INCLUDE (v)", "CALL dowser.verify_index('ix')")
	const used = "[ZOrderRule]"
	l.Expect("SELECT sum(v) FROM t WHERE a = 1", rows("460"), used)
	l.Expect("SELECT sum(v) FROM t WHERE a IS NULL", rows("540"), used)
	l.Expect("SELECT count(*), min(v) FROM t WHERE b > 8", rows("11|0"), used)
	l.Expect("SELECT v FROM t WHERE a = 1 AND b = 2", rows("21"), used)
	l.Expect("SELECT count(v) FROM t WHERE a = 1 OR b = 2", rows("19"), used)
	l.Expect("SELECT v FROM t WHERE lower(s) = 's42'", rows("42"), used)
	l.Expect("SELECT v FROM t WHERE a = 77", nil, used, "Files: 0 of 1")
	l.Expect("SELECT v FROM t WHERE a >= 0 ORDER BY a, v LIMIT 2", rows("0", "10"), used)
	l.Expect("SELECT count(*) FROM t WHERE a = 1 OR v = 2", rows("11"), "Seq Scan")
	l.Expect("SELECT extra FROM t WHERE a = 1 AND b = 2", rows("-21"), "Seq Scan")
	expectVerbose(t, l, "SELECT v FROM t WHERE a = 1 OR v = 2", "[NO_FILTER_ON_ANY_KEY]", "a, b, lower(s)")
	expectVerbose(t, l, "SELECT extra FROM t WHERE b = 2", "[MISSING_COLUMNS]", "USING zorder (a, b, lower(s)) INCLUDE (v, extra)")

	l.Write("t/1.parquet", "SELECT 1::BIGINT a, 2::DOUBLE b, 'x' s, 1000::BIGINT v, 0::BIGINT extra")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "1 appended file")
	l.Exec("CALL dowser.refresh_index('ix')")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "Files: 2 of 2")
	l.Exec("CALL dowser.optimize_index('ix')", "CALL dowser.verify_index('ix')")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "Files: 1 of 1")
}

func TestZOrderLeavesOutDeletedRows(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec("CREATE INDEX ix ON t USING zorder (k, s) WHERE v > 0")
	d.delete("a", 2)
	d.Expect("SELECT s FROM t WHERE k < 4 AND v > 0 ORDER BY 1", rows("s1", "s3"), "ZOrderRule", "Excluding: 1 deleted row")
	d.Expect("SELECT s FROM t WHERE k < 4 ORDER BY 1", rows("s0", "s1", "s3"), "Seq Scan")
	d.Expect("SELECT k FROM t VERSION AS OF 0 WHERE s = 's2' AND v > 0", rows("2"), "ZOrderRule")
}

// A range of 1% of either key must leave most row groups unread, however the keys are distributed.
func TestZOrderSkipsRowGroupsUnderSkew(t *testing.T) {
	l := harness.NewLake(t)
	// Of 64 row groups, a third of the rows have a = 0, and most of b's range holds a few rows.
	l.Write("t/0.parquet", `SELECT CASE WHEN i % 3 = 0 THEN 0 ELSE i END a, exp(i * 648055 % 1048576 / 20000) b FROM range(1048576) r(i)`)
	l.Exec("CREATE INDEX ix ON t USING zorder (a, b)", "SET dowser.indexes = on")
	for where, want := range map[string]string{"a BETWEEN 1 AND 15000": "10000", "b BETWEEN 485177324 AND 799922175": "10000"} {
		sql := "SELECT count(a + b) FROM t WHERE " + where
		got, err := l.Query(sql)
		plan := l.Plan("ANALYZE " + sql)
		read := regexp.MustCompile(`from (\d+) row groups`).FindStringSubmatch(plan)
		if err != nil || !slices.Equal(got, rows(want)) || !strings.Contains(plan, "ZOrderRule") || read == nil {
			t.Fatalf("%s gave %q, %v by\n%s", sql, got, err, plan)
		}
		if groups, _ := strconv.Atoi(read[1]); groups > 16 {
			t.Errorf("%s reads too much:\n%s", sql, plan)
		}
	}
}
