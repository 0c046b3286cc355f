// Package dump reads a mysqldump of a Hive 2 or 3 metastore's database, and answers as that metastore would.
//
//	bytes ─splitter─▶ statements ─sqlparser─▶ rows ─loader─▶ temporary SQLite ─Dump─▶ Hive's objects
//
// A dump lists tables by name, so an object's parts lie far apart. They are joined on disk, and memory stays bounded.
package dump

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	_ "github.com/mattn/go-sqlite3" // the driver
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Dump is a whole dump that has been read. Its Get methods are those of Hive's protocol. It is not safe for concurrent use.
type Dump struct {
	db *sql.DB
	// absent names the tables of definitions that the dump lacks.
	absent []string
}

// Read reads a dump, plain or gzipped, to its end. It refuses one that is cut short.
func Read(ctx context.Context, input io.Reader) (*Dump, error) {
	text, err := unwrap(input)
	if err != nil {
		return nil, err
	}
	// A database without a name is a file that goes with its connection, however the process ends.
	db, err := sql.Open("sqlite3", "")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	d := &Dump{db: db}
	if d.absent, err = load(ctx, db, text); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return d, nil
}

// Close frees the dump's temporary file.
func (d *Dump) Close() error { return d.db.Close() }

// unwrap undoes gzip, and the UTF-16 of a Windows shell.
func unwrap(input io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(input)
	input = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if input, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
	}
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop)), nil
}

// row is a row of one of the metastore's tables. The loader has checked each value against its column's kind.
type row struct {
	table  *table
	values []sql.NullString
}

func (r row) value(column string) sql.NullString { return r.values[r.table.position[column]] }
func (r row) has(column string) bool             { return r.value(column).Valid }
func (r row) text(column string) string          { return r.value(column).String }
func (r row) bit(column string) bool             { return r.text(column) == "1" }
func (r row) int32(column string) int32          { return int32(r.int64(column)) }

func (r row) int64(column string) int64 {
	n, _ := strconv.ParseInt(r.text(column), 10, 64)
	return n
}

func (r row) float(column string) float64 {
	f, _ := strconv.ParseFloat(r.text(column), 64)
	return f
}

// optional returns what read makes of a column, or nil for NULL.
func optional[T any](r row, column string, read func(row, string) T) *T {
	if !r.has(column) {
		return nil
	}
	return new(read(r, column))
}

// reading makes queries for one answer. After a failure they return nothing, and err keeps the first.
type reading struct {
	ctx context.Context
	db  *sql.DB
	err error
}

func (d *Dump) read(ctx context.Context) *reading { return &reading{ctx: ctx, db: d.db} }

// fail keeps err unless there was an earlier one.
func (q *reading) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

// each calls visit with every row of a query. visit must not query.
func (q *reading) each(query string, args []any, visit func([]sql.NullString)) {
	if q.err != nil {
		return
	}
	rows, err := q.db.QueryContext(q.ctx, query, args...)
	if q.err = err; err != nil {
		return
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	targets := make([]any, len(columns))
	for q.err == nil && rows.Next() {
		values := make([]sql.NullString, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if q.err = rows.Scan(targets...); q.err == nil {
			visit(values)
		}
	}
	q.fail(rows.Err())
}

// where returns the rows of a table that meet a condition.
func (q *reading) where(name, condition string, args ...any) (rows []row) {
	t := tables[name]
	q.each("SELECT * FROM "+name+" WHERE "+condition, args, func(values []sql.NullString) { rows = append(rows, row{t, values}) })
	return rows
}

// related returns the rows of a table by their first column, for the values that a column has in other rows. Lists are in order.
func (q *reading) related(name string, to []row, column string) map[int64][]row {
	ids := make([]string, 0, len(to))
	for _, r := range to {
		if r.has(column) {
			ids = append(ids, r.text(column))
		}
	}
	key := tables[name].columns[0].name
	condition := key + " IN (SELECT value FROM json_each(?))"
	if _, ordered := tables[name].position["INTEGER_IDX"]; ordered {
		condition += " ORDER BY INTEGER_IDX"
	}
	found := map[int64][]row{}
	for _, r := range q.where(name, condition, "["+strings.Join(ids, ",")+"]") {
		id := r.int64(key)
		found[id] = append(found[id], r)
	}
	return found
}

// jsonList spells names for json_each.
func jsonList(names []string) string {
	list, _ := json.Marshal(names)
	return string(list)
}

// mapped returns what convert makes of each row.
func mapped[T any](rows []row, convert func(row) T) []T {
	list := make([]T, len(rows))
	for i, r := range rows {
		list[i] = convert(r)
	}
	return list
}

func texts(rows []row, column string) []string {
	return mapped(rows, func(r row) string { return r.text(column) })
}

// parameters leaves out NULL values, as Hive does.
func parameters(rows []row) map[string]string {
	found := make(map[string]string, len(rows))
	for _, r := range rows {
		if r.has("PARAM_VALUE") {
			found[r.text("PARAM_KEY")] = r.text("PARAM_VALUE")
		}
	}
	return found
}
