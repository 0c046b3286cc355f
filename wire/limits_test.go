package wire_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/wire"
)

const endlessResult = "SELECT n FROM generate_series(1, 1000000000000) g(n)"

// awaitRoom returns once a server that was full takes a client again.
func awaitRoom(t *testing.T, url string) *pgx.Conn {
	for {
		conn, err := pgx.Connect(t.Context(), url)
		if err == nil {
			t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
			return conn
		}
		if wantCode(t, err, "53300"); t.Failed() {
			t.FailNow()
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// startRunning returns once the server has begun on sql, which it shows by a warning.
func startRunning(t *testing.T, client *pgproto3.Frontend, sql string) {
	send(client, &pgproto3.Query{String: "COMMIT; " + sql})
	wantReply(t, client, "NoticeResponse WARNING 25P01")
}

func TestAFullServerStillTakesCancelRequests(t *testing.T) {
	_, url := startConfigured(t, server.Config{Limits: wire.Limits{Connections: 1}})
	conn := connect(t, url)
	_, err := pgx.Connect(t.Context(), url)
	wantCode(t, err, "53300")
	cancelEndlessQuery(t, conn)
	must(0, conn.Close(t.Context()))
	awaitRoom(t, url)
}

func TestSilentConnectionsAreDropped(t *testing.T) {
	srv, _ := startConfigured(t, server.Config{Limits: wire.Limits{LoginTimeout: 20 * time.Millisecond}})
	silent, _ := dial(t, srv.Addr())
	must(io.ReadAll(silent))

	srv, url := startConfigured(t, server.Config{Limits: wire.Limits{LoginTimeout: time.Hour}})
	oldest, _ := dial(t, srv.Addr(), &pgproto3.SSLRequest{})
	must(oldest.Read(make([]byte, 1)))
	for range 1000 {
		dial(t, srv.Addr())
	}
	must(io.ReadAll(oldest))
	connect(t, url)
}

func TestAClientThatLeavesOrStopsReadingLosesItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		sql         string
		sendTimeout time.Duration
		leaves      bool
	}{
		"leaves before any row": {endlessQuery, time.Hour, true},
		"leaves amid the rows":  {endlessResult, time.Hour, true},
		"leaves amid a COPY":    {"COPY (" + endlessResult + ") TO STDOUT", time.Hour, true},
		"stops reading":         {endlessResult, 200 * time.Millisecond, false},
	} {
		t.Run(name, func(t *testing.T) {
			_, url := startConfigured(t, server.Config{Limits: wire.Limits{Connections: 1, SendTimeout: c.sendTimeout}})
			conn := connectRaw(t, url)
			startRunning(t, conn.Frontend, c.sql)
			if c.sql != endlessQuery {
				wantReply(t, conn.Frontend, "CommandComplete COMMIT")
			}
			if c.leaves {
				must(0, conn.Conn.Close())
			}
			must(awaitRoom(t, url).Exec(t.Context(), "SELECT 1"))
		})
	}
}

func TestMessagesSentDuringALongStatementAreKept(t *testing.T) {
	_, url := startServer(t)
	client := connectRaw(t, url+"?statement_timeout=600").Frontend
	startRunning(t, client, endlessQuery)
	// These are more than the server reads ahead.
	const later = 50
	for i := range later {
		send(client, &pgproto3.Query{String: fmt.Sprintf("SET statement_timeout = 0 -- %1000d", i)})
	}
	wantReply(t, client, "CommandComplete COMMIT")
	wantReply(t, client, "ErrorResponse ERROR 57014 at 0")
	for range later {
		wantReply(t, client, "ReadyForQuery I")
		wantReply(t, client, "CommandComplete SET")
	}
}

func TestLimitsOnStatementsAndPortals(t *testing.T) {
	_, url := startServer(t)
	client := connectRaw(t, url).Frontend
	for _, c := range []struct {
		format, reply string
		limit         int
	}{{"Parse s%d|", "ParseComplete", 10_000}, {"Bind p%d|s0", "BindComplete", 100}} {
		for i := range c.limit + 1 {
			client.Send(message(fmt.Sprintf(c.format, i)))
		}
		send(client, message("Sync"))
		for range c.limit {
			wantReply(t, client, c.reply)
		}
		wantReply(t, client, "ErrorResponse ERROR 54000 at 0")
		wantReply(t, client, "ReadyForQuery I")
	}
}

func TestTerminateEndsIdleAndBusyConnections(t *testing.T) {
	_, url := startServer(t)
	idle, busy, admin := connectRaw(t, url), connectRaw(t, url), connect(t, url)
	startRunning(t, busy.Frontend, endlessQuery)
	must(admin.Exec(t.Context(), "SELECT pg_terminate_backend($1), pg_terminate_backend($2)", idle.PID, busy.PID))
	wantReply(t, idle.Frontend, "ErrorResponse FATAL 57P01 at 0")
	wantReply(t, busy.Frontend, "CommandComplete COMMIT")
	wantReply(t, busy.Frontend, "ErrorResponse FATAL 57P01 at 0")
}

func TestIdleTimeouts(t *testing.T) {
	_, url := startServer(t)
	wantReply(t, connectRaw(t, url+"?idle_session_timeout=20").Frontend, "ErrorResponse FATAL 57P05 at 0")

	client := connectRaw(t, url+"?idle_in_transaction_session_timeout=20").Frontend
	send(client, &pgproto3.Query{String: "BEGIN"})
	for _, want := range []string{"CommandComplete BEGIN", "ReadyForQuery T", "ErrorResponse FATAL 25P03 at 0"} {
		wantReply(t, client, want)
	}
}

func TestDrainLetsAStatementFinish(t *testing.T) {
	srv, url := startConfigured(t, server.Config{Limits: wire.Limits{DrainTimeout: time.Hour}})
	idle, busy := connectRaw(t, url).Frontend, connectRaw(t, url).Frontend
	send(busy, message("Parse |VALUES (1), (2)"), message("Bind |"), message("Execute |1"), message("Flush"))
	for _, want := range []string{"ParseComplete", "BindComplete", `DataRow ["1"]`, "PortalSuspended"} {
		wantReply(t, busy, want)
	}
	closed := make(chan error)
	go func() { closed <- srv.Close() }()
	wantReply(t, idle, "ErrorResponse FATAL 57P01 at 0")
	send(busy, message("Execute |0"), message("Sync"))
	for _, want := range []string{`DataRow ["2"]`, "CommandComplete SELECT 1", "ReadyForQuery I", "ErrorResponse FATAL 57P01 at 0"} {
		wantReply(t, busy, want)
	}
	must(0, <-closed)
}

func TestCloseDoesNotWaitForAClientThatStoppedReading(t *testing.T) {
	srv, url := startConfigured(t, server.Config{Limits: wire.Limits{DrainTimeout: 300 * time.Millisecond}})
	startRunning(t, connectRaw(t, url).Frontend, endlessResult)
	must(0, srv.Close())
}
