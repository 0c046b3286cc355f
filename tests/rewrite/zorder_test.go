package rewrite

import (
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
	l.Expect("SELECT v FROM t WHERE a = 77", nil, used, "Files: 0 of 1")
	l.Expect("SELECT v FROM t WHERE a >= 0 ORDER BY a, v LIMIT 2", rows("0", "10"), used)
	l.Expect("SELECT count(*) FROM t WHERE a = 1 OR v = 2", rows("11"), "Seq Scan")
	l.Expect("SELECT extra FROM t WHERE a = 1 AND b = 2", rows("-21"), "Seq Scan")
	expectVerbose(t, l, "SELECT v FROM t WHERE a = 1 OR v = 2", "[NO_FILTER_ON_ANY_KEY]", "a, b, lower(s)")

	l.Write("t/1.parquet", "SELECT 1::BIGINT a, 2::DOUBLE b, 'x' s, 1000::BIGINT v, 0::BIGINT extra")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "1 appended file")
	l.Exec("CALL dowser.refresh_index('ix')")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "Files: 2 of 2")
	l.Exec("CALL dowser.optimize_index('ix')", "CALL dowser.verify_index('ix')")
	l.Expect("SELECT sum(v) FROM t WHERE b = 2", rows("1245"), used, "Files: 1 of 1")
}
