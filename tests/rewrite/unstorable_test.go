package rewrite

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/types"
)

// wantRefusal runs a statement that must fail with a code, and say all of some phrases.
func wantRefusal(t *testing.T, l *harness.Lake, sql string, code types.Code, phrases ...string) (position int32) {
	t.Helper()
	_, err := l.Query(sql)
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != string(code) {
		t.Fatalf("%s: got %v, want %s", sql, err, code)
	}
	for _, phrase := range phrases {
		if said := failure.Message + " " + failure.Detail; !strings.Contains(said, phrase) {
			t.Errorf("%s: %q is not in %q", sql, phrase, said)
		}
	}
	return failure.Position
}

func TestTextThatReadsTheClockIsNeverStored(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT 1 id, '2024-01-01' s")
	l.Exec("CREATE INDEX ix ON t ((s::date)) INCLUDE (id) WITH (refresh = 'manual')")
	l.Write("t/b.parquet", "SELECT 2 id, 'today' s")
	wantRefusal(t, l, "CALL dowser.refresh_index('ix')", types.InvalidDatetimeFormat, `"today" cannot be stored`, `An expression of "ix"`)
	for _, ddl := range []string{
		"INDEX ON t USING skipping ((s::timestamp))", "INDEX ON t (id) WHERE s::date > '2025-01-01'",
		"INDEX ON t (id) INCLUDE ((ARRAY[s]::date[]))", "MATERIALIZED VIEW v AS SELECT s::date, count(*) FROM t GROUP BY 1",
	} {
		wantRefusal(t, l, "CREATE "+ddl, types.InvalidDatetimeFormat, "changes with the present time")
	}
	l.Exec("SET dowser.indexes = force")
	l.Expect("SELECT id FROM t WHERE s::date > '2000-01-01' ORDER BY 1", rows("1", "2"), "using ix")
	wantRefusal(t, l, "CREATE INDEX ON t ((s || current_user))", types.InvalidObjectDefinition, "on the session")
}

func TestExpressionsThatNoLongerFitTheirColumns(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT 1 id, 'A' s, true b")
	l.Exec("CREATE INDEX keyed ON t (lower(s)) WITH (refresh = 'manual')", "CREATE INDEX partial ON t (id) WITH (refresh = 'manual') WHERE b")
	l.Write("t/a.parquet", "SELECT 2 id, 7 s, 0 b")
	if at := wantRefusal(t, l, "REINDEX INDEX keyed", types.UndefinedFunction, `index "keyed"`, "lower(integer)"); at != 0 {
		t.Errorf("the error points at %d", at)
	}
	wantRefusal(t, l, "REINDEX INDEX partial", types.DatatypeMismatch, `index "partial"`, "must be type boolean")
	l.Exec("CREATE INDEX nothing ON t (id) WHERE 'f'", "CREATE INDEX unknown ON t (id) WHERE NULL", "SET dowser.indexes = force")
	l.Expect("SELECT id FROM t WHERE id > 0", rows("2"), "Seq Scan on t")
	l.Exec("CREATE INDEX everything ON t (id) WHERE 't'")
	l.Expect("SELECT id FROM t WHERE id > 0", rows("2"), "using everything")
}

func TestFewRowsUnderAConditionOnAField(t *testing.T) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 400)
	check := func(scan string) {
		const from = "SELECT id, email, status FROM users WHERE (address).city = 'c1' "
		l.Expect(from+"ORDER BY id LIMIT 2", rows("1|u1@X|done", "9|u9@X|done"), scan)
		l.Expect(from+"ORDER BY id DESC LIMIT 2 OFFSET 77", rows("13|u13@X|done", "9|u9@X|done"), scan)
		l.Expect("SELECT count(id), count(status) FROM ("+from+"LIMIT 2 OFFSET 1) few", rows("2|2"), scan)
		l.Expect("WITH u AS ("+from+") SELECT * FROM u ORDER BY id LIMIT 1", rows("1|u1@X|done"), scan)
	}
	check(fromSource)
	l.Exec("CREATE INDEX ix ON users (((address).city))", "SET dowser.indexes = force")
	check("using ix")
}
