package property

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// query is a random statement that PostgreSQL and DuckDB understand alike.
type query struct {
	dice
	tables []*table
	// focus, if not nil, is the table of the first source.
	focus *table
	text  string
	// params are the parameters' texts, and literals the same as constants.
	params   []any
	literals []string
	aliases  int
	// traits are the situations that it was made to have.
	traits []string
}

// source is a table under an alias, seen through one of its indexes: a query
// favors the keys, so that indexes apply, and mostly keeps to the covered columns.
type source struct {
	table, alias string
	index
}

var placeholder = regexp.MustCompile(`\$\d+`)

// inlined returns the text with constants in place of parameters.
func (q *query) inlined() string {
	return placeholder.ReplaceAllStringFunc(q.text, func(p string) string {
		n, _ := strconv.Atoi(p[1:])
		return q.literals[n-1]
	})
}

func newQuery(d dice, tables []*table) *query {
	q := &query{dice: d, tables: tables}
	q.text = q.general()
	return q
}

func (q *query) general() string {
	return pick(q.dice, q.filter, q.filter, q.filter, q.join, q.join, q.join, q.join,
		q.subquery, q.subquery, q.cte, q.setOperation, q.aggregate, q.fence, q.smallJoin, q.smallJoin)()
}

func (q *query) table() *table {
	if q.focus != nil && q.aliases == 0 {
		return q.focus
	}
	return pick(q.dice, q.tables...)
}

func (q *query) source() source {
	t := q.table()
	return q.alias(t.name, pick(q.dice, t.indexes...))
}

// plainSource is a source whose outputs have names, and are all that a query around it may ask for.
func (q *query) plainSource() source {
	t := q.table()
	s := q.alias(t.name, pick(q.dice, t.indexes...))
	if s.condition != nil || slices.ContainsFunc(s.keys, column.computed) {
		s.keys, s.covered = t.columns, t.columns
	}
	return s
}

func (q *query) alias(name string, ix index) source {
	q.aliases++
	if i := slices.IndexFunc(q.tables, func(t *table) bool { return t.name == name }); i >= 0 && q.oneIn(4) {
		ix.covered = q.tables[i].columns
	}
	return source{name, fmt.Sprint("s", q.aliases), ix}
}

// partner returns a source, and its column that compares with c: mostly a leading key.
func (q *query) partner(c column) (source, column) {
	anyColumn := q.oneIn(4)
	for try := 0; ; try++ {
		t := pick(q.dice, q.tables...)
		ix := pick(q.dice, t.indexes...)
		other := ix.keys[0]
		if anyColumn || try > 20 {
			other = pick(q.dice, ix.covered...)
		}
		if try > 100 {
			other = pick(q.dice, t.columns...)
		}
		if other.family == c.family {
			return q.alias(t.name, ix), other
		}
	}
}

func (s source) String() string { return s.table + " " + s.alias }

func (s source) ref(c column) string { return s.qualify(c.text()) }

func (s source) qualify(text string) string { return strings.ReplaceAll(text, "@", s.alias) }

func (s source) outputs() string {
	list := s.alias + ".id"
	for _, c := range s.covered {
		list += ", " + s.ref(c)
	}
	return list
}

func (q *query) column(s source) column {
	if q.oneIn(3) {
		return pick(q.dice, s.covered...)
	}
	return pick(q.dice, s.keys...)
}

func (q *query) constant(c column) string {
	text := pick(q.dice, c.values...)
	switch {
	case q.oneIn(25):
		return "NULL"
	case q.oneIn(4) && c.foreign != nil:
		return pick(q.dice, c.foreign...)
	case q.oneIn(5):
		q.params, q.literals = append(q.params, text), append(q.literals, c.literal(text))
		// The column's type may be narrower than the value's, and a list with a double in it would make a real one too.
		if len(c.stored) > 1 || c.sqlType == "real" {
			return fmt.Sprintf("CAST($%d AS %s)", len(q.params), c.sqlType)
		}
		return fmt.Sprint("$", len(q.params))
	}
	return c.literal(text)
}

func (q *query) predicate(depth int, from ...source) string {
	if depth > 0 && q.oneIn(2) {
		if q.oneIn(5) {
			return "NOT (" + q.predicate(depth-1, from...) + ")"
		}
		return "(" + q.predicate(depth-1, from...) + pick(q.dice, " AND ", " OR ") + q.predicate(depth-1, from...) + ")"
	}
	s := pick(q.dice, from...)
	c := q.column(s)
	ref, not := s.ref(c), pick(q.dice, "", "", "NOT ")
	operator := pick(q.dice, "=", "=", "=", "<", "<=", ">", ">=", "<>")
	switch form := q.IntN(12); {
	case form == 0:
		return ref + " IS " + not + "NULL"
	case form <= 2:
		return fmt.Sprintf("%s %sIN (%s, %s, %s)", ref, not, q.listItem(c), q.listItem(c), q.listItem(c))
	case form == 3:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", ref, not, q.listItem(c), q.listItem(c))
	case form == 4:
		return fmt.Sprintf("%s IS %sDISTINCT FROM %s", ref, not, q.constant(c))
	case form == 5:
		return fmt.Sprintf("%s %s %s", q.constant(c), operator, ref)
	case form == 6:
		return fmt.Sprintf("coalesce(%s, %s) %s %s", ref, c.literal(pick(q.dice, c.values...)), operator, q.constant(c))
	case form <= 8 && c.family == "text":
		return fmt.Sprintf("%s %sLIKE '%s'", ref, not, pick(q.dice, "p%", "a%", "a_", "%b", "%", "é%", "ab", "pl_m%"))
	}
	return fmt.Sprintf("%s %s %s", ref, operator, q.constant(c))
}

// listItem is never a float among exact numbers: DuckDB would then compare
// the whole list as floats, where PostgreSQL's BETWEEN takes each end alone.
func (q *query) listItem(c column) string {
	for {
		if item := q.constant(c); c.family != "exact" || !strings.Contains(item, "double") {
			return item
		}
	}
}

func (q *query) where(from ...source) string {
	return " WHERE " + q.predicate(2, from...) + q.conditions(from...)
}

func (q *query) filter() string {
	s := q.source()
	return fmt.Sprintf("SELECT %s FROM %s%s", s.outputs(), s, q.where(s))
}

// joined returns a FROM clause of two or three sources.
func (q *query) joined() (string, []source) {
	sources := []source{q.source()}
	from := sources[0].String()
	for range pick(q.dice, 1, 1, 1, 2) {
		left := pick(q.dice, sources...)
		key := pick(q.dice, left.keys[0], left.keys[0], q.column(left))
		right, other := q.partner(key)
		sources = append(sources, right)
		on := left.ref(key) + pick(q.dice, " = ", " = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ") + right.ref(other)
		if second := pick(q.dice, left.covered...); slices.Contains(right.covered, second) && q.oneIn(4) {
			on += " AND " + left.ref(second) + " = " + right.ref(second)
		}
		if q.oneIn(2) {
			on += " AND " + q.predicate(1, left, right) + q.conditions(left, right)
		}
		from += fmt.Sprintf(" %s JOIN %s ON %s", pick(q.dice, "INNER", "INNER", "LEFT", "RIGHT", "FULL"), right, on)
	}
	if q.oneIn(2) {
		from += q.where(sources...)
	}
	return from, sources
}

func (q *query) join() string {
	from, sources := q.joined()
	var outputs []string
	for _, s := range sources {
		outputs = append(outputs, s.alias+".id", s.ref(q.column(s)))
	}
	return "SELECT " + strings.Join(outputs, ", ") + " FROM " + from
}

// smallJoin joins a table on its key to a few rows of another, whose keys a probe could use.
func (q *query) smallJoin() string {
	t := q.table()
	big := q.alias(t.name, pick(q.dice, t.indexes...))
	if q.oneIn(2) {
		big.covered = t.columns
	}
	small, key := q.partner(big.keys[0])
	on, few := big.ref(big.keys[0])+" = "+small.ref(key)+q.conditions(big), fmt.Sprintf("%s.id %% 5 = %d", small.alias, q.IntN(5))
	switch not := pick(q.dice, "", "", "NOT "); q.IntN(6) {
	case 0:
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s %sIN (SELECT %s FROM %s WHERE %s)", big.outputs(), big, big.ref(big.keys[0]), not, small.ref(key), small, few)
	case 1:
		return fmt.Sprintf("SELECT %s FROM %s WHERE %sEXISTS (SELECT 1 FROM %s WHERE %s AND %s)", big.outputs(), big, not, small, on, few)
	case 2:
		return fmt.Sprintf("SELECT %s.id, (SELECT sum(%s.id) FROM %s WHERE %s) FROM %s WHERE %s AND %sEXISTS (SELECT 1 FROM %[3]s WHERE %[4]s AND %[2]s.id > 9)",
			small.alias, big.alias, big, on, small, few, not)
	}
	return fmt.Sprintf("SELECT %s, %s.id FROM %s %s JOIN %s ON %s %s (%s OR %s)", big.outputs(), small.alias,
		big, pick(q.dice, "INNER", "INNER", "LEFT", "RIGHT", "FULL"), small, on, pick(q.dice, "AND", "WHERE"), few, q.predicate(0, small, small, big))
}

func (q *query) subquery() string {
	outer := q.source()
	key := q.column(outer)
	inner, other := q.partner(key)
	rows, not := inner.String()+q.where(inner), pick(q.dice, "", "NOT ")
	matching := fmt.Sprintf("%s AND %s = %s", rows, inner.ref(other), outer.ref(key))
	switch q.IntN(3) {
	case 0:
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s %sIN (SELECT %s FROM %s)", outer.outputs(), outer, outer.ref(key), not, inner.ref(other), rows)
	case 1:
		return fmt.Sprintf("SELECT %s FROM %s%s %s %sEXISTS (SELECT 1 FROM %s)",
			outer.outputs(), outer, q.where(outer), pick(q.dice, "AND", "OR"), not, matching)
	}
	return fmt.Sprintf("SELECT %s.id, (SELECT count(*) FROM %s) FROM %s%s", outer.alias, matching, outer, q.where(outer))
}

// cte reads one WITH query twice, under different filters.
func (q *query) cte() string {
	s := q.plainSource()
	left, right, key := q.alias("w", s.index), q.alias("w", s.index), q.column(s)
	return fmt.Sprintf("WITH w AS (SELECT %s FROM %s%s) SELECT %s, %s.id FROM %s %s JOIN %s ON %s = %s%s",
		s.outputs(), s, pick(q.dice, "", q.unparameterized(s)), left.outputs(), right.alias,
		left, pick(q.dice, "INNER", "LEFT"), right, left.ref(key), right.ref(key), q.where(left, right))
}

// unparameterized returns a WHERE clause that can be left out without leaving a parameter unused.
func (q *query) unparameterized(s source) string {
	own := query{dice: q.dice}
	own.text = own.where(s)
	return own.inlined()
}

func (q *query) setOperation() string {
	left := q.plainSource()
	key := left.keys[0]
	right, other := q.partner(key)
	if other.domain != key.domain {
		right, other = q.alias(left.table, left.index), key
	}
	both := q.alias("", index{keys: []column{key}, covered: []column{key}})
	return fmt.Sprintf("SELECT * FROM (SELECT %s FROM %s%s %s SELECT %s FROM %s%s) %s%s",
		left.ref(key), left, pick(q.dice, "", q.unparameterized(left)), pick(q.dice, "UNION", "UNION ALL", "INTERSECT", "EXCEPT", "EXCEPT ALL"),
		right.ref(other), right, q.where(right), both.alias, q.where(both))
}

func (q *query) aggregate() string {
	from, sources := q.joined()
	s, counted := pick(q.dice, sources...), pick(q.dice, sources...)
	key := q.column(s)
	s.keys, s.covered = []column{key}, []column{key}
	return fmt.Sprintf("SELECT %s, count(*), count(DISTINCT %s), sum(%s.id) FROM %s GROUP BY %s HAVING %s",
		s.ref(key), counted.ref(q.column(counted)), counted.alias, from,
		fmt.Sprintf(pick(q.dice, "%s", "ROLLUP (%s)"), s.ref(key)), q.predicate(1, s))
}

// fence filters above a LIMIT or a window, below which the filter must not act.
func (q *query) fence() string {
	s := q.plainSource()
	inner := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s.id LIMIT %d OFFSET %d", s.outputs(), s, s.alias, 1+q.IntN(20), q.IntN(3))
	switch by := s.ref(pick(q.dice, s.covered...)); q.IntN(3) {
	case 0:
		inner = fmt.Sprintf("SELECT %s, row_number() OVER (PARTITION BY %s ORDER BY %s.id) AS n FROM %s", s.outputs(), by, s.alias, s)
	case 1:
		inner = fmt.Sprintf("SELECT DISTINCT ON (%s) %s FROM %s ORDER BY %s, %s.id", by, s.outputs(), s, by, s.alias)
	}
	above := q.alias("", s.index)
	return fmt.Sprintf("SELECT * FROM (%s) %s%s", inner, above.alias, q.where(above))
}
