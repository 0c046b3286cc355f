package session_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/server"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type order struct {
	ID       int64 `parquet:"id"`
	Customer int32 `parquet:"CustomerID"`
}

// fixture is a connection to a lake whose table Orders has the ids 0 to 99.
type fixture struct {
	*testing.T
	lake    string
	conn    *pgconn.PgConn
	notices []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, lake: t.TempDir()}
	f.write("Orders/a.parquet", 0, 100)
	srv := must(server.Start(server.Config{Lake: f.lake, Threads: 2, Settle: time.Hour}))
	t.Cleanup(func() { check(srv.Close()) })
	config := must(pgconn.ParseConfig("postgres://tester@" + srv.Addr() + "/lake"))
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { f.notices = append(f.notices, n.Severity+": "+n.Message) }
	f.conn = must(pgconn.ConnectConfig(t.Context(), config))
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.lake, name) }

func (f *fixture) write(name string, from, to int) {
	var rows []order
	for id := from; id < to; id++ {
		rows = append(rows, order{ID: int64(id), Customer: int32(id % 10)})
	}
	check(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	check(parquet.WriteFile(f.path(name), rows))
}

// run returns the last statement's rows, a line each, or the SQLSTATE and message.
func (f *fixture) run(sql string) string {
	f.notices = nil
	results, err := f.conn.Exec(f.Context(), sql).ReadAll()
	if err != nil {
		return describe(err)
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		var fields []string
		for _, field := range row {
			fields = append(fields, string(field))
		}
		lines = append(lines, strings.Join(fields, "|"))
	}
	return strings.Join(lines, "\n")
}

func describe(err error) string {
	if told, ok := errors.AsType[*pgconn.PgError](err); ok {
		return told.Code + " " + told.Message
	}
	return "not an error from the server"
}

func (f *fixture) want(sql, want string) {
	f.Helper()
	if got := f.run(sql); got != want {
		f.Errorf("%s\ngot  %q\nwant %q", sql, got, want)
	}
}

func (f *fixture) wantPart(sql, part string) {
	f.Helper()
	if got := f.run(sql); !strings.Contains(got, part) {
		f.Errorf("%.100s\ngot %q\nwant %q in it", sql, got, part)
	}
}

func (f *fixture) wantNotice(severity, part string) {
	f.Helper()
	if !slices.ContainsFunc(f.notices, func(n string) bool { return strings.HasPrefix(n, severity) && strings.Contains(n, part) }) {
		f.Errorf("no %s with %q among %q", severity, part, f.notices)
	}
}

func TestIndexLifecycle(t *testing.T) {
	f := newFixture(t)
	const list = "SELECT name, state, buckets, appended_files FROM dowser.indexes WHERE state = 'ACTIVE' ORDER BY name"
	f.want("CREATE INDEX ix ON orders (customerid) INCLUDE (id) WITH (buckets = 4)", "")
	f.wantNotice("NOTICE", "100 rows")
	f.want("CREATE INDEX ON orders (id); CREATE INDEX ON orders (id)", "")
	f.want("CREATE INDEX IF NOT EXISTS ix ON orders (id)", "")
	f.wantNotice("NOTICE", "already exists, skipping")
	f.wantPart("CREATE INDEX ix ON orders (id)", "42P07")
	f.wantPart("DROP INDEX orders_id_idx, nope", `42704 index "nope"`)
	f.want("DROP INDEX IF EXISTS orders_id_idx, nope, public.orders_id_idx1", "")

	f.write("Orders/b.parquet", 100, 110)
	f.want(list, "ix|ACTIVE|4|1")
	const query = "SELECT sum(id) FROM orders WHERE customerid = 3"
	f.wantPart("SET dowser.indexes = force; EXPLAIN "+query, "Hybrid Scan")
	f.want(query, "583")
	f.want("REINDEX TABLE orders; "+list, "ix|ACTIVE|4|0")
	f.wantPart("EXPLAIN (ANALYZE, FORMAT JSON) "+query, `"Execution Time"`)
	f.want("BEGIN; DROP INDEX ix; ROLLBACK; "+list, "")
	f.wantNotice("NOTICE", "ROLLBACK will not undo")
	f.want("SELECT name, files, rows FROM dowser.tables", "Orders|2|110")
}

func TestExplainLeavesOutWhatIsTurnedOff(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ options, option, part string }{
		{"FORMAT TEXT", "COSTS", "cost="},
		{"FORMAT TEXT", "COSTS", "Reads about"},
		{"FORMAT JSON", "COSTS", "Cost"},
		{"FORMAT JSON", "COSTS", "Estimated"},
		{"FORMAT XML", "COSTS", "Plan-Rows"},
		{"ANALYZE", "SUMMARY", "Time"},
	} {
		for value, want := range map[string]bool{"on": true, "off": false} {
			sql := "EXPLAIN (" + c.options + ", " + c.option + " " + value + ") SELECT count(*) FROM orders"
			if got := f.run(sql); !strings.Contains(got, "Aggregate") || strings.Contains(got, c.part) != want {
				t.Errorf("%s\ngot %q\nwant %q in it: %v", sql, got, c.part, want)
			}
		}
	}
}

func TestErrorsGiveNoAdviceOnTheEnginesSQL(t *testing.T) {
	f := newFixture(t)
	_, err := f.conn.Exec(t.Context(), "SELECT 1 / id FROM orders").ReadAll()
	if told, ok := errors.AsType[*pgconn.PgError](err); !ok || told.Code != "22012" || strings.Contains(told.Detail, "TRY") {
		t.Errorf("got %#v", err)
	}
}

func TestPreparedStatementsHoldBoundedSQL(t *testing.T) {
	f := newFixture(t)
	megabyte := "SELECT /*" + strings.Repeat("x", 1<<20-20) + "*/ 1"
	prepare := func(name string) error {
		_, err := f.conn.Prepare(t.Context(), name, megabyte, nil)
		return err
	}
	for i := range 64 {
		check(prepare("p" + strconv.Itoa(i)))
	}
	if got := describe(prepare("more")); !strings.HasPrefix(got, "54000") {
		t.Errorf("past the limit: %s", got)
	}
	check(prepare(""))
	f.want("DEALLOCATE p0", "")
	check(prepare("more"))
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	for sql, want := range map[string]string{
		"INSERT INTO orders VALUES (1, 1)":                    "25006 cannot execute INSERT",
		"WITH d AS (DELETE FROM orders RETURNING id) TABLE d": "25006 cannot execute DELETE",
		"EXPLAIN ANALYZE UPDATE orders SET id = 1":            "25006 cannot execute UPDATE",
		"DROP TABLE orders":                                   "25006 cannot execute DROP TABLE",
		"/* hi */ create materialized view v AS SELECT 1":     "0A000 a materialized view does not support a query without a table",
		"/* hi */ notify x":                                   "0A000 NOTIFY is not supported",
		"LISTEN x":                                            "0A000 LISTEN is not supported",
		"CREATE UNIQUE INDEX ON orders (id)":                  "0A000 CREATE INDEX does not support UNIQUE",
		"CREATE INDEX ON orders (id DESC)":                    "0A000 CREATE INDEX does not support DESC",
		"CREATE INDEX ON orders ((id + random()))":            "42P17",
		"CREATE INDEX ON orders (id) WHERE id IN (SELECT 1)":  "0A000 a subquery in an index is not supported",
		"CREATE INDEX ON orders USING gin (id)":               "0A000 CREATE INDEX does not support USING gin",
		"CREATE INDEX ON orders (nope)":                       "42703",
		"CREATE INDEX ON nope (id)":                           "42P01",
		`CREATE INDEX "Orders" ON orders (id)`:                "42P07",
		"CREATE INDEX ON orders (id) WITH (buckets = 0)":      "22023",
		"CREATE INDEX ON orders (id) WITH (fillfactor = 1)":   "22023",
		"CREATE INDEX ON dowser.indexes (name)":               "42809",
		"DROP INDEX orders":                                   "42809",
		"REINDEX INDEX nope":                                  "42704",
		`SELECT * FROM "ORDERS"`:                              "42P01",
		"SELECT $1::int":                                      "42P02",
		"SET dowser.indexes = maybe":                          "22023",
		"EXPLAIN (NOPE) SELECT 1":                             "42601",
	} {
		f.wantPart(sql, want)
	}
	f.wantPart("SELECT 1"+strings.Repeat("+1", 100_000), "54001")
	f.wantPart("BEGIN READ ONLY; CREATE INDEX ON orders (id)", "25006")
}

func TestBrokenIndexFileGivesAWarningAndTheRightAnswer(t *testing.T) {
	for name, damage := range map[string]func(path string){
		"missing": func(path string) { check(os.Remove(path)) },
		"damaged": func(path string) {
			data := must(os.ReadFile(path))
			data[len(data)/3] ^= 0xff
			check(os.WriteFile(path, data, 0o644))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			const query = "SELECT sum(id) FROM orders WHERE customerid = 3"
			f.want("CREATE INDEX ix ON orders (customerid) INCLUDE (id); SET dowser.indexes = force; "+query, "480")
			check(filepath.WalkDir(f.path("_indexes"), func(path string, _ fs.DirEntry, err error) error {
				if strings.HasSuffix(path, ".parquet") {
					damage(path)
				}
				return err
			}))
			f.want(query, "480")
			f.wantNotice("WARNING", `"ix"`)
			f.wantPart("REINDEX INDEX ix; EXPLAIN "+query, "using ix")
		})
	}
}

func TestDamagedNewestLogEntryGivesAWarningAndTheRightAnswer(t *testing.T) {
	f := newFixture(t)
	const query = "SELECT sum(id) FROM orders WHERE customerid = 3"
	f.want("CREATE INDEX ix ON orders (customerid) INCLUDE (id); SET dowser.indexes = force; "+query, "480")
	f.write("Orders/a.parquet", 0, 10)
	f.want("REINDEX INDEX ix", "")
	entries := must(filepath.Glob(f.path("_indexes/*/log/*.json")))
	check(os.Truncate(entries[len(entries)-1], 40))
	f.want(query, "3")
	f.wantNotice("WARNING", `"ix"`)
	f.wantPart("REINDEX INDEX ix; EXPLAIN "+query, "using ix")
}

func TestIndexDamagedUnderARunningStatement(t *testing.T) {
	f := newFixture(t)
	f.want("CREATE INDEX ix ON orders (id); SET dowser.indexes = force", "")
	reader := f.conn.ExecParams(t.Context(), "SELECT a.id, b.id, c.id, d.id FROM orders a, orders b, orders c, orders d WHERE d.id < 2", nil, nil, nil, nil)
	if !reader.NextRow() {
		t.Fatal(reader.Close())
	}
	check(os.Truncate(must(filepath.Glob(f.path("_indexes/*/data/*/*.parquet")))[0], 10))
	if _, err := reader.Close(); !strings.HasPrefix(describe(err), `40001 index "ix"`) {
		t.Errorf("got %v, want 40001", err)
	}
	f.want("SELECT count(*) FROM orders WHERE id < 2", "2")
	f.wantNotice("WARNING", `"ix"`)
}

func TestFolderTakenForASchemaSaysSo(t *testing.T) {
	f := newFixture(t)
	f.write("sales/old.parquet", 0, 2)
	check(parquet.WriteFile(f.path("sales/new.parquet"), []struct{ ID, Price, Tax int64 }{{1, 2, 3}}))
	_, err := f.conn.Exec(t.Context(), "SELECT count(*) FROM sales").ReadAll()
	if told, ok := errors.AsType[*pgconn.PgError](err); !ok || told.Code != "42P01" || told.Position != 22 || !strings.Contains(told.Hint, "_SUCCESS") {
		t.Fatalf("got %#v", err)
	}
	check(os.WriteFile(f.path("sales/_SUCCESS"), nil, 0o644))
	f.want("SELECT count(*) FROM sales", "3")
}

func TestUnfinishedAndDamagedTableFiles(t *testing.T) {
	f := newFixture(t)
	check(os.WriteFile(f.path("Orders/empty.parquet"), nil, 0o644))
	check(os.WriteFile(f.path("Orders/half.parquet"), []byte("PAR1 and no footer yet"), 0o644))
	f.want("SELECT count(*) FROM orders", "100")
	f.wantNotice("WARNING", "half.parquet")

	old := time.Now().Add(-time.Hour)
	check(os.Chtimes(f.path("Orders/half.parquet"), old, old))
	f.wantPart("SELECT count(*) FROM orders", "half.parquet")
	f.want("SELECT table_name FROM dowser.problems WHERE path = 'Orders/half.parquet'", "Orders")
}

func TestDamagedPageIsBlamedOnItsFile(t *testing.T) {
	f := newFixture(t)
	f.want("CREATE INDEX ix ON orders (id)", "")
	f.write("Orders/b.parquet", 100, 200)
	f.write("Orders/c.parquet", 200, 300)
	data := must(os.ReadFile(f.path("Orders/b.parquet")))
	copy(data[len("PAR1"):], strings.Repeat("\xff", 30))
	check(os.WriteFile(f.path("Orders/b.parquet"), data, 0o644))
	for _, sql := range []string{
		"SELECT sum(id) FROM orders",
		"SELECT id FROM orders",
		"SET dowser.indexes = force; SELECT sum(id) FROM orders WHERE id > 5",
		"CREATE INDEX ON orders (id)",
		"REINDEX INDEX ix",
	} {
		f.wantPart(sql, `XX001 could not read file "b.parquet" of table "Orders"`)
	}
}

func TestFileChangedUnderARunningStatement(t *testing.T) {
	f := newFixture(t)
	// The result is too large for the socket's buffers, so the server is still sending when the file changes.
	reader := f.conn.ExecParams(t.Context(), "SELECT a.id, b.id, c.id, d.id FROM orders a, orders b, orders c, orders d WHERE d.id < 2", nil, nil, nil, nil)
	if !reader.NextRow() {
		t.Fatal(reader.Close())
	}
	f.write("Orders/a.parquet", 0, 50)
	if _, err := reader.Close(); !strings.HasPrefix(describe(err), "40001") {
		t.Errorf("got %v, want 40001", err)
	}
	f.want("SELECT count(*) FROM orders", "50")
}

func TestPreparedStatementFollowsTheLake(t *testing.T) {
	f := newFixture(t)
	must(f.conn.Prepare(t.Context(), "s", "SELECT * FROM orders", nil))
	f.write("Orders/b.parquet", 100, 110)
	if result := f.conn.ExecPrepared(t.Context(), "s", nil, nil, nil).Read(); len(result.Rows) != 110 {
		t.Errorf("got %d rows and %v, want 110", len(result.Rows), result.Err)
	}
	check(parquet.WriteFile(f.path("Orders/c.parquet"), []struct{ ID, Extra int64 }{{1, 2}}))
	if got := describe(f.conn.ExecPrepared(t.Context(), "s", nil, nil, nil).Read().Err); got != "0A000 cached plan must not change result type" {
		t.Errorf("after a new column: %s", got)
	}
}
