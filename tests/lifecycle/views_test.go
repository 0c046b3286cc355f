package lifecycle

import (
	"fmt"
	"strings"
	"testing"
)

const createView = "CREATE MATERIALIZED VIEW mv AS SELECT k % 2 AS odd, count(*) AS n, sum(v) AS total FROM t GROUP BY 1"

// sums checks the view's rows, by name and from a query on the table, and that the view gives them.
func (f *fixture) sums(each string, phrases ...string) {
	f.t.Helper()
	want, phrases := []string{"0|" + each, "1|" + each}, append(phrases, "Materialized View Scan using mv")
	f.Expect("SELECT * FROM mv ORDER BY 1", want, phrases...)
	f.Expect("SELECT k % 2, count(*), sum(v) FROM t GROUP BY 1 ORDER BY 1", want, phrases...)
}

func TestAViewFollowsItsTable(t *testing.T) {
	f := newFixture(t, byHand)
	f.want(createView)
	f.sums("100|50")
	f.add(2)
	f.sums("150|150", "1 appended file")
	f.want("REFRESH MATERIALIZED VIEW CONCURRENTLY mv; CALL dowser.verify_index('mv')")
	f.sums("150|150")
	f.Remove("t/1.parquet")
	f.sums("100|100", "Hybrid Scan")
	for _, upkeep := range []string{"refresh_index('mv', 'quick')", "optimize_index('mv', 'full')", "purge_index('mv')", "refresh_index('mv', 'full')"} {
		f.want("CALL dowser." + upkeep + "; CALL dowser.verify_index('mv')")
		f.sums("100|100")
	}
	f.another(byHand).want("SELECT sum(total) FROM mv", "200")

	f.want("ALTER MATERIALIZED VIEW mv SET (refresh = manual); SELECT reloptions FROM pg_class WHERE relkind = 'm'", "{refresh=manual}")
	f.fails("ALTER MATERIALIZED VIEW mv RENAME TO other", "0A000", "cannot be renamed")
	f.want("REFRESH MATERIALIZED VIEW mv WITH NO DATA")
	f.sums("100|100", "2 appended files")
	f.want("REFRESH MATERIALIZED VIEW mv; DROP MATERIALIZED VIEW mv")
	f.fails("TABLE mv", "42P01", "does not exist")
	f.want("CALL dowser.restore_index('mv')")
	f.sums("100|100")
}

func TestADamagedViewIsReadFromItsTable(t *testing.T) {
	f := newFixture(t, byHand)
	f.want(createView + "; SET dowser.indexes = force")
	for _, path := range f.dataFiles() {
		f.Remove(path)
	}
	if f.want("SELECT sum(total) FROM mv", "100"); !strings.Contains(strings.Join(f.notices, ""), `"mv"`) {
		t.Errorf("no warning names the view: %q", f.notices)
	}
	f.want("REFRESH MATERIALIZED VIEW mv")
	f.sums("100|50")
}

// A view's rows, and appended ones, must not raise errors that the query's own conditions keep it from.
func TestAViewRaisesNoErrorOfRowsThatDoNotCount(t *testing.T) {
	f := newFixture(t, byHand)
	f.want("CREATE MATERIALIZED VIEW mv AS SELECT v, sum(100 / (k + 1)) FROM t GROUP BY v")
	f.put("t/2.parquet", "SELECT * FROM (VALUES (-1, 2), (99, 3)) t(k, v)")
	f.Remove("t/0.parquet")
	f.Expect("SELECT sum(100 / (k + 1)) FROM t WHERE 6 / v <> 3", []string{"483"}, "using mv")
	f.fails("REFRESH MATERIALIZED VIEW mv", "22012", "division by zero")
}

func TestWhatCannotBeAViewIsRefusedByName(t *testing.T) {
	f := newFixture(t, byHand)
	f.want("CREATE VIEW plain AS TABLE t")
	for query, phrase := range map[string]string{
		"SELECT count(*) FROM t JOIN t u USING (k)":              "0A000 a join",
		"SELECT count(DISTINCT k) FROM t":                        "0A000 DISTINCT",
		"SELECT k, rank() OVER (ORDER BY k) FROM t GROUP BY k":   "0A000 window",
		"SELECT count(*) FROM t WHERE k IN (SELECT 1)":           "0A000 subquery",
		"SELECT sum(k ORDER BY v) FROM t":                        "0A000 ORDER BY",
		"SELECT stddev(k) FROM t":                                "0A000 stddev",
		"SELECT k FROM t":                                        "0A000 without GROUP BY",
		"SELECT 1":                                               "0A000 without a table",
		"SELECT count(*) FROM t UNION SELECT 1":                  "0A000 UNION",
		"SELECT count(*) FROM t VERSION AS OF 1":                 "0A000 AS OF",
		"SELECT count(*) FROM t GROUP BY ARRAY[k]":               "0A000 cannot group by",
		"SELECT count(*) FROM plain":                             "42809 not a table",
		"SELECT count(*) FROM t WHERE random() < 0.5":            "42P17 immutable",
		"SELECT count(*), now() FROM t":                          "42P17 immutable",
		"SELECT count(*) FROM t HAVING count(*) > 10 * random()": "42P17 immutable",
	} {
		code, phrase, _ := strings.Cut(phrase, " ")
		f.fails("CREATE MATERIALIZED VIEW mv AS "+query, code, phrase)
	}
	f.want("SELECT count(*) FROM dowser.indexes", "0")
}

func TestAViewServesThePast(t *testing.T) {
	f := withoutTable(t)
	table := newDeltaTable(f)
	table.commit(0, 100)
	table.commit(0, 100)
	f.want(createView)
	table.commit(0, 100)
	f.want("REFRESH MATERIALIZED VIEW mv")
	for version, want := range []string{"100|0", "200|100", "300|300"} {
		f.Expect(fmt.Sprint("SELECT count(v), sum(v) FROM t VERSION AS OF ", version), []string{want}, "using mv")
	}
}

func TestAViewOfLocalDaysServesOnlyItsZone(t *testing.T) {
	f := newFixture(t, byHand)
	f.put("e/0.parquet", "SELECT TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_hours(range) AS at FROM range(24)")
	const query = "SELECT n FROM days ORDER BY day"
	f.Exec("SET TimeZone = 'Asia/Tokyo'", "CREATE MATERIALIZED VIEW days AS SELECT date_trunc('day', at) AS day, count(*) AS n FROM e GROUP BY 1")
	f.Expect(query, []string{"15", "9"}, "using days")
	f.Exec("SET TimeZone = 'UTC'")
	f.Expect(query, []string{"24"}, "Seq Scan")
}
