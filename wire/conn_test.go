package wire_test

import (
	"errors"
	"net"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/wire"
)

const endlessQuery = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"

func connect(t *testing.T, url string) *pgx.Conn {
	conn := must(pgx.Connect(t.Context(), url))
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if told, ok := errors.AsType[*pgconn.PgError](err); !ok || told.Code != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

func wantReply(t *testing.T, client *pgproto3.Frontend, want string) {
	t.Helper()
	if got := summarize(must(client.Receive())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesRoundTripThroughPgx(t *testing.T) {
	_, url := startServer(t)
	conn := connect(t, url)
	for typ, want := range map[string]any{
		"bool": true, "int2": int16(-3), "int8": int64(1) << 60, "float8": 0.1, "text": "it's é", "bytea": []byte{0, 255},
		"timestamp": time.Date(1969, 7, 20, 20, 17, 0, 1000, time.UTC), "int4[]": []int32{1, -2}, "numeric": 12.5,
	} {
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
			got := reflect.New(reflect.TypeOf(want))
			err := conn.QueryRow(t.Context(), "SELECT $1::"+typ, mode, want).Scan(got.Interface())
			if err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
				t.Errorf("%s, %v: got %v, %v", typ, mode, got.Elem(), err)
			}
		}
	}
}

func TestStartup(t *testing.T) {
	srv, url := startServer(t)
	conn := connect(t, url+"?max_protocol_version=3.2&options=-c%20TimeZone%3DAsia/Tokyo%20--application-name%3Da%5C%20b").PgConn()
	for name, want := range map[string]string{"TimeZone": "Asia/Tokyo", "application_name": "a b", "server_version": "17.0", "client_encoding": "UTF8"} {
		if got := conn.ParameterStatus(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	for suffix, code := range map[string]string{"/other": "3D000", "/lake?nope=1": "42704", "/lake?client_encoding=LATIN1": "22023"} {
		_, err := pgx.Connect(t.Context(), "postgres://tester@"+srv.Addr()+suffix)
		wantCode(t, err, code)
	}
}

func TestCancelStopsTheStatementAndKeepsTheSession(t *testing.T) {
	_, url := startServer(t)
	conn := connect(t, url)
	cancelEndlessQuery(t, conn)
	must(conn.Exec(t.Context(), "SELECT 1; SET statement_timeout = 20"))
	_, err := conn.Exec(t.Context(), endlessQuery)
	wantCode(t, err, "57014")
}

func cancelEndlessQuery(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), endlessQuery)
		ended <- err
	}()
	// A request that comes before the statement does nothing, so repeat it.
	for len(ended) == 0 {
		if err := conn.PgConn().CancelRequest(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	wantCode(t, <-ended, "57014")
}

func TestCloseEndsIdleAndBusyConnections(t *testing.T) {
	srv, url := startServer(t)
	idle, busy := connectRaw(t, url).Frontend, connectRaw(t, url)
	must(busy.Conn.Write(must((&pgproto3.Query{String: "COMMIT; " + endlessQuery}).Encode(nil))))
	wantReply(t, busy.Frontend, "NoticeResponse WARNING 25P01")
	if err := srv.Close(); err != nil {
		t.Fatal(err)
	}
	wantReply(t, idle, "ErrorResponse FATAL 57P01 at 0")
	wantReply(t, busy.Frontend, "CommandComplete COMMIT")
	wantReply(t, busy.Frontend, "ErrorResponse FATAL 57P01 at 0")
}

func TestBadMessages(t *testing.T) {
	_, url := startServer(t)
	for raw, want := range map[string]string{
		"Q\x7f\x00\x00\x00":         "ErrorResponse FATAL 54000 at 0",
		"?\x00\x00\x00\x04":         "ErrorResponse FATAL 08P01 at 0",
		"B\x00\x00\x00\x05x":        "ErrorResponse FATAL 08P01 at 0",
		"Q\x00\x00\x00\x06\xff\x00": "ErrorResponse ERROR 22021 at 0",
	} {
		conn := connectRaw(t, url)
		must(conn.Conn.Write([]byte(raw)))
		wantReply(t, conn.Frontend, want)
	}
}

func TestPanicEndsOneConnection(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	// Without a lake, reading a table panics.
	srv := wire.Serve(listener, &session.Services{}, wire.Options{})
	defer func() { _ = srv.Close() }()
	url := "postgres://tester@" + listener.Addr().String()
	victim, bystander := connect(t, url), connect(t, url)
	_, err := victim.Exec(t.Context(), "SELECT * FROM t")
	wantCode(t, err, "XX000")
	must(bystander.Exec(t.Context(), "SHOW TIME ZONE"))
}
