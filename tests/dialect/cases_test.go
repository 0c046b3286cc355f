package dialect

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

// Each case is a query that plain DuckDB refuses or answers differently, with PostgreSQL's answer.
func TestCasesWhereDuckDBDiffers(t *testing.T) {
	l := harness.NewLake(t)
	l.Check(l.Writer.Exec(t.Context(), strings.Join(lines(t, "../clients/scripts/fixture.sql"), "\n")))
	l.Write("orders.parquet", "FROM orders")
	for _, line := range lines(t, "testdata/cases.jsonl") {
		var want struct {
			SQL, Error   string
			Names, Types []string
			Rows         [][]*string
		}
		l.Check(json.Unmarshal([]byte(line), &want))
		got := ask(t, l.Conn.PgConn(), want.SQL)
		if want.Error != "" || got.message != "" {
			if got.message != want.Error {
				t.Errorf("%s\n got %s\nwant error %q", want.SQL, got, want.Error)
			}
			continue
		}
		described, err := l.Conn.PgConn().Prepare(t.Context(), "", want.SQL, nil)
		l.Check(err)
		var spelled []string
		for _, f := range described.Fields {
			spelled = append(spelled, typeName(l, f))
		}
		if !slices.Equal(spelled, want.Types) || !got.same(answer{Names: want.Names, Types: got.Types, Rows: want.Rows}) {
			t.Errorf("%s\n got %s of types %s\nwant %s", want.SQL, got, spelled, line)
		}
	}
}

// typeName spells a column's type as the cases do.
func typeName(l *harness.Lake, f pgconn.FieldDescription) string {
	const header = 4
	known, ok := l.Conn.TypeMap().TypeForOID(f.DataTypeOID)
	if !ok {
		return fmt.Sprint(f.DataTypeOID)
	}
	if element, isArray := strings.CutPrefix(known.Name, "_"); isArray {
		return element + "[]"
	}
	if f.TypeModifier >= header {
		return fmt.Sprintf("%s(%d)", known.Name, f.TypeModifier-header)
	}
	return known.Name
}

// What docs/differences.md lists as refused is refused, and not answered in some other way.
func TestWhatCannotBeExactIsRefused(t *testing.T) {
	l := lakeWithTable(t)
	for _, sql := range []string{
		`select 'aa' ~ '(a)\1'`,
		`select 'ab' ~ 'a(?=b)'`,
		`select 'é b' ~ '\yb'`,
		`select substring('a12' from '.*?(\d+)')`,
		`select substring('abc' similar 'a#"b#"c' escape '#')`,
		`select regexp_match('ab', '(\w*)+')`,
		`select regexp_match('abc', '(a|ab)(bc|c)')`,
		`select array['1'::jsonb] order by 1`,
		`select convert_to('é', 'LATIN1')`,
		`select format('%s', variadic list) from t`,
		`select array[[1, 2], [3, 4]]`,
		`select '{{1}}'::int[]`,
		`select '[0:0]={1}'::int[]`,
		`select array_agg(list) from t`,
		`select array(select list from t)`,
		`select row(1, 2)`,
		`select (select 1 limit id) from t`,
		`select case random() < 2 when true then (select 1) end`,
		`select t from t`,
		`select array_agg(t) from t`,
		`select greatest('10'::jsonb, '9')`,
		`select array['10'::jsonb] < array['9'::jsonb]`,
		`select jsonb_path_query('{}', '$.a')`,
		`select '{}'::jsonb @? '$.a'`,
		`select json_value('{}'::jsonb, '$.a')`,
		`select '{}' is json`,
	} {
		if got := ask(t, l.Conn.PgConn(), sql); got.Code != "0A000" {
			t.Errorf("%s: got %s, want a refusal", sql, got)
		}
	}
}

func TestNestedColumnsWorkAsJSON(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t.parquet", `SELECT {'City': 'Oslo', 'zip': 7} AS address, MAP {'k': 5} AS tags, [[1], [2, 3]] AS ragged, [{'a': 1}] AS items`)
	for expression, want := range map[string]string{
		`address @> '{"zip": 7}', tags ? 'k', address - 'zip', tags #>> '{k}'`: `t|t|{"City": "Oslo"}|5`,
		`address = '{"zip": 7, "City": "Oslo"}', tags || '{"a": 1}'`:           `t|{"a": 1, "k": 5}`,
		`ragged, ragged -> 1, jsonb_array_length(ragged), ragged[2][1]`:        `[[1], [2, 3]]|[2, 3]|2|2`,
		`items[1] ->> 'a', jsonb_object_keys(tags), address::text`:             `1|k|{"zip": 7, "City": "Oslo"}`,
	} {
		if got, err := l.Query("select " + expression + " from t"); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, %v; want %s", expression, got, err, want)
		}
	}
}
