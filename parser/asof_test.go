package parser

import (
	"fmt"
	"strings"
	"testing"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/types"
)

func TestAsOf(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT * FROM t VERSION AS OF 3`:                                                 `SELECT * FROM t TABLESAMPLE "VERSION AS OF"(3)`,
		`SELECT 'é' FROM s."T t" for /* x */ system_version as of 'main' AS x(a) WHERE a`: `SELECT 'é' FROM s."T t" x(a) TABLESAMPLE "VERSION AS OF"('main') WHERE a`,
		`SELECT * FROM t TIMESTAMP AS OF now() - '1 day'::interval x(a), u`:               `SELECT * FROM t x(a) TABLESAMPLE "TIMESTAMP AS OF"(now() - '1 day'::interval), u`,
		`SELECT * FROM t VERSION AS OF 1 a JOIN t FOR VERSION AS OF 2 b USING (k)`:        `SELECT * FROM t a TABLESAMPLE "VERSION AS OF"(1) JOIN t b TABLESAMPLE "VERSION AS OF"(2) USING (k)`,
		`SELECT version AS of FROM version VERSION AS OF 7051937414232466781`:             `SELECT version AS of FROM version TABLESAMPLE "VERSION AS OF"(7051937414232466781)`,
		`SELECT (SELECT 1 FROM t TIMESTAMP AS OF '2026-01-01'::timestamp with time zone)`: `SELECT (SELECT 1 FROM t TABLESAMPLE "TIMESTAMP AS OF"('2026-01-01'::timestamp with time zone))`,
		`SELECT 't VERSION AS OF 3', timestamp AS of FROM t`:                              `SELECT 't VERSION AS OF 3', "timestamp" AS of FROM t`,
	} {
		statements, err := Parse(sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		version, _ := pg_query.Scan("")
		got, err := pg_query.Deparse(&pg_query.ParseResult{Version: version.Version, Stmts: []*pg_query.RawStmt{{Stmt: statements[0].Tree}}})
		if err != nil || got != want || statements[0].Text != sql {
			t.Errorf("%s\ngave %s, with the text %s (%v)", sql, got, statements[0].Text, err)
		}
	}
}

func TestAsOfRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT * FROM t x VERSION AS OF 3`:                                  "42601 at 19: VERSION AS OF must follow the name of a table in FROM",
		`SELECT * FROM (SELECT 1) VERSION AS OF 3`:                           "42601 at 26: VERSION AS OF must follow",
		`CREATE INDEX ON t VERSION AS OF 3 USING b(k)`:                       "42601 at 19: VERSION AS OF must follow",
		`SELECT * FROM t VERSION AS OF`:                                      `42601 at 25: syntax error at or near "AS"`,
		`SELECT * FROM t VERSION AS OF (3`:                                   "42601 at 34: syntax error",
		`SELECT * FROM t VERSION AS OF 3 WHERE`:                              "42601 at 38: syntax error at end of input",
		"SELECT 1 FROM u" + strings.Repeat(", t VERSION AS OF 1", maxAsOf+1): "54000 at 0: a statement may say AS OF at most 100 times",
	} {
		_, err := Parse(sql)
		if err == nil {
			t.Errorf("%s was accepted", sql)
			continue
		}
		if e := types.AsError(err); !strings.HasPrefix(fmt.Sprintf("%s at %d: %s", e.Code, e.Position, e.Message), want) {
			t.Errorf("%s\ngave %s at %d: %s", sql, e.Code, e.Position, e.Message)
		}
	}
}
