package property

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// nestedFields has the column that each field of the struct r is a copy of.
var nestedFields = map[string]string{"x": "a", "y": "b", "z": "c"}

var fieldReference = regexp.MustCompile(`\((\w+\.)?r\)\.(\w)`)

func (c column) computed() bool { return strings.Contains(c.name, "@") }

// text has @ for the table.
func (c column) text() string {
	if c.computed() {
		return c.name
	}
	return "@." + c.name
}

// element is the column as CREATE INDEX lists it.
func (c column) element() string {
	if c.computed() {
		return "(" + unqualified(c.name) + ")"
	}
	return c.name
}

func unqualified(text string) string { return strings.ReplaceAll(text, "@.", "") }

// field returns one of the struct's.
func (d dice) field(t *table) column {
	name := pick(d, "x", "y", "z")
	return column{"(@.r)." + name, t.columns[nestedFields[name][0]-'a'].domain}
}

// expression returns one over a column, which PostgreSQL and DuckDB compute alike. Some turn NULL into a value, and some the reverse.
func (d dice) expression(c column) column {
	form, result, value := "", c.domain, c.literal(pick(d, c.values...))
	switch general := d.oneIn(3); {
	case general:
	case c.family == "text":
		if form = pick(d, "lower(%s)", "substr(%s, 1, 1)", "(%s || 'b')", "length(%s)"); form == "length(%s)" {
			result = integerDomain
		}
	case c.family == "float":
		form = pick(d, "abs(%s)", "(-%s)")
	case c.sqlType == "timestamp":
		form, result = "CAST(%s AS date)", dateDomain
	case c.family == "exact" && !strings.HasPrefix(c.sqlType, "numeric"):
		form = "(%s %% 3)"
	}
	if form == "" {
		return column{pick(d, "coalesce(", "nullif(") + c.text() + ", " + value + ")", result}
	}
	return column{fmt.Sprintf(form, c.text()), result}
}

// condition is the WHERE of a partial index or a view.
type condition struct {
	// text has @ for the table.
	text string
	// on are the columns that it tests.
	on []column
}

func (d dice) condition(t *table) *condition {
	on := []column{pick(d, t.columns...)}
	if d.oneIn(4) {
		on[0] = d.expression(on[0])
	}
	if d.oneIn(3) {
		on = append(on, pick(d, t.columns...))
		return &condition{d.testOf(on, 1), on}
	}
	// An end of the domain would leave hardly a row, or hardly one out.
	middle := on[0].values[(len(on[0].values)-1+d.IntN(3)-1)/2]
	return &condition{on[0].text() + pick(d, " < ", " <= ", " > ", " >= ", " <> ") + on[0].literal(middle), on}
}

// testOf returns a predicate on some columns, with @ for the table and no parameter.
func (d dice) testOf(columns []column, depth int) string {
	own := query{dice: d}
	own.text = own.predicate(depth, source{alias: "@", index: index{keys: columns, covered: columns}})
	return own.inlined()
}

func (c *condition) clause() string {
	if c == nil {
		return ""
	}
	return " WHERE " + unqualified(c.text)
}

var (
	looser  = strings.NewReplacer(" < ", " <= ", " > ", " >= ", " = ", " >= ", " <> ", " IS DISTINCT FROM ", " AND ", " OR ")
	tighter = strings.NewReplacer(" <= ", " < ", " >= ", " > ", " <> ", " < ", " OR ", " AND ")
)

// conditions returns conjuncts that imply the conditions of the sources' indexes, or nearly do.
func (q *query) conditions(from ...source) (conjuncts string) {
	for _, s := range from {
		if s.condition == nil {
			continue
		}
		text, on, trait := s.condition.text, s.condition.on, nearlyImplied
		switch form := q.IntN(12); {
		case form < 5:
			trait = ""
		case form < 8:
			text, trait = pick(q.dice, tighter.Replace(text), "NOT NOT ("+text+")", fmt.Sprintf("%s AND %s OR %[1]s AND @.id %% 2 = 0", text, q.testOf(on, 0))), implied
		case form == 8 && !strings.Contains(text, "BETWEEN"):
			text = looser.Replace(text)
		case form <= 9:
			text += " OR " + pick(q.dice, on[0].text()+" IS NULL", q.testOf(on, 0))
		case form == 10:
			text = pick(q.dice, "("+text+") IS NOT FALSE", "NOT ("+text+")")
		default:
			text, trait = q.testOf(on, 1), ""
		}
		if text != s.condition.text && trait != "" && !slices.Contains(q.traits, trait) {
			q.traits = append(q.traits, trait)
		}
		conjuncts += " AND (" + s.qualify(text) + ")"
	}
	return conjuncts
}
