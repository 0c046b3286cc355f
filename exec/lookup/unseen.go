package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/plan"
)

// needOf returns the table's columns that a lookup's own are made from, and those of its index's condition.
func needOf(l *plan.Lookup) (need lake.Need) {
	var inputs []index.Column
	for _, c := range l.Columns {
		inputs = append(inputs, l.Index.Columns()[c.Place].Inputs()...)
	}
	if l.Index.Where != nil {
		inputs = append(inputs, l.Index.Where.Inputs...)
	}
	for _, input := range inputs {
		if ordinal := input.Ordinal(l.Scan.Table); !slices.Contains(need.Columns, ordinal) {
			need.Columns = append(need.Columns, ordinal)
		}
	}
	return need
}

// appendedQuery selects a lookup's columns, in the order of its keys, for the rows that its index would take from some files.
func appendedQuery(ctx context.Context, l *plan.Lookup, files []*lake.File) (q duckdb.Query, err error) {
	table, ordinals := l.Scan.Table, needOf(l).Columns
	input := func(ordinal int) *plan.Column { return &plan.Column{ID: ordinal, Type: table.Columns[ordinal].Type} }
	var names, values, order []string
	for _, ordinal := range ordinals {
		names = append(names, emit.ColumnName(input(ordinal)))
	}
	spell := func(stored *index.Expression) (string, error) {
		var inputs []*plan.Column
		for _, c := range stored.Inputs {
			inputs = append(inputs, input(c.Ordinal(table)))
		}
		e, err := bind.Stored(stored, inputs)
		if err != nil {
			return "", err
		}
		return emit.Expr(ctx, e, cmp.Or(stored.Zone, "UTC"))
	}
	for i, c := range l.Columns {
		var value string
		if c.Ordinal >= 0 {
			value = emit.ColumnName(input(c.Ordinal))
		} else if value, err = spell(l.Index.Columns()[c.Place].Expr); err != nil {
			return q, err
		}
		values, q.Types = append(values, fmt.Sprintf("%s AS o%d", value, i)), append(q.Types, c.Type)
	}
	for _, key := range l.Keys {
		term := fmt.Sprint("o", key)
		if l.Columns[key].Type.Kind.IsFloat() {
			term += " + 0" // A column that the engine sorts by comes back with 0 for -0.
		}
		order = append(order, term+" NULLS LAST")
	}
	where := "true"
	if l.Index.Where != nil {
		where, err = spell(l.Index.Where)
	}
	q.SQL = fmt.Sprintf("SELECT * FROM (SELECT %s FROM (%s) WHERE %s) ORDER BY %s",
		strings.Join(values, ", "), emit.Source(ctx, table, files, ordinals, names), where, strings.Join(order, ", "))
	return q, err
}
