package state

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

func workloadLake(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT i::int AS k, 'n' || i AS name FROM range(5000) r(i)")
	l.Write("other/t/a.parquet", "SELECT 1 AS k, 'n' AS name")
	l.Exec("CREATE INDEX by_k ON t (k) INCLUDE (name)", "CREATE INDEX by_name ON t (name)")
	return l
}

func expectRows(t *testing.T, l *harness.Lake, sql string, want ...string) {
	t.Helper()
	if got, err := l.Query(sql); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s\n got %q, %v\nwant %q", sql, got, err, want)
	}
}

func TestWorkloadCountsEveryWayToRunAQuery(t *testing.T) {
	l := workloadLake(t)
	const lookup = "SELECT name FROM t WHERE k IN "
	l.Exec("select NAME from t where k in (1,2) -- two", lookup+"(3); "+lookup+"(4)",
		"PREPARE p (int) AS "+lookup+"($1)", "EXECUTE p (5)",
		"BEGIN", "DECLARE c CURSOR FOR "+lookup+"(6, 7)", "FETCH 1 FROM c", "SELECT pg_sleep(0.3)", "COMMIT",
		"EXPLAIN ANALYZE "+lookup+"(8)", "SELECT * FROM pg_class", "SELECT 1")
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec} {
		_, err := l.Conn.Exec(t.Context(), lookup+"($1)", mode, 9)
		l.Check(err)
	}
	_, err := l.Conn.PgConn().CopyTo(t.Context(), io.Discard, "COPY ("+lookup+"(10)) TO STDOUT")
	l.Check(err)
	expectRows(t, l, "SELECT query, calls, errors, rows, bytes > 0, tables, indexes, total_ms >= max_ms AND max_ms >= mean_ms AND mean_ms > 0 FROM dowser.queries",
		"SELECT name FROM t WHERE k IN ($1)|9|0|11|t|{public.t}|{by_k}|t")
	expectRows(t, l, "SELECT name, uses, last_use = (SELECT last_call FROM dowser.queries), uses_since < now() FROM dowser.indexes", "by_k|9|t|t", "by_name|0|NULL|t")

	l.Exec("CALL dowser.reset_queries()", "SET dowser.indexes = force", "SELECT count(*) FROM t a JOIN t b USING (k) WHERE a.k > 7", "SET dowser.indexes = off")
	_, err = l.Conn.PgConn().CopyTo(t.Context(), io.Discard, "COPY t (k) TO STDOUT")
	l.Check(err)
	if _, err := l.Query("SELECT 1 / k FROM t"); err == nil {
		t.Error("divided by zero")
	}
	l.Exec("SET search_path = other", "SELECT 1 / k FROM t")
	expectRows(t, l, "SELECT query, calls, errors, rows, bytes > 0, tables, indexes FROM dowser.queries ORDER BY query, errors",
		"SELECT $1 / k FROM t|1|0|1|t|{other.t}|{}", "SELECT $1 / k FROM t|1|1|0|t|{public.t}|{}",
		"SELECT count(*) FROM t a JOIN t b USING (k) WHERE a.k > $1|1|0|1|t|{public.t}|{by_k}", "SELECT k FROM t|1|0|5000|t|{public.t}|{}")
	expectRows(t, l, "SELECT uses FROM dowser.indexes", "1", "0")

	l.Exec("DROP INDEX public.by_k", "CREATE INDEX by_k ON public.t (k)")
	expectRows(t, l, "SELECT state, uses FROM dowser.indexes WHERE name = 'by_k' ORDER BY state", "ACTIVE|0", "DELETED|1")
}

func TestWorkloadKeepsUnitsAndZonesButNotWhatStandsInTheirPlace(t *testing.T) {
	l, state := workloadLake(t), t.TempDir()
	l.Check(l.Server.Close())
	var err error
	l.Server, err = server.Start(server.Config{Lake: l.Root, State: state, Settle: time.Hour})
	l.Check(err)
	l.Conn = l.Connect()
	l.Write("e/0.parquet", "SELECT TIMESTAMP '2024-01-01' AS at")
	l.Exec("SELECT date_trunc('Month', at) AT TIME ZONE 'Asia/Tokyo', timestamptz '1987-06-05' AT LOCAL, timezone('1987-06-05') FROM e")
	for _, value := range []string{"extract('secret' FROM at)", "date_trunc('secret', at)", "at AT TIME ZONE 'secret'"} {
		if _, err := l.Query("SELECT " + value + " FROM e"); err == nil {
			t.Errorf("%s did not fail", value)
		}
	}
	l.Check(l.Server.Close())
	saved, err := os.ReadFile(filepath.Join(state, "workload.json"))
	l.Check(err)
	for text, want := range map[string]bool{"'month'": true, "Asia/Tokyo": true, "extract ('?'": true, "secret": false, "1987-": false} {
		if strings.Contains(string(saved), text) != want {
			t.Errorf("%s should be there: %t\n%s", text, want, saved)
		}
	}
}

func TestWorkloadOutlastsARestartWithoutItsValues(t *testing.T) {
	l, state := workloadLake(t), t.TempDir()
	var since []string
	for life := range 3 {
		var err error
		l.Check(l.Server.Close())
		l.Server, err = server.Start(server.Config{Lake: l.Root, State: state, Settle: time.Hour})
		l.Check(err)
		l.Conn = l.Connect()
		l.Exec("SELECT /* secret */ name FROM t WHERE k = 4242424",
			"SELECT 'secret', k + 4242424.5 FROM t WHERE name LIKE 'secret%' OR name IN ('secret', $$secret$$) OR k > 4242424 LIMIT 4242424")
		_, err = l.Query("SELECT k FROM t WHERE name = $1 OR k = $2", "secret", 4242424)
		l.Check(err)
		expectRows(t, l, "SELECT count(*), min(calls), max(calls) FROM dowser.queries", fmt.Sprintf("3|%d|%[1]d", life+1))
		got, err := l.Query("SELECT uses_since FROM dowser.indexes WHERE name = 'by_k' AND uses > $1", life)
		l.Check(err)
		if since = append(since, got...); len(since) != life+1 || since[life] != since[0] {
			t.Fatalf("uses have been counted since %q", since)
		}
	}
	shown, err := l.Query("SELECT query FROM dowser.queries")
	l.Check(err)
	l.Check(l.Server.Close())
	saved, err := os.ReadFile(filepath.Join(state, "workload.json"))
	l.Check(err)
	if all := string(saved) + fmt.Sprint(shown); strings.Contains(all, "secret") || strings.Contains(all, "4242424") || bytes.Count(saved, []byte(`"shape"`)) != 3 {
		t.Errorf("want three shapes and no value in %s", all)
	}
}
