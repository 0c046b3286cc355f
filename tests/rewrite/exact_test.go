package rewrite

import (
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// At the scale of the other side, a column's value or the constant would need over 38 digits.
func TestWideComparisonsHaveOneAnswerWithOrWithoutALookup(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", `SELECT id, d::DECIMAL(38,10) AS d, n::BIGINT AS n FROM (VALUES
		(1, '-9999999999999999999999999999.9999999999', '-9223372036854775808'), (2, '-0.1', '-1'), (3, '0.1', '0'),
		(4, '1', '1'), (5, '9999999999999999999999999999.9999999999', '9223372036854775807'), (6, NULL, NULL)) t(id, d, n)`)
	l.Exec("CREATE INDEX by_d ON t (d) INCLUDE (id)", "CREATE INDEX by_n ON t (n) INCLUDE (id)")
	const huge, half = "100000000000000000000000000000", "0.500000000000000000000001"
	for cond, want := range map[string][]string{
		"d > 0.100000000001":                  rows("4", "5"),
		"d >= 0.100000000001":                 rows("4", "5"),
		"d >= 0.100000000000":                 rows("3", "4", "5"),
		"d < 0.100000000001":                  rows("1", "2", "3"),
		"d <= -0.100000000001":                rows("1"),
		"-0.100000000001 < d":                 rows("2", "3", "4", "5"),
		"d = 0.100000000001":                  nil,
		"d < " + huge:                         rows("1", "2", "3", "4", "5"),
		"d >= " + huge:                        nil,
		"d > -" + huge:                        rows("1", "2", "3", "4", "5"),
		"d <= -" + huge:                       nil,
		"d IN (1, 0.100000000001)":            rows("4"),
		"d IN (0.100000000001, " + huge + ")": nil,
		"d = ANY (ARRAY[1, 0.100000000001])":  rows("4"),
		"n < " + half:                         rows("1", "2", "3"),
		"n > -" + half:                        rows("3", "4", "5"),
		"n > -9 AND n <> " + half:             rows("2", "3", "4", "5"),
	} {
		l.Expect("SELECT id FROM t WHERE "+cond+" ORDER BY id", want, "Lookup")
	}
	l.Expect("SELECT d = 0.100000000001, d <> 0.100000000001, d NOT IN (1, 0.100000000001), d IN (0.100000000001, NULL) FROM t WHERE id > 4 ORDER BY id",
		rows("f|t|t|NULL", "NULL|NULL|NULL|NULL"))
}
