package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// What functions mean is compared with PostgreSQL in tests/state.

func TestIndexesSeeThroughFunctions(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	l.Write("t/1.parquet", "SELECT i AS id, 'N' || i AS name FROM range(100) r(i)")
	l.Exec("CREATE INDEX by_id ON t (id) INCLUDE (name)", "CREATE INDEX by_name ON t (lower(name)) INCLUDE (id)",
		"CREATE FUNCTION is_key(a bigint, b bigint) RETURNS bool STRICT RETURN a = b",
		"CREATE FUNCTION folded(s text) RETURNS text RETURN lower(s)",
		"CREATE FUNCTION name_of(k bigint) RETURNS text LANGUAGE sql AS 'SELECT name FROM t WHERE id = k'")
	l.Expect("SELECT name FROM t WHERE is_key(id, 7)", []string{"N7"}, "by_id", "Buckets: 1 of")
	l.Expect("SELECT name_of(8)", []string{"N8"}, "by_id")
	const query = "SELECT id FROM t WHERE folded(name) = 'n9'"
	l.Expect(query, []string{"9"}, "by_name")
	l.Exec("CREATE OR REPLACE FUNCTION folded(s text) RETURNS text RETURN lower(s) || 9")
	l.Expect(query, []string{})
	l.Exec("DROP FUNCTION folded")
	failsWith(t, l, query, "42883")

	l.Exec("CREATE FUNCTION length(n bigint) RETURNS int RETURN 1")
	for _, sql := range []string{
		"CREATE INDEX ON t (length(id))", "CREATE INDEX ON t (id) WHERE is_key(id, 1)",
		"CREATE MATERIALIZED VIEW v AS SELECT length(id), count(*) FROM t GROUP BY 1",
		"CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t WHERE is_key(id, 1)",
	} {
		failsWith(t, l, sql, "0A000")
	}
}

func TestFunctionsThatCannotBeInlinedAreRefused(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	l.Exec("CREATE FUNCTION f0(n int) RETURNS int RETURN n + n", "CREATE FUNCTION counted(n float8) RETURNS bigint LANGUAGE sql AS 'SELECT count(n)'",
		"CREATE FUNCTION ping() RETURNS int RETURN 1", "CREATE VIEW pinging AS SELECT ping()",
		"CREATE FUNCTION hashed(text) RETURNS int LANGUAGE java AS 'com.example.Hash'",
		"CREATE FUNCTION deep(n int) RETURNS int RETURN n"+strings.Repeat(" + 1", 100))
	for i := 1; i <= 3; i++ {
		l.Exec(fmt.Sprintf("CREATE FUNCTION f%d(n int) RETURNS int RETURN f%[2]d(f%[2]d(n))", i, i-1))
	}
	expect(t, l, "SELECT f3(1), deep(deep(0))", "256|200")
	for sql, want := range map[string]string{
		"SELECT f3(f3(f3(f3(0))))":                                 "54001",
		"SELECT deep(deep(deep(deep(deep(0)))))":                   "54001",
		"SELECT counted(random())":                                 "0A000",
		"SELECT hashed('a')":                                       "0A000",
		"CREATE FUNCTION loops(n int) RETURNS int RETURN loops(n)": "0A000",
		"CREATE OR REPLACE FUNCTION ping() RETURNS int LANGUAGE sql AS 'TABLE pinging'": "0A000",
		"CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'DROP VIEW pinging'":      "0A000",
		"CREATE FUNCTION two() RETURNS int LANGUAGE sql AS 'SELECT 1; SELECT 2'":        "0A000",
		"CREATE FUNCTION many() RETURNS SETOF int LANGUAGE sql AS 'SELECT 1'":           "0A000",
		"CREATE FUNCTION mighty() RETURNS int SECURITY DEFINER RETURN 1":                "0A000",
		"CREATE FUNCTION dowser.mine() RETURNS int RETURN 1":                            "42501",
	} {
		failsWith(t, l, sql, want)
	}
	expect(t, l, "SELECT prosrc, lanname FROM pg_proc JOIN pg_language l ON l.oid = prolang WHERE proname = 'hashed'", "com.example.Hash|java")
}

func TestFunctionsHaveTheirCallersRights(t *testing.T) {
	t.Parallel()
	l := harness.NewGuardedLake(t)
	l.Write("staff/1.parquet", "SELECT 1 AS id, 900 AS salary")
	l.AddUsers("ann")
	l.Exec("CREATE FUNCTION twice(n int) RETURNS int RETURN 2 * n", "CREATE FUNCTION pay() RETURNS int RETURN (SELECT salary FROM staff)",
		"CREATE VIEW paid AS SELECT pay()", "CREATE VIEW doubled AS SELECT twice(salary) FROM staff",
		"GRANT SELECT (id) ON staff TO ann", "GRANT SELECT ON paid, doubled TO ann")
	ann := l.As("ann")
	const query = "SELECT twice(id) FROM staff WHERE id = 1"
	expect(t, ann, query, "2")
	expect(t, ann, "TABLE doubled", "1800")
	for _, sql := range []string{"SELECT pay()", "TABLE paid", "SELECT twice(salary) FROM staff", "DROP FUNCTION twice", "CREATE FUNCTION own() RETURNS int RETURN 1"} {
		failsWith(t, ann, sql, "42501")
	}
	const bodies = "SELECT proname, pg_get_function_sqlbody(oid), pg_get_functiondef(oid) IS NULL FROM pg_proc WHERE proname IN ('pay', 'twice') ORDER BY 1"
	expect(t, ann, bodies, "pay|NULL|t\ntwice|RETURN 2 * n|f")
	l.Exec("REVOKE EXECUTE ON FUNCTION twice(integer) FROM PUBLIC")
	failsWith(t, ann, query, "42883")
	failsWith(t, ann, "TABLE doubled", "42501")
	expect(t, ann, bodies, "pay|NULL|t")
	l.Exec("GRANT CREATE ON SCHEMA public TO ann", "ALTER FUNCTION twice OWNER TO ann")
	expect(t, ann, query, "2")
	failsWith(t, ann, "CREATE OR REPLACE FUNCTION pay() RETURNS int RETURN 1", "42501")
}
