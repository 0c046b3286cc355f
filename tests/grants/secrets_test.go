package grants

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// world is all that is kept from the role ann. Each name and text in it has "canary".
type world struct {
	column, folder, table, word string
	// order gives the hidden number of each id.
	order string
	// columns lays out the table staff.
	columns string
	indexes []string
	// cuts are the ids at which its folders begin and end.
	cuts []int
}

var worlds = []world{
	{
		column: "canary_pay", folder: "canary_site", table: "canary_vault", word: "canary one", order: "id", columns: "id, name, canary_pay, note",
		indexes: []string{"(canary_pay) INCLUDE (id, name)", "(name) INCLUDE (id, canary_pay)", "(id) WHERE canary_pay > 5", "USING skipping (name, canary_pay)"},
		cuts:    []int{1, 21, 41},
	},
	{
		column: "canary_age", folder: "canary_unit", table: "canary_safe", word: "canary two, and longer", order: "41 - id",
		columns: "canary_age, note, id, 0 AS canary_more, name", indexes: []string{"(name, canary_age) INCLUDE (id)"},
		cuts: []int{1, 11, 25, 41},
	},
}

// build makes the lake of a world. ann reads id and name of five tables, and all of some views.
func (w world) build(t *testing.T) *harness.Lake {
	l := lakeWithMetastore(t, "ann")
	rows := func(from, to int) string {
		return fmt.Sprintf("SELECT %s FROM (SELECT id::int AS id, 'n' || id %% 7 AS name, (%s)::int AS %s, '%s' AS note FROM range(%d, %d) r(id))",
			w.columns, w.order, w.column, w.word, from, to)
	}
	part := func(table string, n int) string { return fmt.Sprintf("%s/%s=%s %d/", table, w.folder, w.word, n) }
	for i, end := range w.cuts[1:] {
		l.Write(part("staff", i)+"a.parquet", rows(w.cuts[i], end))
	}
	l.Write(w.table+".parquet", rows(1, 3))
	l.Write("flat/part-1.parquet", rows(1, 3))
	l.Write(part("broken", 1)+"a.parquet", rows(1, 3))
	l.Put("sheet.csv", fmt.Appendf(nil, "id,name,%s\n1,ann,5\n", w.column))
	l.AddUsers("ann")
	l.Exec(
		"CREATE FOREIGN TABLE sheet (id int, name text, "+w.column+" int) SERVER lake OPTIONS (location 'sheet.csv')",
		"CREATE TABLE parted (id int, name text, "+w.folder+" text) PARTITION BY LIST ("+w.folder+") WITH (location = 'staff')",
		"CALL dowser.add_partition('parted', '"+w.folder+"="+w.word+" 0')", "CALL dowser.add_partition('parted', '"+w.folder+"="+w.word+" 1')",
		"CREATE INDEX by_id ON staff (id) INCLUDE (name)",
		"CREATE MATERIALIZED VIEW canary_totals AS SELECT name, count(*), sum("+w.column+") FROM staff GROUP BY name",
		// Rows 1 to 20 show. The condition is one that the engine would rather leave for last.
		"CREATE VIEW juniors AS SELECT id, name FROM staff WHERE md5(note || id) IN (SELECT md5(note || id) FROM staff WHERE id <= 20) AND "+w.column+" > 0",
		"CREATE VIEW failing AS SELECT id, note::int AS number FROM staff",
		"CREATE VIEW orphan AS SELECT id, "+w.column+" AS number FROM "+w.table,
		"CREATE VIEW narrow AS SELECT id, "+w.column+" FROM staff",
		"COMMENT ON COLUMN staff."+w.column+" IS '"+w.word+"'", "COMMENT ON TABLE "+w.table+" IS '"+w.word+"'",
		"GRANT SELECT (id, name), MAINTAIN ON staff, flat, broken, sheet, parted TO ann", "GRANT EXECUTE ON PROCEDURE dowser.discover TO ann", "GRANT SELECT ON juniors, failing, orphan TO ann",
		"GRANT SELECT (id) ON narrow TO ann", "GRANT CREATE ON SCHEMA public TO ann",
		"SELECT "+w.column+" FROM staff WHERE "+w.column+" = 3", "SELECT * FROM "+w.table, "PREPARE last AS SELECT '"+w.word+"'")
	for _, definition := range w.indexes {
		l.Exec("CREATE INDEX ON staff " + definition)
	}
	l.Write(part("broken", 2)+"a.parquet", "SELECT 1 AS id, 'x' AS name, DATE '2020-01-01' AS "+w.column)
	l.Put("sheet.csv", fmt.Appendf(nil, "id,name,%s\n1,ann,%q\n", w.column, w.word))
	l.Write(w.table+".parquet", "SELECT 1 AS id")
	l.Exec("SELECT 1 -- " + w.word)
	return l
}

// guesses are tried with the hidden names of both worlds, as § for a column and ¶ for a table.
var guesses = []string{
	"SELECT § FROM staff", "SELECT staff.§ FROM staff", "SELECT §.x FROM staff", "SELECT name FROM staff WHERE § > 3", "SELECT § FROM narrow",
	"SELECT (SELECT § FROM staff LIMIT 1) FROM (SELECT 7 AS §) x", "SELECT id AS § FROM staff GROUP BY § ORDER BY § LIMIT 1",
	"SELECT 1 FROM staff JOIN (SELECT 1 AS §) x USING (§)", "SELECT § FROM staff § LIMIT 1", "COPY staff (§) TO STDOUT",
	"SELECT * FROM ¶", "SELECT * FROM ¶ VERSION AS OF 0", "SELECT '¶'::regclass", "SELECT to_regclass('¶')", "SELECT pg_relation_size('¶')",
	"SELECT has_column_privilege('staff', '§', 'SELECT')", "SELECT has_table_privilege('¶', 'SELECT')",
	"SELECT to_regclass('staff_§_id_name_idx')", "DROP INDEX staff_§_id_name_idx", "CALL dowser.verify_index('staff_§_id_name_idx')",
	"CREATE INDEX ON staff (§)", "CREATE INDEX ON ¶ (id)", "CALL dowser.what_if('CREATE INDEX ON staff (id) WHERE § > 1')",
	"CREATE VIEW mine AS SELECT § FROM staff", "CREATE FUNCTION f() RETURNS int RETURN (SELECT max(§) FROM staff)",
	"CREATE MATERIALIZED VIEW mine AS SELECT max(§) FROM staff", "CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '¶.parquet')",
	"COMMENT ON COLUMN staff.§ IS 'x'", "COMMENT ON COLUMN narrow.§ IS 'x'", "COMMENT ON TABLE ¶ IS 'x'", "GRANT SELECT (§) ON staff TO ann", "REVOKE SELECT (§) ON narrow FROM ann",
	"GRANT SELECT ON ¶ TO ann", "ALTER FOREIGN TABLE sheet DROP COLUMN §", "ALTER FOREIGN TABLE sheet RENAME § TO x", "DROP FOREIGN TABLE ¶", "DROP VIEW ¶",
	"SELECT * FROM dowser.partitions('¶')", "SELECT * FROM dowser.partitions('parted', filter => '§ = 1')", "CALL dowser.drop_partitions('parted', '§ = 1')",
	"SELECT * FROM dowser.search('§')", "SELECT * FROM dowser.search('¶')",
}

// plannable queries are also explained in every way.
var plannable = []string{
	"SELECT id, name FROM staff WHERE name = 'n3' ORDER BY id", "SELECT name FROM staff WHERE id = 3", "SELECT name, count(*) FROM staff GROUP BY 1 ORDER BY 1",
	"SELECT count(*) FROM staff", "SELECT min(a.id) FROM staff a JOIN staff b ON a.id = b.id WHERE b.name = 'n1'",
	"SELECT string_agg(id::text, '') FROM staff WHERE name = 'n3' AND id % 100 < 11", // In the order in which they are read.
	"SELECT name FROM juniors WHERE id = 3", "SELECT id FROM broken", "SELECT id FROM sheet", "SELECT * FROM orphan", "SELECT * FROM failing", "SELECT max(id) FROM narrow",
}

var attempts = []string{
	"SELECT * FROM staff", "SELECT name::int FROM staff WHERE id = 1", "SELECT count(*) FROM juniors WHERE 100 / (id - 30) < 0",
	"CREATE OR REPLACE VIEW staff AS SELECT 1 AS id, 'x' AS name, 1 AS c, 1 AS d, 1 AS e, 1 AS f", "CREATE OR REPLACE VIEW narrow AS SELECT 1 AS id, 2 AS b",
	"CREATE INDEX ON broken (id)", "CREATE INDEX ON sheet (id)", "CREATE INDEX ON staff (name)", "REINDEX TABLE staff", "SELECT * FROM dowser.recommend()",
	"CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location 'staff')", "CALL dowser.discover('.', dry_run => true)",
	"SELECT name, keys, included, files, rows, bytes, problem FROM dowser.indexes ORDER BY 1", "SELECT query, calls, rows, bytes, tables, indexes FROM dowser.queries ORDER BY 1",
	"SELECT * FROM dowser.partitions('staff')", "SELECT * FROM dowser.partitions('parted')", "SELECT pg_get_partkeydef('parted'::regclass)",
	"SELECT * FROM dowser.search('canary')", "SELECT * FROM dowser.search('staff')", "SELECT * FROM dowser.tables",
	"SELECT attname, attnum, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid IN ('staff'::regclass, 'narrow'::regclass) ORDER BY 1, 2",
	"SELECT relname, relnatts, relhasindex, relpages, pg_total_relation_size(oid) FROM pg_class WHERE relnamespace = 2200 ORDER BY 1",
	"SELECT pg_get_viewdef(oid), pg_get_indexdef(oid), obj_description(oid, 'pg_class') FROM pg_class WHERE relnamespace = 2200 ORDER BY relname",
	"SELECT count(*) FROM generate_series(16000, 16500) n WHERE n::oid::regclass::text LIKE '%canary%'",
	"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'dowser'",
}

// Two lakes differ only in what ann may not read. She must get the same of both, to the letter, and no hidden name or text.
func TestNothingTellsOfHiddenColumns(t *testing.T) {
	t.Parallel()
	lakes := []*harness.Lake{worlds[0].build(t), worlds[1].build(t)}
	first, second := newWitness(t, lakes[0], "ann"), newWitness(t, lakes[1], "ann")
	if a, b := metastoreReplies(t, lakes[0]), metastoreReplies(t, lakes[1]); a != b || strings.Contains(a, "canary") || !strings.Contains(a, `"name":"id"`) {
		t.Errorf("the metastore tells the lakes apart, or gives a name away:\n%s\n%s", a, b)
	}
	compareHTTP(t, lakes[0], lakes[1])
	own := regexp.MustCompile(`(?i)\w*canary\w*`)
	ask := func(d door, sql string) {
		t.Helper()
		a, b := d.send(first, sql), d.send(second, sql)
		if a != b {
			t.Errorf("%s, by %s, tells the lakes apart:\n%s\n%s", sql, d.name, a, b)
		}
		for _, word := range own.FindAllString(a.String(), -1) {
			if !strings.Contains(sql, word) {
				t.Errorf("%s, by %s, gives away %s:\n%s", sql, d.name, word, a)
			}
		}
		if a.code == "42601" || a.code == "42883" || a.code == "XX000" {
			t.Errorf("%s: %s", sql, a)
		}
	}
	sweep(t, first, second)
	for m, mode := range harness.Modes {
		ask(doors[0], "SET dowser.indexes = "+mode)
		for i, sql := range plannable {
			for _, d := range doorsFor(m + i) {
				ask(d, sql)
			}
			for j, options := range []string{"VERBOSE", "ANALYZE, VERBOSE, SUMMARY off, FORMAT json", "FORMAT xml"} {
				if *full || (m+i+j)%3 == 0 {
					ask(doors[i%2], "EXPLAIN ("+options+") "+sql)
				}
			}
		}
	}
	for i, sql := range attempts {
		ask(doors[i%2], sql)
	}
	for i, sql := range guesses {
		for _, w := range worlds {
			ask(doors[i%2], strings.NewReplacer("§", w.column, "¶", w.table).Replace(sql))
		}
	}
	for _, l := range lakes {
		l.Exec("GRANT USAGE ON FOREIGN SERVER lake TO ann")
	}
	for _, location := range []string{".", "staff", "sheet.csv"} {
		ask(doors[0], "CALL dowser.discover('"+location+"', dry_run => true)")
		ask(doors[0], "CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '"+location+"')")
	}
}

// sweep reads every system relation. Times and OIDs differ, but no hidden word may show, and each must have as many rows in both lakes.
func sweep(t *testing.T, first, second *witness) {
	names := first.simple(`SELECT nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname IN ('pg_catalog', 'information_schema', 'dowser') AND relkind IN ('r', 'v') AND relname NOT LIKE 'pg_timezone%'`)
	if !strings.Contains(names.rows, "dowser.indexes") {
		t.Fatal("the system's relations are not listed: ", names)
	}
	for name := range strings.FieldsSeq(names.rows) {
		a, b := first.simple("SELECT * FROM "+name), second.simple("SELECT * FROM "+name)
		if a.code != "" || a.said != b.said || strings.Count(a.rows, "\n") != strings.Count(b.rows, "\n") {
			t.Errorf("%s tells the lakes apart, or fails:\n%.2000s\n%.2000s", name, a, b)
		}
		for line := range strings.Lines(a.rows + b.rows) {
			if strings.Contains(line, "canary") {
				t.Errorf("%s gives away: %s", name, line)
			}
		}
	}
}
