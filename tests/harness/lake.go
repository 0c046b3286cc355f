// Package harness starts servers for the tests that speak to Dowser as a client:
// one in the test's own process on a scratch lake, or the real binary.
package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/server"
)

// Modes are the values of dowser.indexes.
var Modes = []string{"off", "on", "force"}

// Lake is a served site. Its methods end the test when they fail.
type Lake struct {
	t testing.TB
	*Site
	// Writer is an engine apart from the server's, which makes the files.
	Writer *duckdb.Engine
	Server *server.Server
	Conn   *pgx.Conn
	// password is the administrator's, if there is one.
	password string
}

// NewLake serves an empty folder until the test ends. No background work comes in that time, so a stale index stays stale.
func NewLake(t testing.TB) *Lake { return NewLakeWith(t, server.Config{Settle: time.Hour}) }

// NewLakeWith is NewLake under a configuration, whose Lake it fills in, and its State if that is empty.
func NewLakeWith(t testing.TB, cfg server.Config) *Lake { return NewLakeAt(t, NewFolder(t), cfg) }

// NewLakeAt is NewLakeWith on a given site.
func NewLakeAt(t testing.TB, site *Site, cfg server.Config) *Lake {
	l := &Lake{t: t, Site: site, password: cfg.Password}
	var err error
	l.Writer, err = duckdb.Open(duckdb.Options{Threads: 1})
	l.Check(err)
	t.Cleanup(l.Writer.Close)
	cfg.Lake, cfg.State = l.Root, cmp.Or(cfg.State, t.TempDir())
	cfg.Catalog = Catalog(t, cfg.State)
	l.Server, err = server.Start(cfg)
	l.Check(err)
	t.Cleanup(func() { l.Check(l.Server.Close()) })
	l.Conn = l.Connect()
	return l
}

// NewClient returns an empty folder that a Process is to serve. It has no Writer or Server, and its Conn is for the caller to set.
func NewClient(t testing.TB) *Lake { return &Lake{t: t, Site: NewFolder(t)} }

// Connect opens a further connection, as an administrator.
func (l *Lake) Connect() *pgx.Conn {
	l.t.Helper()
	user := "test"
	if l.password != "" {
		user = server.Administrator
	}
	conn, err := l.LogIn(user, l.password, "lake")
	l.Check(err)
	return conn
}

// Check ends the test on an error.
func (l *Lake) Check(err error) {
	l.t.Helper()
	check(l.t, err)
}

// Write makes a Parquet file of the rows of a DuckDB query.
func (l *Lake) Write(path, query string) {
	l.t.Helper()
	target := filepath.Join(l.Root, path)
	if l.Bucket != nil {
		target = filepath.Join(l.t.TempDir(), "draft")
	}
	l.Check(os.MkdirAll(filepath.Dir(target), 0o755))
	l.Check(l.Writer.Exec(l.t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", query, target)))
	if l.Bucket != nil {
		data, err := os.ReadFile(target)
		l.Check(err)
		l.Put(path, data)
	}
}

// Exec runs statements on the server.
func (l *Lake) Exec(statements ...string) {
	l.t.Helper()
	for _, sql := range statements {
		_, err := l.Conn.Exec(l.t.Context(), sql)
		l.Check(err)
	}
}

// Query returns each row as the server's text, with | between values.
func (l *Lake) Query(sql string, args ...any) ([]string, error) {
	args = append([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args...)
	rows, err := l.Conn.Query(l.t.Context(), sql, args...)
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

// Plan returns what EXPLAIN says of a query.
func (l *Lake) Plan(sql string, args ...any) string {
	l.t.Helper()
	lines, err := l.Query("EXPLAIN "+sql, args...)
	l.Check(err)
	return strings.Join(lines, "\n")
}

// Expect checks a query's rows in every mode, and that its plan under force has each of the phrases.
func (l *Lake) Expect(sql string, want []string, phrases ...string) {
	l.t.Helper()
	for _, mode := range Modes {
		l.Exec("SET dowser.indexes = " + mode)
		if got, err := l.Query(sql); err != nil || !slices.Equal(got, want) {
			l.t.Errorf("%s\nwith indexes %s: got %q, %v; want %q", sql, mode, got, err, want)
		}
	}
	plan := l.Plan(sql)
	for _, phrase := range phrases {
		if !strings.Contains(plan, phrase) {
			l.t.Errorf("%s\nplan lacks %q:\n%s", sql, phrase, plan)
		}
	}
}
