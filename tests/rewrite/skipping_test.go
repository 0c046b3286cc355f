package rewrite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// scatteredLake has t(id, name, tag, note, part) in six files, two in each partition. File n has the ids
// that leave n when divided by 6, so all have nearly the same bounds, and the tags 'a', 'z' and 'm' || n.
func scatteredLake(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	for n := range 6 {
		writeScattered(l, n)
	}
	return l
}

func writeScattered(l *harness.Lake, n int) {
	l.Write(fmt.Sprintf("t/part=%d/%d.parquet", n/2, n),
		fmt.Sprintf("SELECT (6 * i + %[1]d)::INT id, 'Name%[1]d-' || i AS name, ['a', 'z', 'm%[1]d'][i %% 3 + 1] tag, 'n' || i note FROM range(100) r(i)", n))
}

// expectVerbose checks what EXPLAIN VERBOSE says when cost decides.
func expectVerbose(t *testing.T, l *harness.Lake, sql string, phrases ...string) {
	t.Helper()
	l.Exec("SET dowser.indexes = on")
	plan := l.Plan("(VERBOSE) " + sql)
	for _, phrase := range phrases {
		if !strings.Contains(plan, phrase) {
			t.Errorf("%s\nplan lacks %q:\n%s", sql, phrase, plan)
		}
	}
}

func TestSketchesSkipFiles(t *testing.T) {
	l := scatteredLake(t)
	l.Exec("CREATE INDEX ids ON t USING skipping (id bloom (false_positive_rate = 0.0001), lower(name))", "CREATE INDEX tags ON t USING skipping (tag valuelist)")
	for _, c := range []struct {
		where, count string
		files        int
	}{
		{"id = 301", "1", 1},
		{"id = 301::bigint", "1", 1},
		{"id = 301.00", "1", 1},
		{"id = 301.5", "0", 0},
		{"id IN (301, 302, NULL)", "2", 2},
		{"id = ANY ('{301, 307}')", "2", 1},
		{"lower(name) = 'name4-7'", "1", 1},
		{"lower(name) LIKE 'name4%'", "100", 1},
		{"tag = 'm3'", "33", 1},
		{"tag BETWEEN 'b' AND 'm1'", "66", 2},
		{"tag NOT IN ('a', 'z', 'm0')", "165", 5},
		{"id = 301 AND tag = 'm3'", "0", 0},
		{"id = 301 OR tag = 'm3'", "34", 2},
		{"part = 2 OR id = 301", "201", 3},
		{"(part = 0 AND id = 304) OR (part = 2 AND id = 305)", "1", 1},
		// Near misses, in which one arm can be true in any file.
		{"id = 301 OR note = 'n7'", "7", 6},
		{"id = 301 OR length(note) = 2", "61", 6},
		{"id <> 301", "599", 6},
		{"NOT (id = 301 AND tag = 'm3')", "600", 6},
		{"id BETWEEN 301 AND 302", "2", 6},
		{"upper(name) = 'NAME4-7'", "1", 6},
	} {
		l.Expect("SELECT count(*) FROM t WHERE "+c.where, rows(c.count), fmt.Sprintf("Files: %d of 6", c.files))
	}
	l.Expect("SELECT name FROM t WHERE id = 301", rows("Name1-50"), "[SkipFilesRule]", "Skipped: 5 files using ids (version 2)")
	l.Expect("SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.id = 301", rows("1"), "on t b  [SkipFilesRule]")
	l.Expect("SELECT count(*) FROM t a LEFT JOIN t b ON a.id = b.id + 1 WHERE b.id = 301 OR b.id IS NULL", rows("2"))
	expectVerbose(t, l, "SELECT * FROM t WHERE id = 301 OR tag = 'm3'", "1. ids and tags  [SkipFilesRule]", "(chosen)")
	expectVerbose(t, l, "SELECT * FROM t WHERE id = 301 OR note = 'n7'", "ids  [NOTHING_SKIPPED]", "tags  [NO_FILTER_ON_SKETCH]")
	expectVerbose(t, l, "SELECT * FROM t WHERE note = 'n7'", "Remedy: CREATE INDEX ON t USING skipping (note bloom)")
	l.Expect("SELECT name, uses > 0 FROM dowser.indexes ORDER BY 1", rows("ids|t", "tags|t"))
	l.Expect("SELECT indexdef FROM pg_indexes WHERE indexname = 'ids'",
		rows("CREATE INDEX ids ON public.t USING skipping (id bloom (false_positive_rate=0.0001), lower(name) minmax)"))
	l.Expect("SELECT amname, indnkeyatts FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam WHERE relname = 'ids'", rows("skipping|2"))

	// A covering index and the sketches have seen different files.
	l.Exec("CREATE INDEX ix ON t (id) INCLUDE (name)")
	writeScattered(l, 6)
	writeScattered(l, 7)
	l.Expect("SELECT name FROM t WHERE tag = 'm7' AND id = 19", rows("Name7-2"))
	expectVerbose(t, l, "SELECT * FROM t WHERE tag = 'm7'", "Files: 2 of 8", "Skipped: 6 files using tags (version 2, 2 files unseen)")
	l.Exec("CALL dowser.refresh_index('ids')")
	for _, ix := range []string{"ids", "tags"} {
		l.Exec("CALL dowser.verify_index('" + ix + "')")
	}
	l.Expect("SELECT upper(name) FROM t WHERE id = 301 ORDER BY 1", rows("NAME1-50", "NAME7-49"))
	l.Expect("SELECT count(upper(name)) FROM t WHERE id IN (301, 302, 303, 304)", rows("5"), "using ix", "1 of 2 appended files", "Skipped: 1 file using ids")
}

// Each value is alone in its file, beside two that widen the file's bounds.
func TestSketchesOfEveryType(t *testing.T) {
	l := harness.NewLake(t)
	columns := []struct{ name, stored, low, high, first, second, equal string }{
		{"i2", "SMALLINT", "-9", "9", "-1", "2", "-1::bigint"},
		{"n", "DECIMAL(9,2)", "-9", "9", "1.50", "0", "1.5000"},
		{"wide", "DECIMAL(38,4)", "-1e30", "1e30", "100000000000000000000.5", "1", "100000000000000000000.50"},
		{"zero", "DOUBLE", "-9", "9", "-0.0", "1", "0"},
		{"nan", "FLOAT", "-9", "9", "NaN", "1", "'NaN'"},
		{"f4", "FLOAT", "-9", "9", "0.5", "0.1", "0.5::float8"},
		{"s", "VARCHAR", "", "ü", "é ", "é", "'é '"},
		{"b", "BLOB", "", `\xFF\xFF`, `\xFF`, `\x00`, `'\xff'`},
		{"d", "DATE", "-infinity", "infinity", "1969-12-31", "2000-01-01", "timestamp '1969-12-31'"},
		{"ts", "TIMESTAMP", "-infinity", "infinity", "2000-01-01", "2000-01-01 00:00:01", "date '2000-01-01'"},
		{"tz", "TIMESTAMPTZ", "1999-01-01", "2001-01-01", "2000-01-01 00:00+00", "2000-01-02", "'2000-01-01 01:00+01'"},
		{"tm", "TIME", "00:00", "23:00", "12:00", "13:00", "'12:00'"},
		{"iv", "INTERVAL", "0 days", "9 years", "1 month", "31 days", "'30 days'"},
		{"u", "UUID", strings.Repeat("0", 32), strings.Repeat("f", 32), strings.Repeat("9", 32), strings.Repeat("1", 32), "'" + strings.Repeat("9", 32) + "'"},
	}
	var first, second, nulls []string
	for _, c := range columns {
		file := func(v string) string {
			return fmt.Sprintf("unnest(['%s', '%s', '%s']::%s[]) %s", c.low, v, c.high, c.stored, c.name)
		}
		first, second, nulls = append(first, file(c.first)), append(second, file(c.second)), append(nulls, "NULL::"+c.stored+" "+c.name)
	}
	for name, values := range map[string][]string{"first": first, "second": second, "nulls": nulls} {
		l.Write("t/"+name+".parquet", "SELECT "+strings.Join(values, ", "))
	}
	l.Write("t/empty.parquet", "SELECT "+strings.Join(nulls, ", ")+" WHERE false")
	for _, method := range []string{"bloom", "valuelist", "minmax"} {
		var sketches []string
		for _, c := range columns {
			sketches = append(sketches, c.name+" "+method)
		}
		l.Exec("CREATE INDEX ix ON t USING skipping ("+strings.Join(sketches, ", ")+")", "CALL dowser.verify_index('ix')")
		for _, c := range columns {
			phrases := []string{"SkipFilesRule", "Files: 1 of 4"}
			if method == "minmax" && c.name != "nan" {
				phrases[1] = "Files: 2 of 4"
			}
			l.Expect(fmt.Sprintf("SELECT count(*) FROM t WHERE %s = %s", c.name, c.equal), rows("1"), phrases...)
		}
		l.Expect("SELECT count(*) FROM t WHERE iv IS NULL", rows("1"), "Files: 1 of 4")
		l.Expect("SELECT count(*) FROM t WHERE nan > 100", rows("1"))
		l.Expect("SELECT count(*) FROM t WHERE f4 = 0.1::float8", rows("0"))
		l.Exec("DROP INDEX ix")
	}
}

func TestSketchesPastTheirLimits(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/many.parquet", "SELECT 2 * i k, repeat('é', 600) || i s, 'NaN'::DOUBLE f FROM range(1001) r(i)")
	l.Write("t/few.parquet", "SELECT 2 * i k, 'a' s, i::DOUBLE f FROM range(1000) r(i)")
	l.Exec("CREATE INDEX ix ON t USING skipping (k valuelist, lower(s), f)", "CALL dowser.verify_index('ix')")
	l.Expect("SELECT count(*) FROM t WHERE k = 7", rows("0"), "Files: 1 of 2")
	l.Expect("SELECT count(*) FROM t WHERE k = 8", rows("2"), "Files: 2 of 2")
	for _, end := range []string{"0", "999"} {
		l.Expect("SELECT count(*) FROM t WHERE lower(s) = '"+strings.Repeat("é", 600)+end+"'", rows("1"), "Files: 1 of 2")
	}
	l.Expect("SELECT count(*) FROM t WHERE f > 1000", rows("1001"), "Files: 1 of 2")
	l.Expect("SELECT count(*) FROM t WHERE f < 10", rows("10"), "Files: 1 of 2")
}

func TestSketchesOfFilesWithDeletedRows(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.delete("a", 5)
	d.Exec("CREATE INDEX ix ON t USING skipping (v bloom)")
	d.Expect("SELECT k FROM t WHERE v = 50", nil, "Files: 0 of 2")
	d.Expect("SELECT k FROM t VERSION AS OF 0 WHERE v = 50", rows("5"), "Files: 1 of 2", "1 file unseen")
	d.delete("b", 7)
	d.Expect("SELECT k FROM t WHERE v = 60", rows("6"), "Files: 1 of 2")
	d.Expect("SELECT k FROM t WHERE v = 1070", nil, "Files: 1 of 2")
	d.Exec("CALL dowser.refresh_index('ix')", "CALL dowser.verify_index('ix')")
	d.Expect("SELECT k FROM t WHERE v = 1070", nil, "Files: 0 of 2")
	d.Expect("SELECT k FROM t VERSION AS OF 1 WHERE v = 1070", rows("107"), "Files: 1 of 2", "using ix (version 2)")
	d.Expect("SELECT k FROM t VERSION AS OF 1 WHERE v = 60", rows("6"), "Files: 1 of 2")
}
