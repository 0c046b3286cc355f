package catalog

import (
	"fmt"
	"strings"
	"testing"

	definitions "github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/tests/harness"
)

func TestHistoryTellsOfEveryChange(t *testing.T) {
	t.Parallel()
	l := harness.NewGuardedLake(t)
	l.Write("orders/1.parquet", "SELECT 1 AS id")
	l.AddUsers("ann")
	l.Exec("GRANT SELECT, MAINTAIN ON orders TO ann", "CREATE VIEW v AS SELECT 1 AS n", "ALTER VIEW v RENAME TO w", "DROP VIEW w")
	l.As("ann").Exec("CREATE INDEX ix ON orders (id)", "ALTER INDEX ix SET (refresh = manual)", "REINDEX INDEX ix", "DROP INDEX ix", "CALL dowser.restore_index('ix')")
	l.Exec("DROP INDEX ix", "CALL dowser.vacuum_index('ix')", "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM orders")
	failsWith(t, l, "CREATE INDEX broken ON orders ((1 / (id - 1)))", "22012")
	imports := l.Server.Editor(definitions.Actor{Role: "dowser", Door: definitions.ImportDoor})
	l.Check(imports.CreateSchema(t.Context(), &definitions.Schema{Name: "s"}))

	expect(t, l, "SELECT changed_by, door, action, kind, coalesce(name, schema_name) FROM dowser.history WHERE name IS DISTINCT FROM 'm' ORDER BY id", strings.Join([]string{
		"dowser|sql|create|role|ann", "dowser|sql|alter|table|orders", "dowser|sql|create|view|v", "dowser|sql|alter|view|w", "dowser|sql|drop|view|w",
		"ann|sql|create|index|ix", "ann|sql|alter|index|ix", "ann|sql|drop|index|ix", "ann|sql|restore|index|ix",
		"dowser|sql|drop|index|ix", "dowser|sql|vacuum|index|ix", "dowser|import|create|schema|s",
	}, "\n"))
	expect(t, l, "SELECT before ->> 'name', after ->> 'name' FROM dowser.history WHERE kind = 'view' ORDER BY id", "NULL|v\nv|w\nw|NULL")
	expect(t, l, "SELECT after ->> 'definition' FROM dowser.history WHERE kind = 'index' AND action = 'create' ORDER BY id",
		"CREATE INDEX ix ON public.orders USING btree (id)\nSELECT count(*) FROM orders")
	expect(t, l, "SELECT count(*) FROM dowser.history h WHERE h::text ~* 'sesame|scram' OR changed_at NOT BETWEEN now() - interval '1h' AND now()", "0")
}

func TestHistoryFiltersAgreeWithReadingAll(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	editor := l.Server.Editor(definitions.Actor{Role: "dowser", Door: definitions.ImportDoor})
	for batch := range 3 {
		l.Check(editor.Change(t.Context(), func(tx *definitions.Tx, _ definitions.Rights) (err error) {
			for i := 0; i < 300 && err == nil; i++ {
				err = tx.Record(definitions.Change{Key: definitions.Key{Kind: "table", Name: fmt.Sprint("t", i%3)}, ObjectID: int64(100 + batch)})
			}
			return err
		}))
	}
	middle, err := l.Query("SELECT changed_at FROM dowser.history WHERE id = 450")
	l.Check(err)
	for condition, count := range map[string]int{
		"true": 900, "name = 't1'": 300, "name IN ('t1', 't2')": 600, "name = ''": 0, "name = NULL": 0, "object_id = 101 AND 't0' = name": 100,
		"id > 10 AND 20 >= id": 10, "id BETWEEN -5 AND 3": 3, "id < 0": 0, "id < 2.5": 2, "id <= 9223372036854775807": 900,
		"changed_at = 'T'": 300, "changed_at > 'T'": 300, "changed_at <= 'T'": 600, "changed_at > '-infinity' AND changed_at < 'infinity'": 900,
	} {
		expect(t, l, "SELECT count(*) FROM dowser.history WHERE "+strings.ReplaceAll(condition, "'T'", "'"+middle[0]+"'"), fmt.Sprint(count))
	}
}

func TestHistoryAndSearchNeverTellOfAnUngrantedColumn(t *testing.T) {
	t.Parallel()
	l := harness.NewGuardedLake(t)
	l.Put("_staff/1.csv", []byte("1,2,3\n"))
	l.Write("found/1.parquet", "SELECT 1 AS id, 2 AS hush_found")
	l.Write("hush_table/1.parquet", "SELECT 1 AS id")
	l.Write("_days/hush_day=1/1.parquet", "SELECT 1 AS id")
	l.AddUsers("ann", "hush_role")
	l.Exec("CREATE FOREIGN TABLE staff (id int, hush_pay int, note int) SERVER lake OPTIONS (location '_staff', header 'false')",
		"COMMENT ON COLUMN staff.hush_pay IS 'hush'", "COMMENT ON COLUMN staff.note IS 'hush, under a name that is granted later'",
		"GRANT SELECT (id) ON staff, found TO ann", "GRANT SELECT (hush_pay) ON staff TO hush_role",
		"ALTER FOREIGN TABLE staff RENAME note TO hush_note", "ALTER FOREIGN TABLE staff RENAME id TO note",
		"COMMENT ON COLUMN staff.note IS 'the badge'", "COMMENT ON COLUMN found.hush_found IS 'hush'", "COMMENT ON TABLE hush_table IS 'x'",
		"CREATE FOREIGN TABLE slim (id int, hush_found int) SERVER lake OPTIONS (location 'found')", "GRANT SELECT (id) ON slim TO ann",
		"ALTER FOREIGN TABLE slim DROP COLUMN hush_found",
		"CREATE INDEX open_index ON found (id)", "CREATE INDEX hush_index ON found (id) WHERE hush_found > 0",
		"CREATE VIEW v AS SELECT id FROM found WHERE hush_found > 0", "CREATE MATERIALIZED VIEW m AS SELECT sum(hush_found) AS total FROM found",
		"CREATE VIEW hush_view AS SELECT 1", "GRANT SELECT ON v, m TO ann",
		"CREATE VIEW replaced AS SELECT hush_found AS n FROM found", "CREATE OR REPLACE VIEW replaced AS SELECT 7 AS n", "GRANT SELECT ON replaced TO ann",
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT hush_found FROM found'",
		"CREATE TABLE days (id int, hush_day int) PARTITION BY LIST (hush_day) WITH (location = '_days')", "GRANT SELECT (id) ON days TO ann",
		"CREATE TABLE hush_part PARTITION OF days FOR VALUES IN (1)",
		"CREATE DATABASE hush_base", "REVOKE CONNECT ON DATABASE hush_base FROM PUBLIC")
	ann := l.As("ann")
	const telling = "SELECT count(*) > 0 FROM dowser.history h WHERE h::text LIKE '%hush%'"
	expect(t, l, telling, "t")
	expect(t, ann, telling, "f")
	expect(t, ann, "SELECT string_agg(DISTINCT name, ' ' ORDER BY name) FROM dowser.history", "ann days f found m open_index replaced slim staff v")
	expect(t, ann, "SELECT action, after -> 'columns' FROM dowser.history WHERE name = 'staff' ORDER BY id",
		`create|NULL`+"\n"+`alter|[{"name": "note", "type": "integer"}]`+"\n"+`alter|[{"name": "note", "type": "integer", "comment": "the badge"}]`)
	expect(t, ann, "SELECT after ->> 'definition' FROM dowser.history WHERE name = 'replaced' ORDER BY id LIMIT 2", "NULL\nSELECT 7 AS n")

	expect(t, l, "SELECT count(*) FROM dowser.search('hush')", "6")
	expect(t, ann, "SELECT name FROM dowser.search('hush')", "")
	expect(t, ann, "SELECT name, matched FROM dowser.search('badge')", "staff|comment on column note")
	l.Exec("REVOKE ALL ON staff FROM ann")
	expect(t, ann, "SELECT name FROM dowser.search('badge') UNION ALL SELECT name FROM dowser.history WHERE name = 'staff'", "")

	// An open database shows its own past, and not that of a closed one which had its name.
	visiting(l, "dowser", "hush_base").Exec("CREATE VIEW hush AS SELECT 1")
	l.Exec("DROP DATABASE hush_base (FORCE)", "CREATE DATABASE hush_base", "ALTER DATABASE hush_base SET dowser.grants = off")
	visiting(l, "dowser", "hush_base").Exec("CREATE VIEW brief AS SELECT 1", "DROP VIEW brief")
	expect(t, ann, "SELECT action, name FROM dowser.history WHERE database_name = 'hush_base' AND kind = 'view' ORDER BY id", "create|brief\ndrop|brief")
}

func TestSearchRanksWhatMatched(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	l.Write("customers/1.parquet", "SELECT 1 AS id, 'a' AS email")
	l.Write("sales/orders/1.parquet", `SELECT 1 AS "CustomerID", 2 AS total`)
	l.Write("sales/visits/1.parquet", `SELECT 1 AS "größe"`)
	l.Exec("CREATE VIEW customer AS SELECT 1 AS n", "COMMENT ON TABLE sales.visits IS 'One row for each Customer who came in'",
		"CREATE MATERIALIZED VIEW takings AS SELECT sum(total) AS total FROM sales.orders", "COMMENT ON COLUMN sales.orders.total IS 'With tax, 100%'")
	for text, want := range map[string]string{
		"customer":       "customer|view|100|name\ncustomers|table|40|name\norders|table|18|column CustomerID\nvisits|table|9|comment",
		"customer_id":    "orders|table|60|column CustomerID\ncustomers|table|58|name, column id",
		"CUSTOMER email": "customers|table|58|name, column email",
		"total":          "orders|table|30|column total\ntakings|materialized view|30|column total",
		"sales tax":      "orders|table|9|comment on column total, schema",
		"GRÖße":          "visits|table|30|column größe",
		"%":              "", "": "", "nowhere": "",
	} {
		rows, err := l.Query("SELECT name, kind, rank, matched FROM dowser.search($1)", text)
		if got := strings.Join(rows, "\n"); err != nil || got != want {
			t.Errorf("%q\n got %s (%v)\nwant %s", text, got, err, want)
		}
	}
	expect(t, l, "SELECT columns FROM dowser.search('customerid')", "{CustomerID}")
	expect(t, l, "SELECT name FROM dowser.search(NULL)", "")
	failsWith(t, l, "SELECT * FROM dowser.search('"+strings.Repeat("a ", 33)+"')", "54000")
}
