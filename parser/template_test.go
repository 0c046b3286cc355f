package parser

import (
	"fmt"
	"strings"
	"testing"
)

// abstracted returns the template of a query with its literals, or "" if it has none that fits.
func abstracted(sql string) string {
	template, ok := Abstract(sql)
	if !ok {
		return ""
	}
	if parsed, _ := Parse(template.SQL); len(parsed) != 1 || !template.Fits(parsed[0].Tree) {
		return ""
	}
	text := strings.Join(strings.Fields(template.SQL), " ")
	for _, literal := range template.Literals {
		text += fmt.Sprintf(map[bool]string{false: " %s", true: " %q"}[literal.Quoted], literal.Text)
	}
	return strings.TrimPrefix(text, "SELECT a FROM t WHERE ")
}

func TestOnlyLiteralsComparedWithAColumnAreReplaced(t *testing.T) {
	for condition, want := range map[string]string{
		`k = 42`:                                 `k = $1 42`,
		`k=-2147483648;`:                         `k= $1; -2147483648`,
		`t."a = 1" >= 1.50`:                      `t."a = 1" >= $1 1.50`,
		`s IN ('it''s', '') OR k <> 1`:           `s IN ( $1, $2) OR k <> $3 "it's" "" 1`,
		`(k BETWEEN 1 AND 2 OR j < 3)`:           `(k BETWEEN $1 AND $2 OR j < $3) 1 2 3`,
		`k = 1 ORDER BY 1 LIMIT 2`:               `k = $1 ORDER BY 1 LIMIT 2 1`,
		`k = 1 GROUP BY a HAVING a = 1`:          `k = $1 GROUP BY a HAVING a = 1 1`,
		`k + 1 = 2 AND j = 3`:                    `k + 1 = 2 AND j = $1 3`,
		`k = /* 1 /* ' */ */ 2 -- j = '`:         `k = /* 1 /* ' */ */ $1 -- j = ' 2`,
		`k = 1 AND j IN (SELECT 1 WHERE i = 2)`:  `k = $1 AND j IN (SELECT 1 WHERE i = 2) 1`,
		`substr(s, 1, 2) = 'a' AND (r).f IN (3)`: `substr(s, 1, 2) = $1 AND (r).f IN ( $2) "a" 3`,
		`coalesce(k, 0) > 1`:                     `coalesce(k, 0) > $1 1`,

		`row(k) = 1`: "", `NOT (k) = 1`: "", `abs(k) + 1 = 2`: "", `f(k`: "", `(r).`: "",
		`k = 1 + 1`: "", `k = '1'::numeric(5, 2)`: "", `k = date '2024-01-01'`: "", `k = 1e3`: "", `k = 0x10`: "",
		`k = 1_000`: "", `k = 1.`: "", `k = .5`: "", `k = 1and j`: "", `k !=-1`: "", `k = - 1`: "", `k = --1`: "",
		`s = E'a'`: "", `s = 'a\'`: "", `s = U&'a'`: "", `s = B'1'`: "", `s = $$a$$`: "", "s = 'a'\n'b'": "", `s = 'a`: "",
		`s = 'a' COLLATE "C"`: "", `s LIKE 'a'`: "", `k IN (1, j)`: "", `k = 1 AND j = $1`: "", `k = 1; SELECT 1`: "",
		`k = 1 /*`: "", `current_date = '2024-01-01'`: "", `k = 1 UNION SELECT 2`: "", `(k = 1) IS NULL`: "",
		`CASE WHEN j AND k = 1 AND i THEN j END`: "", `k = 1 AND`: "", "s = 'a\x00'": "",
	} {
		if got := abstracted("SELECT a FROM t WHERE " + condition); got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}

// FuzzAbstract checks that a query with a template is one that the grammar takes, with the same text.
func FuzzAbstract(f *testing.F) {
	f.Add(`SELECT a FROM t WHERE k=-1 AND (s IN ('a', 'b''') OR t.j BETWEEN 1.5 AND 2) /* c */ LIMIT 1 ;`)
	f.Fuzz(func(t *testing.T, sql string) {
		if abstracted(sql) == "" {
			return
		}
		template, _ := Abstract(sql)
		if parsed, err := Parse(sql); err != nil || len(parsed) != 1 || parsed[0].Text != template.Text {
			t.Errorf("%q has template %+v, but parses as %v, %v", sql, template, parsed, err)
		}
	})
}
