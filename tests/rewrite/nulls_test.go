package rewrite

import (
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// Each condition is NULL for row 2, whose columns are not, and statistics show that it is never false.
func TestAConditionThatIsTrueOrNullDropsItsNulls(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", `FROM (VALUES (1, 'a', {'x': true, 'i': 1, 's': 'a'}), (2, 'ab', {'x': NULL, 'i': NULL, 's': NULL}),
		(3, 'ac', {'x': true, 'i': 2, 's': 'a'})) v(id, u, r)`)
	for _, condition := range []string{
		"(r).x", "(r).x = true", "(r).x OR (r).x", "(r).i IN (1, 2, 7)", "(r).i > 0", "(r).i = ANY ('{1,2}')", "(r).s LIKE 'a%'", "starts_with((r).s, 'a')",
		"nullif(u, 'ab') LIKE 'a%'", "(nullif(u, 'ab') LIKE 'a%') = true", "NOT (nullif(u, 'ab') NOT LIKE 'a%')", "nullif(u, 'ab') <> 'z'",
		"CASE WHEN id <> 2 THEN 'a' END IN ('a', 'c')", "CASE WHEN u <> 'ab' THEN u END LIKE 'a%' OR u = 'z'",
	} {
		l.Expect("SELECT id FROM (SELECT * FROM t WHERE "+condition+" OFFSET 0) q WHERE r::text <> '' ORDER BY id", []string{"1", "3"})
	}
	const made = "SELECT id, nullif(u, 'ab') AS n FROM t"
	for _, from := range []string{
		"SELECT id FROM (" + made + ") q WHERE",
		"WITH q AS (" + made + ") SELECT id FROM q WHERE",
		"SELECT id FROM (SELECT id, u AS n FROM t WHERE id = 1 UNION " + made + ") q WHERE",
		"SELECT id FROM (SELECT min(id) AS id, nullif(u, 'ab') AS n FROM t GROUP BY 2) q WHERE",
		"SELECT q.id FROM t LEFT JOIN (" + made + ") q ON q.id = t.id WHERE",
	} {
		l.Expect(from+" n LIKE 'a%' ORDER BY 1", []string{"1", "3"})
	}
	l.Expect("SELECT count(q.id) FROM t LEFT JOIN t q ON q.id = t.id AND nullif(q.u, 'ab') LIKE 'a%'", []string{"2"})

	l.Exec("CREATE INDEX ix ON t (id) WHERE nullif(u, 'ab') LIKE 'a%'")
	l.Expect("SELECT id FROM t WHERE nullif(u, 'ab') LIKE 'a%' ORDER BY id", []string{"1", "3"}, "using ix")
}
