package lifecycle

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

var (
	onS3  = flag.Bool("s3", false, "put every lake and its indexes on MinIO")
	tools = flag.String("tools", "", "the folder that holds minio/bin/minio")
)

var (
	// byHand does no background work within a test, and eager does it at once.
	byHand = server.Config{Settle: time.Hour}
	eager  = server.Config{Settle: 20 * time.Millisecond}
)

// fixture is a lake whose table t has the files 0 and 1, and a client of its server.
type fixture struct {
	*harness.Lake
	*client
	gate *gate
	// indexes is as in server.Config.
	indexes string
}

func newFixture(t *testing.T, cfg server.Config) *fixture {
	return fixtureAt(t, harness.NewSite(t, *onS3, *tools), cfg)
}

func fixtureAt(t *testing.T, site *harness.Site, cfg server.Config) *fixture {
	f := &fixture{gate: &gate{}, indexes: cfg.Indexes}
	cfg.WrapStore = func(store lake.Store) lake.Store { f.gate.Store = store; return f.gate }
	f.Lake = harness.NewLakeAt(t, site, cfg)
	f.client = connect(t, f.Server)
	f.add(0)
	f.add(1)
	return f
}

// put makes a file appear whole.
func (f *fixture) put(path, query string) {
	f.Write("_new.parquet", query)
	f.Move("_new.parquet", path)
}

// add gives t a file of 100 rows, with each k from 0 to 99.
func (f *fixture) add(n int) {
	f.put(fmt.Sprintf("t/%d.parquet", n), fmt.Sprintf("SELECT range::int AS k, %d AS v FROM range(100)", n))
}

// uses checks the values for one key, and that ix gives them.
func (f *fixture) uses(values ...string) {
	f.t.Helper()
	f.Expect("SELECT v FROM t WHERE k = 7 ORDER BY v", values, "using ix")
}

// another starts a second server on the lake.
func (f *fixture) another(cfg server.Config) *client {
	cfg.Lake, cfg.Indexes, cfg.State = f.Root, f.indexes, f.t.TempDir()
	srv, err := server.Start(cfg)
	f.Check(err)
	f.t.Cleanup(func() { f.Check(srv.Close()) })
	return connect(f.t, srv)
}

// dataFiles lists the Parquet files of all indexes, which may be changing.
func (f *fixture) dataFiles() []string {
	return slices.DeleteFunc(f.Files("_indexes"), func(path string) bool { return !strings.HasSuffix(path, ".parquet") })
}

// gate is an index store in which data files can be held up, or find the disk full.
type gate struct {
	lake.Store
	shut, full atomic.Bool
}

func (g *gate) Create(ctx context.Context, key string) (lake.Writer, error) {
	if strings.HasSuffix(key, ".parquet") {
		for g.shut.Load() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		if g.full.Load() {
			return nil, syscall.ENOSPC
		}
	}
	return g.Store.Create(ctx, key)
}

type client struct {
	t    *testing.T
	conn *pgx.Conn
	// notices are those of the last statement.
	notices []string
}

func connect(t *testing.T, srv *server.Server) *client {
	c := &client{t: t}
	cfg, err := pgx.ParseConfig("postgres://ann@" + srv.Addr() + "/lake?sslmode=disable")
	if err == nil {
		cfg.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { c.notices = append(c.notices, n.Message) }
		c.conn, err = pgx.ConnectConfig(t.Context(), cfg)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.conn.Close(context.WithoutCancel(t.Context())) })
	return c
}

// ask returns the rows of simple-protocol statements with | between values, or the SQLSTATE and message of their error.
func (c *client) ask(sql string) []string {
	c.notices = nil
	results, err := c.conn.PgConn().Exec(c.t.Context(), sql).ReadAll()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return []string{failure.Code + " " + failure.Message}
	} else if err != nil {
		return []string{err.Error()}
	}
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}

func (c *client) want(sql string, rows ...string) {
	c.t.Helper()
	if got := c.ask(sql); !slices.Equal(got, rows) {
		c.t.Fatalf("%s\ngot %q, want %q", sql, got, rows)
	}
}

// tells runs a command that must give a notice with the phrase.
func (c *client) tells(sql, phrase string) {
	c.t.Helper()
	if c.want(sql); !strings.Contains(strings.Join(c.notices, "\n"), phrase) {
		c.t.Fatalf("%s\nnotices %q lack %q", sql, c.notices, phrase)
	}
}

func (c *client) fails(sql, code, phrase string) {
	c.t.Helper()
	if got := strings.Join(c.ask(sql), "\n"); !strings.HasPrefix(got, code) || !strings.Contains(got, phrase) {
		c.t.Errorf("%s\ngot %q, want %s with %q", sql, got, code, phrase)
	}
}

// await asks until the answer is rows.
func (c *client) await(sql string, rows ...string) {
	c.t.Helper()
	c.until(sql, func() bool { return slices.Equal(c.ask(sql), rows) })
}

func (c *client) until(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s\nindexes: %q\njobs: %q", what, c.ask("TABLE dowser.indexes"), c.ask("TABLE dowser.jobs"))
		}
	}
}

// start runs a statement that blocks, and returns a function that waits for its answer.
func (c *client) start(sql string) func() string {
	answer := make(chan []string, 1)
	go func() { answer <- c.ask(sql) }()
	return func() string { return strings.Join(<-answer, "\n") }
}
