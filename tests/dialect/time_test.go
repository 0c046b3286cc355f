package dialect

import (
	"errors"
	"slices"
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

func TestIndexesLeaveARepeatableSampleAlone(t *testing.T) {
	l := lakeWithDays(t)
	const sql = "SELECT id FROM days TABLESAMPLE SYSTEM (30) REPEATABLE (4) WHERE day >= '2024-06-01' ORDER BY id"
	rows, err := l.Query(sql)
	if err != nil || len(rows) < 40 || len(rows) > 90 {
		t.Fatalf("got %d of 214 rows, %v", len(rows), err)
	}
	l.Expect(sql, rows)
	if other, _ := l.Query("SELECT id FROM days TABLESAMPLE SYSTEM (30) REPEATABLE (5) WHERE day >= '2024-06-01' ORDER BY id"); slices.Equal(other, rows) {
		t.Error("two seeds gave one sample")
	}
}

func TestNumbersThatWouldLoseDigitsAreRefused(t *testing.T) {
	l := lakeWithDays(t)
	for _, sql := range []string{
		"SELECT '12345678901234567.89'::text::numeric", "SELECT scale(1 / 3.0)", "SELECT extract(year FROM date 'infinity')",
	} {
		_, err := l.Query(sql)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || types.Code(failure.Code) != types.FeatureNotSupported {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}
