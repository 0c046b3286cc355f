package property

import (
	"fmt"
	"slices"
	"strings"
)

// measure returns an aggregate of a column, with @ for the table.
func (d dice) measure(c column) string {
	forms := []string{"count(%s)"}
	if c.hasExtremes() {
		forms = append(forms, "min(%s)", "max(%s)")
	}
	switch c.family {
	case "exact": // DuckDB's mean is a float, and PostgreSQL's a decimal.
		forms = append(forms, "sum(%s)", "CAST(avg(%s) AS real)")
	case "float": // Zeros and NaNs add up alike in any order.
		forms = append(forms, "sum(%s * 0)", "avg(%s * 0)")
	}
	return fmt.Sprintf(pick(d, forms...), c.text())
}

// addView creates a materialized view with so many keys, and gives the oracle a plain view of the same name.
func (w *world) addView(t *table, ix index, keys int) {
	for _, i := range w.Perm(len(t.columns))[:keys] {
		// To the oracle a field is the column that it copies, and ROLLUP would take the two for one key.
		key := w.disguise(t, t.columns[i], 4)
		same := func(other column) bool {
			return forOracle(unqualified(other.text())) == forOracle(unqualified(key.text()))
		}
		if !slices.ContainsFunc(ix.groups, same) {
			ix.groups = append(ix.groups, key)
		}
	}
	ix.keys, ix.covered = ix.groups, t.columns
	if keys == 0 {
		ix.keys = t.columns
	}
	ix.measures = []string{"sum(@.id)", "CAST(avg(@.id) AS real)"}
	for _, c := range t.columns {
		if !w.oneIn(4) {
			ix.measures = append(ix.measures, "count("+c.text()+")", w.measure(c), w.measure(w.disguise(t, c, 3)))
		}
	}
	var targets []string
	for i, text := range append(textsOf(ix.groups), ix.measures...) {
		targets = append(targets, fmt.Sprint(text, " AS o", i))
	}
	text := unqualified("SELECT " + strings.Join(targets, ", ") + " FROM " + t.name + ix.condition.clause() + groupBy("%s", ix.groups))
	w.tellServer("CREATE MATERIALIZED VIEW " + ix.name + " WITH (refresh = 'manual') AS " + text)
	w.tellOracle("CREATE VIEW " + ix.name + " AS " + forOracle(text))
	t.indexes = append(t.indexes, ix)
}

func textsOf(columns []column) (texts []string) {
	for _, c := range columns {
		texts = append(texts, c.text())
	}
	return texts
}

func groupBy(form string, keys []column) string {
	if len(keys) == 0 {
		return ""
	}
	return " GROUP BY " + fmt.Sprintf(form, strings.Join(textsOf(keys), ", "))
}

// grouping returns a query that a view can answer, or nearly can. Its first two columns are count(*) and the count of a column.
func (q *query) grouping() string {
	t := q.table()
	views := slices.DeleteFunc(slices.Clone(t.indexes), func(ix index) bool { return ix.kind != view })
	s := q.alias(t.name, pick(q.dice, views...))
	if q.oneIn(12) {
		return "SELECT * FROM " + s.name
	}
	keys := slices.DeleteFunc(slices.Clone(s.groups), func(column) bool { return q.oneIn(2) })
	if len(keys) > 0 && len(keys) < len(s.groups) {
		q.traits = append(q.traits, coarser)
	} else if len(keys) == 0 {
		q.traits = append(q.traits, ungrouped)
	}
	counted := "count(" + pick(q.dice, t.columns...).text() + ")"
	for try := 0; try < 3 && !slices.Contains(s.measures, counted); try++ {
		counted = "count(" + pick(q.dice, t.columns...).text() + ")"
	}
	targets := slices.Concat([]string{"count(*)", counted}, textsOf(keys), []string{pick(q.dice, s.measures...), pick(q.dice, s.measures...)})
	filter := "true"
	if len(s.groups) > 0 {
		key := pick(q.dice, s.groups...)
		if !q.oneIn(3) {
			filter, q.traits = q.testOf(s.groups, 1), append(q.traits, filteredByKey)
		}
		if q.oneIn(3) {
			targets = append(targets, pick(q.dice, q.measure(key), "count(DISTINCT "+key.text()+")", "count(*) FILTER (WHERE "+q.testOf(s.groups, 0)+")"))
		}
	}
	switch other := pick(q.dice, t.columns...); q.IntN(16) {
	case 0:
		targets = append(targets, q.measure(other))
	case 1:
		filter += " AND " + q.testOf([]column{other}, 0)
	}
	return s.qualify(fmt.Sprintf("SELECT %s FROM %s WHERE %s%s%s",
		strings.Join(targets, ", "), s, filter, q.conditions(s), groupBy(pick(q.dice, "%s", "%s", "%s", "ROLLUP (%s)"), keys)))
}
