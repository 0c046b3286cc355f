//go:build integration

package load

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/tests/harness"
)

const maxMegabytes = 500

func orders(rows int) map[string]string {
	return map[string]string{"orders": fmt.Sprintf(`SELECT i AS id, i %% 1000 AS customer, (i %% 9973 / 100)::DECIMAL(12, 2) AS total,
		DATE '2020-01-01' + (i %% 999)::INT AS day, md5(i::VARCHAR) AS note FROM range(%d) t(i)`, rows)}
}

func TestASlowClientGetsEveryRowInBoundedMemory(t *testing.T) {
	needsProc(t)
	count := sized(300_000, 20_000_000)
	p := harness.Serve(t, makeLake(t, orders(count)))
	rows := must(p.Connect().Query(t.Context(), "SELECT * FROM orders"))
	var got, bytes int
	for ; rows.Next(); got++ {
		// The first pause gives the server time to run as far ahead as it would.
		if got == 0 {
			time.Sleep(sized(200*time.Millisecond, 15*time.Second))
		} else if got%10_000 == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		for _, value := range rows.RawValues() {
			bytes += len(value)
		}
	}
	peak := megabytes(p, "VmHWM")
	t.Logf("%d rows, %d MB of values; the server's peak was %d MB", got, bytes>>20, peak)
	if rows.Err() != nil || got != count || peak > maxMegabytes {
		t.Errorf("got %d rows in %d MB: %v", got, peak, rows.Err())
	}
}

func TestClientsThatVanishLeakNothing(t *testing.T) {
	needsProc(t)
	p := harness.Serve(t, makeLake(t, orders(300_000)))
	bystander := p.Connect()
	must(bystander.Exec(t.Context(), "SELECT sum(total) FROM orders"))
	files := openFiles(p)
	vanish := func(clients int) int {
		for range clients {
			conn := p.Connect()
			if rows := must(conn.Query(t.Context(), "SELECT * FROM orders, generate_series(1, 1000000)")); !rows.Next() {
				t.Fatal(rows.Err())
			}
			must(0, conn.PgConn().Conn().Close())
			// A leaked socket or data file keeps this waiting until the test times out.
			for openFiles(p) > files {
				time.Sleep(time.Millisecond)
			}
		}
		return megabytes(p, "VmRSS")
	}
	warm := vanish(sized(2, 50))
	after := vanish(sized(5, 300))
	t.Logf("the server held %d MB after the first clients, and %d MB after the rest", warm, after)
	if after > warm+100 {
		t.Errorf("memory grew from %d to %d MB", warm, after)
	}
	must(bystander.Exec(t.Context(), "SELECT 1"))
}

func TestTwoHundredClients(t *testing.T) {
	const rows = 100_000
	p := harness.Serve(t, makeLake(t, orders(rows)))
	must(p.Connect().Exec(t.Context(), "CREATE INDEX ON orders (customer) INCLUDE (id)"))
	queries := []struct {
		sql  string
		want func(customer int) int
	}{
		{"SELECT max(id) FROM orders WHERE customer = $1", func(c int) int { return rows - 1000 + c }},
		{"SELECT count(*) FROM (SELECT customer, sum(total) FROM orders GROUP BY 1) g WHERE customer < $1", func(c int) int { return c }},
		{"SELECT count(*) FROM orders a JOIN orders b ON b.customer = a.id WHERE a.id = $1", func(int) int { return rows / 1000 }},
	}
	modes := []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeSimpleProtocol}
	var conns []*pgx.Conn
	for range 200 {
		conns = append(conns, p.Connect())
	}
	var clients sync.WaitGroup
	var answered atomic.Int64
	end := time.Now().Add(sized(0, time.Minute))
	for client, conn := range conns {
		clients.Go(func() {
			for round := 0; round == 0 || time.Now().Before(end); round++ {
				query, customer := queries[(client+round)%len(queries)], (client*7+round)%1000
				var got int
				err := conn.QueryRow(t.Context(), query.sql, modes[client/3%len(modes)], customer).Scan(&got)
				if err != nil || got != query.want(customer) {
					t.Errorf("%s, with %d: got %d, %v", query.sql, customer, got, err)
					return
				}
				answered.Add(1)
			}
		})
	}
	clients.Wait()
	t.Logf("%d queries were answered", answered.Load())
}

func TestAQueryPastTheMemoryLimitSpillsOrFailsAlone(t *testing.T) {
	p := harness.Serve(t, makeLake(t, orders(1000)), "--memory", "64MB", "--threads", "1")
	greedy, bystander := p.Connect(), p.Connect()
	open := must(bystander.Query(t.Context(), "SELECT * FROM orders, generate_series(1, 500)"))

	_, err := greedy.Exec(t.Context(), "SELECT array_agg(n) FROM generate_series(1, 100000000) g(n)")
	if codeOf(err) != "53200" {
		t.Errorf("got %v", err)
	}
	// The groups' keys alone come to 70 MB.
	var groups int
	err = greedy.QueryRow(t.Context(), "SELECT count(*) FROM (SELECT DISTINCT note, n FROM orders, generate_series(1, 2000) g(n)) d").Scan(&groups)
	if err != nil || groups != 2_000_000 {
		t.Errorf("got %d groups, %v", groups, err)
	}
	if open.Close(); open.Err() != nil || open.CommandTag().RowsAffected() != 500_000 {
		t.Errorf("the bystander got %s, %v", open.CommandTag(), open.Err())
	}
}

func TestHeavyQueriesQueue(t *testing.T) {
	const (
		endless = "SELECT sum(a.k + b.k) FROM big a JOIN big b ON a.k = b.k"
		// This is estimated to cost as much, but the engine has nothing to do.
		heavy = endless + " LIMIT 0"
	)
	p := harness.Serve(t, makeLake(t, map[string]string{"big": "SELECT 1 AS k FROM range(6000000)"}), "--heavy-queries", "1")

	// A result that is left unread holds no place.
	unread := must(p.Connect().Query(t.Context(), "SELECT * FROM big a JOIN big b ON a.k = b.k"))
	if !unread.Next() {
		t.Fatal(unread.Err())
	}
	first, second := p.Connect(), p.Connect()
	must(second.Exec(t.Context(), heavy))

	ended := make(chan error)
	go func() {
		_, err := first.Exec(t.Context(), endless)
		ended <- err
	}()
	var err error
	for err == nil {
		_, err = second.Exec(t.Context(), "SET LOCAL statement_timeout = 300; "+heavy)
	}
	if codeOf(err) != "57014" {
		t.Fatalf("while waiting: got %v", err)
	}
	must(second.Exec(t.Context(), "SELECT k FROM big LIMIT 1"))
	must(0, first.PgConn().CancelRequest(t.Context()))
	if err := <-ended; codeOf(err) != "57014" {
		t.Errorf("got %v", err)
	}
	must(second.Exec(t.Context(), heavy))
}
