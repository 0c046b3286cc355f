package dialect

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/tests/harness"
)

// transcript is all that a client learns from a result, with the rows sorted.
func transcript(reader *pgconn.ResultReader) string {
	fields := fmt.Sprint(reader.FieldDescriptions())
	result := reader.Read()
	if result.Err != nil {
		return failureText(result.Err)
	}
	rows := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		rows[i] = fmt.Sprintf("%q", row)
	}
	slices.Sort(rows)
	return fields + strings.Join(rows, "")
}

// randomComparisons pairs each column with literals of every sort, few enough in shape for templates to be used again.
func randomComparisons(count int) []string {
	random := rand.New(rand.NewPCG(5, 5))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	number := func() string {
		return pick("7", "-1", "0", "-0", "007", "2147483647", "2147483648", "-2147483648", "-2147483649", "9223372036854775808",
			"7.0", "7.50", "-0.25", "0.001", "9999999999.99", strings.Repeat("9", 40), "'7'", "' 8 '", "'7.5'", "'3000000000'", "'NaN'")
	}
	text := func() string {
		return pick("'click'", "'click '", "''", "'it''s'", "'日本'", "'--'", "'/*'", "'?'", "7")
	}
	moment := func() string {
		return pick("'2024-02-29'", "'2024-02-29 12:00'", "'2024-03-10 02:30+05'", "'2024-02-30'", "'infinity'", "'today'", "'x'", "7")
	}
	queries := make([]string, count)
	for i := range queries {
		column, literal := pick("id", "user_id", "amount", "score"), number
		switch random.IntN(4) {
		case 0:
			column, literal = pick("kind", "padded", "short", "absent"), text
		case 1:
			column, literal = pick("day", `e."at"`, "instant"), moment
		}
		condition := pick(" = "+literal(), "<"+literal(), " <> "+literal(), " IN ("+literal()+", "+literal()+")", " BETWEEN "+literal()+" AND "+literal())
		queries[i] = `SELECT count(*), sum(id), 7 FROM (SELECT *, kind::char(6) AS padded, kind::varchar(3) AS short, "at"::timestamptz AS instant
			FROM events) e WHERE ` + column + condition + " ORDER BY 1"
	}
	return queries
}

// A named statement is parsed as written, and an unnamed one through its template.
func TestTemplatesChangeNothing(t *testing.T) {
	l := harness.NewLake(t)
	l.Check(l.Writer.Exec(t.Context(), harness.Fixture))
	for _, table := range []string{"events", "users", "countries"} {
		l.Write(table+".parquet", "FROM "+table)
	}
	l.Exec("SET TimeZone = 'America/New_York'")
	queries := randomComparisons(400)
	paths, err := filepath.Glob("testdata/*.sql")
	l.Check(err)
	for _, path := range paths {
		queries = append(queries, lines(t, path)...)
	}
	conn := l.Conn.PgConn()
	for _, sql := range queries {
		if _, ok := parser.Abstract(sql); !ok {
			continue
		}
		_, err := conn.Prepare(t.Context(), "written", sql, nil)
		want := failureText(err)
		if err == nil {
			want = transcript(conn.ExecPrepared(t.Context(), "written", nil, nil, nil))
			l.Check(conn.Deallocate(t.Context(), "written"))
		}
		if got := transcript(conn.ExecParams(t.Context(), sql, nil, nil, nil, nil)); got != want {
			t.Errorf("%s\n got %.500s\nwant %.500s", sql, got, want)
		}
	}
}

func failureText(err error) string {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	return fmt.Sprintf("%#v", failure)
}
