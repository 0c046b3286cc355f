package tpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/types"
)

// Asker is anything that answers SQL.
type Asker interface {
	Ask(ctx context.Context, sql string) (Answer, error)
}

// Client asks a server over the Postgres protocol.
type Client struct{ conn *pgconn.PgConn }

// The user that a Client logs in as, and Dowser's database.
const (
	User     = "dowser"
	Database = "lake"
)

// Connect connects to the Dowser at addr. Its notices go to notice, unless that is nil.
func Connect(ctx context.Context, addr string, notice func(message string)) (*Client, error) {
	return connect(ctx, addr, Database, notice)
}

// ConnectTo connects to a database of the Dowser or PostgreSQL at addr.
func ConnectTo(ctx context.Context, addr, database string) (*Client, error) {
	return connect(ctx, addr, database, nil)
}

func connect(ctx context.Context, addr, database string, notice func(message string)) (*Client, error) {
	config, err := pgconn.ParseConfig("postgres://" + User + "@" + addr + "/" + database + "?sslmode=disable")
	if err != nil {
		return nil, err
	}
	if notice != nil {
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notice(n.Message) }
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	return &Client{conn}, err
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close(context.Background()) }

// Ask runs one statement.
func (c *Client) Ask(ctx context.Context, sql string) (Answer, error) {
	return answerOf(c.conn.ExecParams(ctx, sql, nil, nil, nil, nil))
}

// Prepare names a statement for AskPrepared.
func (c *Client) Prepare(ctx context.Context, name, sql string) error {
	_, err := c.conn.Prepare(ctx, name, sql, nil)
	return err
}

// AskPrepared runs a prepared statement of one parameter, given as text.
func (c *Client) AskPrepared(ctx context.Context, name, parameter string) (Answer, error) {
	return answerOf(c.conn.ExecPrepared(ctx, name, [][]byte{[]byte(parameter)}, nil, nil))
}

// Stream runs a query and passes each row to take, which must not keep it.
func (c *Client) Stream(ctx context.Context, sql string, take func(cells [][]byte)) error {
	result := c.conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	for result.NextRow() {
		take(result.Values())
	}
	_, err := result.Close()
	return err
}

// CopyFrom runs a COPY FROM STDIN.
func (c *Client) CopyFrom(ctx context.Context, sql string, data io.Reader) error {
	_, err := c.conn.CopyFrom(ctx, data, sql)
	return err
}

func answerOf(result *pgconn.ResultReader) (Answer, error) {
	var answer Answer
	for _, field := range result.FieldDescriptions() {
		answer.Columns = append(answer.Columns, field.Name)
	}
	for result.NextRow() {
		row := make([]string, len(answer.Columns))
		for i, cell := range result.Values() {
			if row[i] = string(cell); cell == nil {
				row[i] = Null
			}
		}
		answer.Rows = append(answer.Rows, row)
	}
	_, err := result.Close()
	return answer, err
}

// Bare is DuckDB alone, reading a lake's files with its metadata cache on.
type Bare struct{ *duckdb.Engine }

// OpenBare gives DuckDB a view of each table in a generated lake, and Postgres's order of NULLs.
func OpenBare(ctx context.Context, lake string, opts duckdb.Options) (Bare, error) {
	tables, err := os.ReadDir(lake)
	if err != nil {
		return Bare{}, err
	}
	setup := "SET GLOBAL default_null_order = 'nulls_last_on_asc_first_on_desc';"
	for _, table := range tables {
		if table.Name()[0] != '_' {
			setup += fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s);",
				emit.Quote(table.Name()), emit.String(filepath.Join(lake, table.Name(), "*.parquet")))
		}
	}
	engine, err := duckdb.Open(opts)
	if err != nil {
		return Bare{}, err
	}
	if err := engine.Exec(ctx, setup); err != nil {
		engine.Close()
		return Bare{}, err
	}
	return Bare{engine}, nil
}

// Ask runs one query.
func (b Bare) Ask(ctx context.Context, sql string) (Answer, error) {
	var answer Answer
	rows, err := b.Query(ctx, duckdb.Query{SQL: sql, Whole: true})
	if err != nil {
		return answer, err
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if batch == nil {
			return answer, err
		}
		for r := range batch.Len() {
			row := make([]string, duckdb.Width(batch))
			for c := range row {
				row[c] = Null
				if v := batch.Value(r, c); !v.IsNull() {
					row[c] = string(types.AppendText(nil, v, v.Type(), time.UTC))
				}
			}
			answer.Rows = append(answer.Rows, row)
		}
	}
}

// WithoutFiles calls work while the named files are hidden from the lake, so
// that to an index built meanwhile they are new.
func WithoutFiles(paths []string, work func() error) error {
	if len(paths) == 0 {
		return work()
	}
	hidden := filepath.Join(filepath.Dir(paths[0]), "_"+filepath.Base(paths[0])+".hidden")
	// It is hidden already if an earlier run was killed.
	if err := os.Rename(paths[0], hidden); err != nil && !os.IsNotExist(err) {
		return err
	}
	return errors.Join(WithoutFiles(paths[1:], work), os.Rename(hidden, paths[0]))
}
