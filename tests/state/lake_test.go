package state

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

func newLake(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Write("numbers/a.parquet", numbers)
	return l
}

// want checks a query's rows, or its SQLSTATE.
func want(t *testing.T, l *harness.Lake, sql, answer string, args ...any) {
	t.Helper()
	rows, err := l.Query(sql, args...)
	got := strings.Join(rows, " ")
	if err != nil {
		got = code(err)
	}
	if got != answer {
		t.Errorf("%s: got %q (%v), want %q", sql, got, err, answer)
	}
}

func TestRepeatableReadKeepsSnapshots(t *testing.T) {
	l := newLake(t)
	const total = "SELECT sum(id) FROM numbers"
	l.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	want(t, l, total, "55")
	l.Write("numbers/b.parquet", numbers)
	l.Exec("CREATE INDEX ON numbers (id)")
	l.Expect(total+" WHERE id > 0", []string{"55"})
	l.Exec("COMMIT AND CHAIN", "SET dowser.indexes = off")
	want(t, l, total, "110")
	l.Remove("numbers/b.parquet")
	want(t, l, total, "40001")
	l.Exec("ROLLBACK")
	want(t, l, total, "55")
}

func TestHeldCursorOutlivesItsFiles(t *testing.T) {
	l := newLake(t)
	l.Write("big/a.parquet", "SELECT i AS id FROM generate_series(1, 100000) AS g(i)")
	l.Exec("BEGIN")
	want(t, l, "DECLARE c CURSOR WITH HOLD FOR SELECT id FROM big WHERE id > $1 ORDER BY id", "", 10)
	want(t, l, "FETCH 2 FROM c", "11 12")
	l.Exec("COMMIT")
	l.Remove("big/a.parquet")
	l.Exec("MOVE 99986 IN c")
	var id int64
	check(t, l.Conn.QueryRow(t.Context(), "FETCH c", pgx.QueryResultFormats{pgx.BinaryFormatCode}).Scan(&id))
	if id != 99999 {
		t.Errorf("got %d, want 99999", id)
	}
	want(t, l, "FETCH 2 FROM c", "100000")

	// The statement that the driver has prepared describes whichever cursor has the name.
	l.Exec("CLOSE c", "DECLARE c CURSOR WITH HOLD FOR SELECT 'a', 'b'")
	if result := l.Conn.PgConn().ExecParams(t.Context(), "FETCH c", nil, nil, nil, nil).Read(); len(result.FieldDescriptions) != 2 {
		t.Errorf("got %+v, want two columns", result)
	}
}

func TestRefusals(t *testing.T) {
	l := newLake(t)
	want(t, l, "SET DateStyle = German", "22023")
	want(t, l, "SET dowser.index = off", "42704")
	l.Exec("CREATE VIEW a AS SELECT 1 AS x", "CREATE VIEW b AS TABLE a")
	want(t, l, "CREATE OR REPLACE VIEW a AS TABLE b", "42P17")
	for i := range 100 {
		l.Exec(fmt.Sprintf("DECLARE c%d CURSOR WITH HOLD FOR SELECT 1", i))
	}
	want(t, l, "DECLARE c CURSOR WITH HOLD FOR SELECT 1", "54000")
}

func TestViewsUseIndexesAndKeepTheirColumns(t *testing.T) {
	l := newLake(t)
	l.Exec("CREATE INDEX ix ON numbers (id)", "CREATE VIEW v AS SELECT * FROM numbers", "CREATE VIEW ids AS SELECT id FROM numbers")
	l.Expect("SELECT id FROM v WHERE id = 3", []string{"3"}, "using ix")
	l.Write("numbers/a.parquet", "SELECT 'new' AS extra, 'n' AS name, 1 AS id")
	want(t, l, "TABLE v", "1|n")
	l.Write("numbers/a.parquet", "SELECT 1 AS id, 2 AS other")
	want(t, l, "TABLE ids", "1")
	_, err := l.Query("SELECT 1 FROM v")
	if told, ok := errors.AsType[*pgconn.PgError](err); !ok || told.Code != "42703" || told.Position != 15 || !strings.Contains(told.Detail, `view "v"`) {
		t.Errorf("got %#v", err)
	}
	l.Exec("CREATE OR REPLACE VIEW v AS TABLE numbers")
	want(t, l, "SELECT * FROM v", "1|2")
}

func TestExplainExecuteAsXML(t *testing.T) {
	l := newLake(t)
	l.Exec("PREPARE p AS SELECT count(*) FROM numbers WHERE id < $1")
	var plan struct {
		XMLName xml.Name `xml:"http://www.postgresql.org/2009/explain explain"`
		Top     string   `xml:"Query>Plan>Node-Type"`
		Inner   []string `xml:"Query>Plan>Plans>Plan>Node-Type"`
	}
	text := l.Plan("(FORMAT XML, VERBOSE, ANALYZE) EXECUTE p(3)")
	check(t, xml.Unmarshal([]byte(text), &plan))
	if plan.Top != "Aggregate" || len(plan.Inner) != 1 || !strings.Contains(text, "id &lt; ") {
		t.Errorf("got %+v from\n%s", plan, text)
	}
}

func TestLostColumnIsFoundAtAnyDepth(t *testing.T) {
	l := newLake(t)
	queries := []string{
		"SELECT (SELECT count(name) FROM numbers) AS n",
		"WITH c AS MATERIALIZED (TABLE numbers) SELECT count(*) FROM c",
		"SELECT count(*) FROM numbers a NATURAL JOIN numbers b",
		"SELECT id FROM numbers ORDER BY name",
		"SELECT count(*) FROM numbers GROUP BY name",
		"SELECT to_jsonb(n) AS whole FROM numbers n",
	}
	for i, query := range queries {
		l.Exec(fmt.Sprintf("CREATE VIEW v%d AS %s", i, query))
	}
	l.Write("numbers/a.parquet", "SELECT 1 AS id")
	for i := range queries {
		want(t, l, fmt.Sprintf("TABLE v%d", i), "42703")
	}
}

func TestViewsSurviveARestart(t *testing.T) {
	config := server.Config{Lake: newLake(t).Root, State: t.TempDir()}
	for _, sql := range []string{"CREATE VIEW v AS TABLE numbers", "SELECT name FROM v"} {
		srv, err := server.Start(config)
		check(t, err)
		conn, err := pgconn.Connect(t.Context(), "postgres://test@"+srv.Addr()+"/lake")
		check(t, err)
		check(t, errors.Join(conn.Exec(t.Context(), sql).Close(), conn.Close(t.Context()), srv.Close()))
	}
}

func TestTimeoutBreaksACursor(t *testing.T) {
	l := newLake(t)
	const endless = "SELECT a.id FROM big a, big b, big c"
	l.Write("big/a.parquet", "SELECT i AS id FROM generate_series(1, 10000) AS g(i)")
	l.Exec("BEGIN", "DECLARE c CURSOR FOR "+endless, "SAVEPOINT s", "SET statement_timeout = 200")
	want(t, l, "MOVE ALL IN c", "57014")
	l.Exec("ROLLBACK TO s")
	want(t, l, "FETCH c", "55000")
	l.Exec("ROLLBACK", "BEGIN", "DECLARE c CURSOR WITH HOLD FOR "+endless, "SET statement_timeout = 200")
	want(t, l, "COMMIT", "57014")
	want(t, l, "FETCH c", "34000")
}

func TestCursorsAndPortalsShareNames(t *testing.T) {
	l := newLake(t)
	l.Exec("BEGIN", "DECLARE c CURSOR FOR SELECT id FROM numbers ORDER BY id")
	front := l.Conn.PgConn().Frontend()
	for _, msg := range []pgproto3.FrontendMessage{
		&pgproto3.Describe{ObjectType: 'P', Name: "c"}, &pgproto3.Execute{Portal: "c", MaxRows: 1},
		&pgproto3.Parse{Query: "FETCH 3 IN c"}, &pgproto3.Bind{DestinationPortal: "f"}, &pgproto3.Execute{Portal: "f", MaxRows: 1},
		&pgproto3.Parse{Query: "SELECT 7"}, &pgproto3.Bind{DestinationPortal: "p"}, &pgproto3.Sync{},
	} {
		front.Send(msg)
	}
	check(t, front.Flush())
	var heard []string
	for done := false; !done; {
		msg, err := front.Receive()
		check(t, err)
		switch msg := msg.(type) {
		case *pgproto3.RowDescription:
			heard = append(heard, string(msg.Fields[0].Name))
		case *pgproto3.DataRow:
			heard = append(heard, string(msg.Values[0]))
		case *pgproto3.PortalSuspended:
			heard = append(heard, "suspended")
		case *pgproto3.ReadyForQuery:
			done = true
		}
	}
	if got := strings.Join(heard, " "); got != "id 1 suspended 2 suspended" {
		t.Errorf("got %s", got)
	}
	want(t, l, "FETCH c", "3")
	want(t, l, "FETCH p", "7")
}
