package grants

import (
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestDefaultsReachOnlyTablesThatAppearLater(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.AddUsers("ann")
	ann := l.As("ann")
	const tables = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname <> 'pg_catalog' ORDER BY 1"
	add := func(schema string) {
		l.Write(schema+"/a/1.parquet", "SELECT 1 AS a")
		l.Write(schema+"/b/1.parquet", "SELECT 1 AS b")
	}
	l.Write("before.parquet", "SELECT 1 AS n")
	add("old")
	l.Exec("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ann", "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO ann")
	l.Write("during.parquet", "SELECT 2 AS n")
	l.Write("old/c/1.parquet", "SELECT 1 AS c")
	add("new")
	gives(t, ann, tables, "new.a new.b public.during")
	gives(t, ann, "TABLE during", "2")

	l.Exec("REVOKE SELECT ON new.a FROM ann", "ALTER DEFAULT PRIVILEGES REVOKE SELECT ON TABLES FROM ann")
	l.Write("later.parquet", "SELECT 3 AS n")
	gives(t, ann, tables, "new.b public.during")
}

func TestGrantsOnATableThatHasGoneCanBeRevoked(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.Write("t.parquet", "SELECT 1 AS a")
	l.Write("u.parquet", "SELECT 1 AS a")
	l.Exec("CREATE ROLE ann", "GRANT SELECT (a) ON t, u TO ann")
	l.Remove("t.parquet")
	l.Remove("u.parquet")
	gives(t, l, "GRANT SELECT ON t TO ann", "42P01")
	l.Exec("REVOKE SELECT ON t FROM ann")
	gives(t, l, "DROP ROLE ann", "2BP01")
	l.Exec("REVOKE ALL ON ALL TABLES IN SCHEMA public FROM ann", "DROP ROLE ann")
}

func TestDropOwnedLeavesFiles(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.Write("t.parquet", "SELECT 1 AS a")
	l.AddUsers("ann")
	l.Exec("GRANT CREATE ON SCHEMA public TO ann", "ALTER TABLE t OWNER TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	l.As("ann").Exec("CREATE MATERIALIZED VIEW m AS SELECT a, count(*) FROM t GROUP BY a", "CREATE VIEW v AS TABLE m", "CREATE INDEX ix ON t (a)")
	const owners = "SELECT relname, relowner::regrole FROM pg_class WHERE relnamespace = 2200 ORDER BY 1"
	gives(t, l, owners, "ix|ann m|ann t|ann v|ann")
	l.Exec("DROP OWNED BY ann", "DROP ROLE ann")
	gives(t, l, owners, "ix|dowser t|dowser")
	gives(t, l, "TABLE t", "1")
}

func TestDowsersOwnRoutinesAreGranted(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.AddUsers("ann")
	ann := l.As("ann")
	const allowed = "SELECT has_function_privilege('dowser.reset_queries()', 'execute'), has_function_privilege('dowser.what_if_reset()', 'execute')"
	gives(t, ann, allowed, "f|t")
	gives(t, ann, "CALL dowser.reset_queries()", "42501")
	l.Exec("REVOKE EXECUTE ON ALL ROUTINES IN SCHEMA dowser FROM PUBLIC", "GRANT EXECUTE ON PROCEDURE dowser.reset_queries() TO ann")
	gives(t, ann, allowed, "t|f")
	gives(t, ann, "CALL dowser.reset_queries()", "")
	gives(t, ann, "CALL dowser.what_if_reset()", "42501")
	gives(t, ann, "SELECT * FROM dowser.recommend()", "42501")
	gives(t, l, "GRANT EXECUTE ON PROCEDURE dowser.nothing TO ann", "42883")
	gives(t, l, "REVOKE SELECT ON pg_class FROM PUBLIC", "0A000")
}

func TestAnUncheckedDatabaseGivesNoLastingPrivileges(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.Write("t.parquet", "SELECT 1 AS a")
	l.AddUsers("ann")
	ann := l.As("ann")
	l.Exec("ALTER DATABASE lake SET dowser.grants = off")
	gives(t, ann, "SELECT a, has_server_privilege('lake', 'usage') FROM t", "1|f")
	ann.Exec("GRANT SELECT ON t TO ann")
	gives(t, ann, "ALTER TABLE t OWNER TO ann", "42501")
	l.Exec("ALTER DATABASE lake SET dowser.grants = on")
	gives(t, ann, "TABLE t", "42P01")
}
