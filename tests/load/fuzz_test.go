//go:build integration

package load

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

// recordedQueries returns the queries of the dialect tests.
func recordedQueries() (queries []string) {
	for _, path := range must(filepath.Glob("../dialect/testdata/*.jsonl")) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			var recorded struct{ SQL string }
			must(0, json.Unmarshal([]byte(line), &recorded))
			queries = append(queries, recorded.SQL)
		}
	}
	return queries
}

// FuzzSQL has any text parsed, bound, planned, printed and run. It may fail,
// but the server must not panic or drop the connection.
func FuzzSQL(f *testing.F) {
	lake := harness.NewLake(f)
	must(0, lake.Writer.Exec(f.Context(), harness.Fixture))
	for _, table := range []string{"events", "users", "countries"} {
		lake.Write(table+".parquet", "FROM "+table+" LIMIT 50")
	}
	lake.Exec("CREATE INDEX ON events (user_id) INCLUDE (kind, amount)")
	for _, sql := range []string{
		"EXPLAIN (ANALYZE, VERBOSE) SELECT kind, sum(amount) FROM events WHERE user_id IN (7, 8) GROUP BY 1",
		"COPY users (name) TO STDOUT (FORMAT csv, FORCE_QUOTE *)",
		"BEGIN; SAVEPOINT a; DECLARE c CURSOR WITH HOLD FOR TABLE users; FETCH 2 c; ROLLBACK TO a; COMMIT",
		"SET TIME ZONE 'Asia/Tokyo'; PREPARE p(int) AS SELECT $1; EXECUTE p(1); SHOW ALL",
	} {
		f.Add(sql)
	}
	// The dialect tests run all of these, so a sample serves.
	for i, sql := range recordedQueries() {
		if *full || i%20 == 0 {
			f.Add(sql)
		}
	}
	url := "postgres://test@" + lake.Server.Addr() + "/lake?sslmode=disable&statement_timeout=1000&dowser.indexes=force"
	f.Fuzz(func(t *testing.T, sql string) {
		if strings.Contains(sql, "\x00") {
			t.Skip("a zero byte would end the message")
		}
		// The text may turn the server's own timeout off.
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		conn := must(pgconn.Connect(t.Context(), url))
		defer conn.Close(ctx)
		err := conn.Exec(ctx, sql).Close()
		told, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			t.Errorf("the connection was dropped: %v", err)
		case told != nil && told.Code == "XX000" && (told.Severity == "FATAL" || strings.Contains(told.Message, "runtime error")):
			t.Error(err)
		}
	})
}
