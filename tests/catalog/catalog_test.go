package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

func newLake(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Write("orders.parquet", `SELECT i AS id, 'c' || i AS "Customer", {'a': i} AS detail FROM range(10) r(i)`)
	l.Write("sales/orders/1.parquet", "SELECT 1 AS n")
	l.Write("sales/Returns/1.parquet", "SELECT 'late' AS reason")
	return l
}

func expect(t *testing.T, l *harness.Lake, sql, want string) {
	t.Helper()
	rows, err := l.Query(sql)
	if got := strings.Join(rows, "\n"); err != nil || got != want {
		t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, err, want)
	}
}

func code(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestNamesFollowTheSearchPath(t *testing.T) {
	l := newLake(t)
	const names = "SELECT 'public.orders'::regclass, 'sales.orders'::regclass, 'sales.returns'::regclass, current_schema"
	expect(t, l, names, `orders|sales.orders|sales."Returns"|public`)
	l.Exec("SET search_path = missing, sales, public")
	expect(t, l, names, `public.orders|orders|"Returns"|sales`)
}

func TestOIDsAreDistinctAndDependOnlyOnNames(t *testing.T) {
	first, second := newLake(t), newLake(t)
	second.Write("another.parquet", "SELECT 1 AS n")
	const oids = "SELECT 'orders'::regclass::oid, 'sales.orders'::regclass::oid, 'sales'::regnamespace::oid"
	rows, err := first.Query(oids)
	first.Check(err)
	expect(t, second, oids, rows[0])
	expect(t, second, "SELECT count(*) = count(DISTINCT oid), count(*) = count(DISTINCT (relnamespace, relname)) FROM pg_class", "t|t")
}

func TestEverySystemRelationCanBeRead(t *testing.T) {
	l := newLake(t)
	l.Exec("CREATE INDEX ON orders (id)", "CREATE VIEW v AS SELECT id FROM orders", "PREPARE p AS SELECT $1::int", "DECLARE c CURSOR WITH HOLD FOR SELECT 1")
	names, err := l.Query("SELECT oid::regclass FROM pg_class WHERE relkind <> 'i'")
	l.Check(err)
	for _, name := range names {
		if _, err := l.Query("SELECT * FROM " + name); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	expect(t, l, "SELECT parameter_types, from_sql FROM pg_prepared_statements WHERE name = 'p'", "{integer}|t")
	expect(t, l, "SELECT name, is_holdable FROM pg_cursors", "c|t")
}

func TestIndexesAreDescribed(t *testing.T) {
	l := newLake(t)
	const definition = `CREATE INDEX ix ON public.orders USING btree ("Customer") INCLUDE (id) WITH (buckets='2')`
	l.Exec(definition)
	const indexes = "SELECT indrelid::regclass, indkey, indkey[0], indnkeyatts, pg_get_indexdef(indexrelid) FROM pg_index"
	expect(t, l, indexes, "orders|2 1|2|1|"+definition)
	l.Exec("DROP INDEX ix")
	expect(t, l, indexes, "")
}

func TestUnreadableRelationsAreListedWithoutColumns(t *testing.T) {
	l := newLake(t)
	l.Exec("CREATE VIEW v AS SELECT id FROM orders")
	const relations = "SELECT relname, relnatts, reltuples FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1"
	expect(t, l, relations, "orders|3|10\nv|1|-1")
	l.Check(os.WriteFile(filepath.Join(l.Root, "orders.parquet"), []byte("PAR1 this is not a footer PAR1"), 0o644))
	expect(t, l, relations, "orders|0|-1\nv|0|-1")
}

func TestRowDescriptionMatchesPgAttribute(t *testing.T) {
	l := newLake(t)
	l.Exec("CREATE VIEW v AS SELECT 1 AS one, id FROM orders")
	const sql = `SELECT o.detail, o.key, v.id, relkind, o.key + 1 FROM (SELECT id AS key, detail FROM orders) o, v, pg_class`
	described, err := l.Conn.Prepare(t.Context(), "", sql)
	l.Check(err)
	for i, want := range []string{"orders|detail|jsonb", "orders|id|bigint", "v|id|bigint", `pg_class|relkind|"char"`, ""} {
		f := described.Fields[i]
		expect(t, l, fmt.Sprintf("SELECT attrelid::regclass, attname, atttypid::regtype FROM pg_attribute WHERE attrelid = %d AND attnum = %d",
			f.TableOID, f.TableAttributeNumber), want)
	}
}

func TestReferencesTravelAsParametersAndInBinary(t *testing.T) {
	l := newLake(t)
	oid := []byte{0, 0, 4, 235}
	result := l.Conn.PgConn().ExecParams(t.Context(), "SELECT $1::regclass, $2::regclass, $2::regclass::oid, $3::regtype[]",
		[][]byte{[]byte("pg_class"), oid, []byte("{int4}")}, nil, []int16{0, 1, 0}, []int16{1, 0, 1, 0}).Read()
	l.Check(result.Err)
	if got, want := fmt.Sprintf("%q", result.Rows[0]), fmt.Sprintf("%q", []string{string(oid), "pg_class", string(oid), "{integer}"}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSetConfigFollowsItsTransaction(t *testing.T) {
	l := newLake(t)
	expect(t, l, "SELECT set_config(name, 'Europe/Paris', false) FROM pg_settings WHERE name = 'TimeZone'", "Europe/Paris")
	l.Exec("BEGIN", "SELECT set_config('timezone', 'Asia/Tokyo', true)")
	expect(t, l, "SHOW timezone", "Asia/Tokyo")
	l.Exec("COMMIT", "BEGIN", "SELECT set_config('timezone', 'Asia/Tokyo', false)", "ROLLBACK")
	_, err := l.Conn.Prepare(t.Context(), "unused", "SELECT set_config('timezone', 'Asia/Tokyo', false)")
	l.Check(err)
	expect(t, l, "SELECT current_setting('timezone')", "Europe/Paris")
}

// sleep starts a statement that outlasts the test, and returns once others can see it.
func sleep(t *testing.T, l *harness.Lake, conn *pgx.Conn) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- conn.PgConn().Exec(t.Context(), "SELECT pg_sleep(600)").Close() }()
	for {
		rows, err := l.Query("SELECT FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT pg_sleep%'")
		if l.Check(err); len(rows) > 0 {
			return ended
		}
	}
}

func TestSessionsCancelAndTerminateEachOther(t *testing.T) {
	l := newLake(t)
	other := l.Connect()
	pid := fmt.Sprint(other.PgConn().PID())
	l.Check(other.PgConn().Exec(t.Context(), "SET application_name = other; BEGIN").Close())
	expect(t, l, "SELECT application_name, state FROM pg_stat_activity WHERE pid = "+pid, "other|idle in transaction")
	l.Check(other.PgConn().Exec(t.Context(), "COMMIT").Close())

	for _, step := range []struct{ function, code string }{{"pg_cancel_backend", "57014"}, {"pg_terminate_backend", "57P01"}} {
		ended := sleep(t, l, other)
		expect(t, l, "SELECT pid, "+step.function+"(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()", pid+"|t")
		if got := code(<-ended); got != step.code {
			t.Errorf("%s gave %s, want %s", step.function, got, step.code)
		}
	}
	expect(t, l, "SELECT pg_cancel_backend(-1), pg_terminate_backend(999999)", "f|f")
}
