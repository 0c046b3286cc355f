package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

const pairs = "SELECT i::INTEGER AS k, i * 10 AS v FROM range(3) t(i)"

func TestForeignTables(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("_raw/a b[1]/a.parquet", pairs)
	const create = `CREATE FOREIGN TABLE %s SERVER lake OPTIONS (location '_raw/a b[1]')`
	l.Exec(fmt.Sprintf(create, "f ()"), fmt.Sprintf(create, "IF NOT EXISTS f (a text)"), fmt.Sprintf(create, "wide (k bigint)"),
		"CREATE INDEX f_k ON f (k) INCLUDE (v)", "CREATE VIEW top AS SELECT max(v) FROM f")
	l.Write("_raw/a b[1]/b.parquet", "SELECT 1 AS k, 99::BIGINT AS v")
	l.Expect("SELECT v FROM f WHERE k = 1 ORDER BY 1", []string{"10", "99"}, "using f_k", "1 appended file")
	want(t, l, "SELECT pg_typeof(k), * FROM wide WHERE k = 2", "bigint|2")
	want(t, l, "SELECT name, format, rows FROM dowser.tables", "f|parquet|4 wide|parquet|4")

	want(t, l, "DROP FOREIGN TABLE f", "2BP01")
	l.Exec("DROP FOREIGN TABLE IF EXISTS nothing, f CASCADE")
	want(t, l, "TABLE f", "42P01")
	want(t, l, "TABLE top", "42P01")
	want(t, l, "SELECT state FROM dowser.indexes", "DELETED")
	want(t, l, "SELECT count(*) FROM wide", "4")

	l.Check(os.RemoveAll(filepath.Join(l.Root, "_raw")))
	l.Exec("DROP FOREIGN TABLE wide")
}

func TestForeignTableOverridesAGuess(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", pairs)
	l.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v)", "CREATE FOREIGN TABLE t (v bigint) SERVER lake OPTIONS (location 't')")
	want(t, l, "SELECT * FROM t ORDER BY 1", "0 10 20")
	l.Exec("DROP FOREIGN TABLE t")
	l.Expect("SELECT * FROM t WHERE k = 1", []string{"1|10"}, "using t_k")
}

func TestForeignTableRefusals(t *testing.T) {
	l := newLake(t)
	l.Exec("CREATE VIEW v AS SELECT 1", "CREATE INDEX ix ON numbers (name)", "CREATE FOREIGN TABLE f () SERVER lake OPTIONS (location 'numbers')")
	const numbers = " SERVER lake OPTIONS (location 'numbers')"
	for sql, code := range map[string]string{
		"f ()" + numbers:               "42P07",
		"v ()" + numbers:               "42P07",
		"ix ()" + numbers:              "42P07",
		"dowser.g ()" + numbers:        "42501",
		"nowhere.g ()" + numbers:       "3F000",
		"g (a int, a int)" + numbers:   "42701",
		"g (a nothing)" + numbers:      "42704",
		"g (a int NOT NULL)" + numbers: "0A000",
		"g () SERVER other":            "42704",
		"g () SERVER lake OPTIONS (location 'numbers', location 'numbers')": "42710",
		"g () SERVER lake OPTIONS (location 'numbers', colour 'red')":       "22023",
		"g () SERVER lake OPTIONS (location 'numbers', format 'dbase')":     "0A000",
		"g () SERVER lake OPTIONS (location '..')":                          "42501",
		"g () SERVER lake OPTIONS (location '_indexes')":                    "42501",
		"g () SERVER lake OPTIONS (location '" + t.TempDir() + "')":         "42501",
	} {
		want(t, l, "CREATE FOREIGN TABLE "+sql, code)
	}
	want(t, l, "SELECT name FROM dowser.tables", "f numbers")
	want(t, l, "CREATE OR REPLACE VIEW f AS SELECT 1", "42809")
	want(t, l, "DROP FOREIGN TABLE numbers", "42809")
	want(t, l, "DROP FOREIGN TABLE v", "42809")
	want(t, l, "DROP FOREIGN TABLE g", "42704")
}

func TestForeignTablesAreSharedAndKept(t *testing.T) {
	config := server.Config{Lake: newLake(t).Root, State: t.TempDir()}
	run := func(srv *server.Server, sql string) {
		conn, err := pgconn.Connect(t.Context(), "postgres://test@"+srv.Addr()+"/lake")
		check(t, err)
		check(t, errors.Join(conn.Exec(t.Context(), sql).Close(), conn.Close(t.Context()), srv.Close()))
	}
	first, err := server.Start(config)
	check(t, err)
	second, err := server.Start(config)
	check(t, err)
	run(first, "CREATE FOREIGN TABLE f (name text) SERVER lake OPTIONS (location 'numbers')")
	run(second, "SELECT name FROM f")
	later, err := server.Start(config)
	check(t, err)
	run(later, "SELECT name FROM f")
}
