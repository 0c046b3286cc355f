package dialect

import (
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// Under these collations PostgreSQL leaves É as it is, and does not take it for a letter.
func TestASCIICollationsRefuseCase(t *testing.T) {
	conn := harness.NewLake(t).Conn.PgConn()
	for _, sql := range []string{
		`SELECT lower('É' COLLATE "C")`,
		`SELECT upper('é'::varchar COLLATE "POSIX")`,
		`SELECT initcap(max(x COLLATE ucs_basic) || 'a') FROM (VALUES ('é')) v(x)`,
		`SELECT 'É' NOT ILIKE 'é' COLLATE "C"`,
		`SELECT 'É' COLLATE "C" ~* 'é'`,
		`SELECT 'É' COLLATE "C" ~ '\w'`,
		`SELECT regexp_replace('É' COLLATE "C", '\W', '')`,
		`SELECT lower((SELECT 'É' COLLATE "C"))`,
		`SELECT lower(x) FROM unnest(ARRAY['É' COLLATE "C"]) x`,
		`WITH w AS (SELECT 'É' COLLATE "C" AS x UNION ALL SELECT 'a') SELECT lower(x) FROM w`,
	} {
		if got := ask(t, conn, sql); got.Code != "0A000" {
			t.Errorf("%s\n got %s, want 0A000", sql, got)
		}
	}
}
