package clients

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dowser/dowser/tests/harness"
)

var postgres = flag.String("postgres", "", "record the answers again from the PostgreSQL server at this URL")

// objects are what both servers hold beside the fixture's table.
const objects = `
	CREATE INDEX orders_by_customer ON orders (customer, day) INCLUDE (amount);
	CREATE VIEW paid_orders AS SELECT DISTINCT id, customer::varchar(20), amount, ARRAY[id] AS ids,
		id::int2 AS small, id::float4 AS single, id::float8 AS wide, amount * 2 AS twice, customer::char(3) AS code,
		placed_at::timestamptz, placed_at::time AS clock, placed_at - day AS wait
	FROM orders WHERE paid`

// firstAssignedOID is where the numbers that are the same on every PostgreSQL server end.
const firstAssignedOID = 10000

// newerColumns came with PostgreSQL 18, which records the answers. Dowser announces 17.
var newerColumns = []string{"relallfrozen", "conenforced", "conperiod", "total_vacuum_time", "total_autovacuum_time",
	"total_analyze_time", "total_autoanalyze_time"}

// standIns gives the type that Dowser announces in place of one that it lacks.
var standIns = map[uint32]uint32{pgtype.XMLOID: pgtype.TextOID, anyarrayOID: pgtype.TextArrayOID}

const anyarrayOID = 2277

// A statement of a .sql file ends with a blank line. A comment in it such as
// "-- varies: a, b" names the columns whose values may differ between servers.
var variesComment = regexp.MustCompile(`(?m)^-- varies: (.*)$`)

// answer is what a server made of a statement.
type answer struct {
	Names []string    `json:"names,omitempty"`
	Types []uint32    `json:"types,omitempty"`
	Rows  [][]*string `json:"rows,omitempty"`
}

func TestCatalogQueriesMatchPostgres(t *testing.T) {
	l := harness.NewLake(t)
	l.Check(l.Writer.Exec(t.Context(), fixture))
	l.Write("orders.parquet", "FROM orders")
	dowser, err := pgconn.ParseConfig("postgres://postgres@" + l.Server.Addr() + "/lake")
	check(t, err)
	paths, err := filepath.Glob("testdata/*.sql")
	check(t, err)
	if *postgres != "" {
		record(t, paths)
	}
	for sql := range strings.SplitSeq(objects, ";") {
		check(t, connect(t, dowser).Exec(t.Context(), sql).Close())
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			conn, queries, answers := connect(t, dowser), statements(t, path), recorded(t, path)
			if len(queries) != len(answers) {
				t.Fatalf("%s has changed since its answers were recorded; run with -postgres", path)
			}
			for i, sql := range queries {
				got, err := ask(t.Context(), conn, sql)
				if strings.Contains(sql, ".*") {
					// Dowser keeps some columns of older versions, for older clients.
					got = got.keep(func(name string) bool { return slices.Contains(answers[i].Names, name) })
				}
				if err != nil {
					t.Errorf("%s\n%v", sql, err)
				} else if difference := got.difference(answers[i]); difference != "" {
					t.Errorf("%s\n%s", sql, difference)
				}
			}
		})
	}
}

func connect(t *testing.T, config *pgconn.Config) *pgconn.PgConn {
	config = config.Copy()
	config.RuntimeParams["timezone"] = "UTC"
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

// ask runs a statement, and masks the values that no two servers share.
func ask(ctx context.Context, conn *pgconn.PgConn, sql string) (answer, error) {
	var a answer
	var varies []string
	for _, comment := range variesComment.FindAllStringSubmatch(sql, -1) {
		varies = append(varies, strings.Split(comment[1], ", ")...)
	}
	reader := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	for _, f := range reader.FieldDescriptions() {
		a.Names, a.Types = append(a.Names, f.Name), append(a.Types, f.DataTypeOID)
	}
	result := reader.Read()
	for _, raw := range result.Rows {
		row := make([]*string, len(raw))
		for i, value := range raw {
			number, _ := strconv.Atoi(string(value))
			if slices.Contains(varies, a.Names[i]) || a.Types[i] == pgtype.OIDOID && number >= firstAssignedOID {
				row[i] = new("*")
			} else if value != nil {
				row[i] = new(string(value))
			}
		}
		a.Rows = append(a.Rows, row)
	}
	return a, result.Err
}

// keep returns the answer with only some of its columns.
func (a answer) keep(wanted func(name string) bool) answer {
	kept := answer{Rows: make([][]*string, len(a.Rows))}
	for i, name := range a.Names {
		if wanted(name) {
			kept.Names, kept.Types = append(kept.Names, name), append(kept.Types, a.Types[i])
			for r, row := range a.Rows {
				kept.Rows[r] = append(kept.Rows[r], row[i])
			}
		}
	}
	return kept
}

// difference describes how the answers differ, if they do.
func (a answer) difference(want answer) string {
	if !slices.Equal(a.Names, want.Names) {
		return fmt.Sprintf("got columns %v, want %v", a.Names, want.Names)
	}
	if len(a.Rows) != len(want.Rows) {
		return fmt.Sprintf("got rows %.1000s, want %.1000s", show(a.Rows), show(want.Rows))
	}
	var report strings.Builder
	for i, name := range a.Names {
		if a.Types[i] != cmp.Or(standIns[want.Types[i]], want.Types[i]) {
			fmt.Fprintf(&report, "%s: got type %d, want %d\n", name, a.Types[i], want.Types[i])
		}
		for r := range a.Rows {
			if got, wanted := show(a.Rows[r][i]), show(want.Rows[r][i]); got != wanted {
				fmt.Fprintf(&report, "%s of row %d: got %s, want %s\n", name, r+1, got, wanted)
				break
			}
		}
	}
	return report.String()
}

func show[T *string | [][]*string](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func statements(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

func answersPath(path string) string { return strings.TrimSuffix(path, ".sql") + ".jsonl" }

func recorded(t *testing.T, path string) []answer {
	text, err := os.ReadFile(answersPath(path))
	check(t, err)
	var answers []answer
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var a answer
		if err = decoder.Decode(&a); errors.Is(err, io.EOF) {
			return answers
		}
		check(t, err)
		answers = append(answers, a)
	}
}

// record writes PostgreSQL's answers, from a database that lasts as long as the test.
func record(t *testing.T, paths []string) {
	config, err := pgconn.ParseConfig(*postgres)
	check(t, err)
	admin := connect(t, config)
	config.Database = "lake"
	check(t, admin.Exec(t.Context(), "CREATE DATABASE lake TEMPLATE template0 ENCODING UTF8 LOCALE 'C' LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8'").Close())
	t.Cleanup(func() { check(t, admin.Exec(context.WithoutCancel(t.Context()), "DROP DATABASE lake (FORCE)").Close()) })
	loader := connect(t, config)
	// Without the flush, the inserted rows would later be added to those that ANALYZE counts.
	check(t, loader.Exec(t.Context(), fixture+objects+"; SELECT pg_stat_force_next_flush()").Close())
	check(t, loader.Exec(t.Context(), "ANALYZE orders").Close())
	for _, path := range paths {
		var text bytes.Buffer
		conn, encoder := connect(t, config), json.NewEncoder(&text)
		for _, sql := range statements(t, path) {
			a, err := ask(t.Context(), conn, sql)
			if err != nil {
				t.Fatalf("%s\n%v", sql, err)
			}
			check(t, encoder.Encode(a.keep(func(name string) bool { return !slices.Contains(newerColumns, name) })))
		}
		check(t, os.WriteFile(answersPath(path), text.Bytes(), 0o644))
	}
}
