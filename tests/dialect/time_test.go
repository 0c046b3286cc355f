package dialect

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/types"
)

func lakeWithDays(t *testing.T) *harness.Lake {
	l := harness.NewLake(t)
	l.Write("days/0.parquet", `SELECT i::INT AS id, DATE '2024-01-01' + i::INT AS day FROM range(366) r(i)`)
	l.Exec("CREATE INDEX by_day ON days (day) INCLUDE (id)")
	return l
}

func TestIndexesServeInstants(t *testing.T) {
	l := lakeWithDays(t)
	for _, zone := range []string{"UTC", "America/New_York", "UTC+3"} {
		l.Exec("SET TIME ZONE '" + zone + "'")
		for _, day := range []string{
			"to_date('01.02.2024', 'DD.MM.YYYY')", "to_timestamp('2024-02-01', 'YYYY-MM-DD')",
			"date_trunc('month', timestamptz '2024-03-05') - interval '1 month'",
		} {
			l.Expect("SELECT id FROM days WHERE day = "+day, []string{"31"}, "by_day", "2024-02-01")
		}
	}
}

func TestNowInAParameterIsTheStartOfTheTransaction(t *testing.T) {
	l := harness.NewLake(t)
	l.Exec("BEGIN")
	l.Exec("SELECT now()")
	result := l.Conn.PgConn().ExecParams(t.Context(), "SELECT $1 = now() AND $2 = ARRAY[now()]", [][]byte{[]byte("now"), []byte("{now}")}, nil, nil, nil).Read()
	if result.Err != nil || string(result.Rows[0][0]) != "t" {
		t.Errorf("got %q, %v", result.Rows, result.Err)
	}
}

func TestASumOfAStoredColumnDoesNotOverflowSilently(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/0.parquet", "SELECT 1.5::DOUBLE AS x")
	l.Write("t/1.parquet", "SELECT -1e308::DOUBLE AS x FROM range(2)")
	if _, err := l.Query("SELECT sum(y) FROM (SELECT x AS y FROM t) s"); err == nil || !strings.Contains(err.Error(), "22003") {
		t.Errorf("got %v", err)
	}
}

func TestWhatWouldSilentlyDifferIsRefused(t *testing.T) {
	l := lakeWithDays(t)
	for _, sql := range []string{
		"SELECT '12345678901234567.89'::text::numeric", "SELECT scale(1 / 3.0)", "SELECT extract(year FROM date 'infinity')",
		"WITH RECURSIVE r(j) AS (SELECT '1'::jsonb UNION SELECT '1.0'::jsonb FROM r) SELECT j FROM r",
		"SELECT jsonb_agg(DISTINCT row(j)) FROM (VALUES ('[1.0]'::jsonb), ('[1]')) t(j)",
	} {
		_, err := l.Query(sql)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || types.Code(failure.Code) != types.FeatureNotSupported {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}
