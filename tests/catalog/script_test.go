package catalog

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

// A script has a statement on each line, and below it, indented, its rows or its error. After "plan" come an index and a
// query, and the outcome says whether the one is used for the other. A line that begins with -- is a comment.

var (
	postgres = flag.String("postgres", "", "check testdata/postgres.sql against the PostgreSQL server at this URL")
	rewrite  = flag.Bool("rewrite-scripts", false, "write each statement's outcome into its script, to be reviewed")
)

const outcomeIndent = "    "

func runScript(t *testing.T, conn *pgx.Conn, path string, record bool) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var recorded []string
	lines := strings.Split(string(text), "\n")
	for i := 0; i < len(lines); i++ {
		sql, number := lines[i], i+1
		if recorded = append(recorded, sql); sql == "" || strings.HasPrefix(sql, "--") {
			continue
		}
		var want []string
		for ; i+1 < len(lines) && strings.HasPrefix(lines[i+1], outcomeIndent); i++ {
			want = append(want, strings.TrimPrefix(lines[i+1], outcomeIndent))
		}
		got := outcome(t, conn, sql)
		for _, line := range got {
			recorded = append(recorded, outcomeIndent+line)
		}
		if !record && strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Errorf("%s:%d: %s\n got %q\nwant %q", path, number, sql, got, want)
		}
	}
	if record {
		if err := os.WriteFile(path, []byte(strings.Join(recorded, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func outcome(t *testing.T, conn *pgx.Conn, sql string) (lines []string) {
	if rest, isPlan := strings.CutPrefix(sql, "plan "); isPlan {
		name, query, _ := strings.Cut(rest, " ")
		plan := strings.Join(outcome(t, conn, "EXPLAIN "+query), "\n")
		if strings.HasPrefix(plan, "ERROR") {
			return []string{plan}
		}
		return []string{fmt.Sprint("used: ", strings.Contains(plan, name))}
	}
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return []string{"ERROR " + failure.Code + ": " + failure.Message}
	} else if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		for _, row := range result.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				if cells[i] = string(cell); cell == nil {
					cells[i] = "NULL"
				}
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

func scriptLake(t *testing.T) *harness.Lake {
	l := harness.NewGuardedLake(t)
	l.Write("_raw/a/1.parquet", "SELECT i::int AS id, 'n' || i AS name, i * 10 AS secret FROM range(5) r(i)")
	l.Write("_raw/b/1.parquet", "SELECT (i + 100)::int AS id, 'm' || i AS name, i AS secret FROM range(3) r(i)")
	return l
}

func TestDefinitionsFailAsInPostgres(t *testing.T) {
	runScript(t, scriptLake(t).Conn, "testdata/postgres.sql", false)
}

func TestScriptIsWhatPostgresDoes(t *testing.T) {
	if *postgres == "" {
		t.Skip("needs -postgres URL")
	}
	config, err := pgx.ParseConfig(*postgres)
	if err != nil {
		t.Fatal(err)
	}
	connect := func(statements ...string) *pgx.Conn {
		conn, err := pgx.ConnectConfig(t.Context(), config)
		for i := 0; err == nil && i < len(statements); i++ {
			_, err = conn.Exec(t.Context(), statements[i])
		}
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
	const clean = "DROP DATABASE IF EXISTS ddl_script WITH (FORCE)"
	home := connect(clean, "DROP ROLE IF EXISTS ddl_ann, ddl_bob", "CREATE DATABASE ddl_script")
	config.Database = "ddl_script"
	conn := connect("CREATE FOREIGN DATA WRAPPER lake", "CREATE SERVER lake FOREIGN DATA WRAPPER lake")
	runScript(t, conn, "testdata/postgres.sql", *rewrite)
	_, dropped := home.Exec(t.Context(), clean)
	_, droppedRoles := home.Exec(t.Context(), "DROP ROLE ddl_ann, ddl_bob")
	_ = conn.Close(t.Context()) // The drop has ended it.
	if err := errors.Join(dropped, droppedRoles, home.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
}

func TestAlteredTablesKeepTheirAnswers(t *testing.T) {
	l := scriptLake(t)
	l.Write("found/1.parquet", `SELECT 1 AS n, 2 AS "Total"`)
	l.Write("shop/items/1.parquet", "SELECT 1 AS n")
	l.Put("_raw/bare.csv", []byte("1,10\n2,20\n"))
	l.Put("_raw/named.csv", []byte("a,b,c\n1,2,3\n"))
	runScript(t, l.Conn, "testdata/alter.sql", *rewrite)
}

const deltaLog = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":["open"],"configuration":{},"schemaString":` +
	`"{\"type\":\"struct\",\"fields\":[{\"name\":\"n\",\"type\":\"integer\",\"nullable\":true},{\"name\":\"open\",\"type\":\"boolean\",\"nullable\":true}]}"}}
{"add":{"path":"a.parquet","partitionValues":{"open":"true"},"size":%d,"modificationTime":1,"dataChange":true}}
`

func TestPartitionsAreRegisteredAndListed(t *testing.T) {
	l := scriptLake(t)
	l.Write("_sales/day=2024-01-02/shop=9/1.parquet", "SELECT 7 AS id")
	for _, folder := range []string{"month=9/kind=a%2Fb", "month=10/kind=c", "month=10/kind=__HIVE_DEFAULT_PARTITION__"} {
		l.Write("visits/"+folder+"/1.parquet", "SELECT 1 AS n")
	}
	l.Write("logged/a.parquet", "SELECT 1 AS n")
	file, err := os.Stat(filepath.Join(l.Root, "logged/a.parquet"))
	l.Check(err)
	l.Put("logged/_delta_log/00000000000000000000.json", fmt.Appendf(nil, deltaLog, file.Size()))
	runScript(t, l.Conn, "testdata/partitions.sql", *rewrite)
}
