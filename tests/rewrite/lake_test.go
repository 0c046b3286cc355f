// Package rewrite checks, over the wire, that an index never changes an answer.
package rewrite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/server"
)

var modes = []string{"off", "on", "force"}

// testLake is a served folder, with an engine of its own that writes the files.
type testLake struct {
	t      *testing.T
	root   string
	writer *duckdb.Engine
	conn   *pgx.Conn
}

func newLake(t *testing.T) *testLake {
	l := &testLake{t: t, root: t.TempDir()}
	var err error
	l.writer, err = duckdb.Open(duckdb.Options{Threads: 1})
	l.check(err)
	t.Cleanup(l.writer.Close)
	s, err := server.Start(server.Config{Lake: l.root, Listen: "127.0.0.1:0", State: t.TempDir()})
	l.check(err)
	t.Cleanup(func() { l.check(s.Close()) })
	l.conn, err = pgx.Connect(t.Context(), "postgres://test@"+s.Addr()+"/lake?sslmode=disable")
	l.check(err)
	t.Cleanup(func() { l.conn.Close(context.Background()) })
	return l
}

func (l *testLake) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// write makes a Parquet file of the rows of a DuckDB query.
func (l *testLake) write(path, query string) {
	l.t.Helper()
	path = filepath.Join(l.root, path)
	l.check(os.MkdirAll(filepath.Dir(path), 0o755))
	l.check(l.writer.Exec(l.t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", query, path)))
}

func (l *testLake) remove(path string) {
	l.t.Helper()
	l.check(os.Remove(filepath.Join(l.root, path)))
}

func (l *testLake) exec(statements ...string) {
	l.t.Helper()
	for _, sql := range statements {
		_, err := l.conn.Exec(l.t.Context(), sql)
		l.check(err)
	}
}

// query returns each row as the server's text, with | between values.
func (l *testLake) query(sql string, args ...any) ([]string, error) {
	args = append([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args...)
	rows, err := l.conn.Query(l.t.Context(), sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var values []string
		for _, raw := range row.RawValues() {
			if raw == nil {
				raw = []byte("NULL")
			}
			values = append(values, string(raw))
		}
		return strings.Join(values, "|"), nil
	})
}

func (l *testLake) plan(sql string, args ...any) string {
	l.t.Helper()
	lines, err := l.query("EXPLAIN "+sql, args...)
	l.check(err)
	return strings.Join(lines, "\n")
}

// expect checks a query's rows in every mode, and that its plan under force has each of the phrases.
func (l *testLake) expect(sql string, want []string, phrases ...string) {
	l.t.Helper()
	for _, mode := range modes {
		l.exec("SET dowser.indexes = " + mode)
		if got, err := l.query(sql); err != nil || !slices.Equal(got, want) {
			l.t.Errorf("%s\nwith indexes %s: got %q, %v; want %q", sql, mode, got, err, want)
		}
	}
	plan := l.plan(sql)
	for _, phrase := range phrases {
		if !strings.Contains(plan, phrase) {
			l.t.Errorf("%s\nplan lacks %q:\n%s", sql, phrase, plan)
		}
	}
}
