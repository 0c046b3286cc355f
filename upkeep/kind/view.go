package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/ddl"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/rollup"
	"github.com/dowser/dowser/rules"
	"github.com/dowser/dowser/types"
)

// view keeps partial aggregates for each source and value of its keys.
type view struct{}

func (view) Name() index.Kind { return index.View }

func (view) Method() string { return "" }

// Define takes the aggregates of the view's query for summaries, and gives those that they are computed from.
func (view) Define(asked index.Definition) (index.Definition, error) {
	def := asked
	def.Keys, def.Included = nil, []index.Column{rollup.RowCount}
	for _, key := range asked.Keys {
		if key.Type.Kind.IsNested() {
			return def, types.Errorf(types.FeatureNotSupported, "a materialized view cannot group by %q, of type %s", key.Name, key.Type)
		}
		def.Keys = rollup.With(def.Keys, key)
	}
	for _, c := range asked.Included {
		summaries := rollup.Summaries(c.Summary)
		if summaries == nil {
			return def, types.Errorf(types.FeatureNotSupported, "a materialized view cannot hold the aggregate %s", c.Summary).
				WithHint("The aggregates are count, sum, min, max and avg.")
		}
		for _, summary := range summaries {
			t, ok := rollup.SummaryType(summary, c.Type)
			if !ok {
				return def, types.Errorf(types.FeatureNotSupported, "a materialized view cannot hold %s(%s)", c.Summary, c.Type)
			}
			// The engine takes hints about join keys only for files whose columns all have their own names.
			def.Included = rollup.With(def.Included, index.Column{Name: fmt.Sprint(summary, len(def.Included)), Type: t, Expr: c.Expr, Summary: summary})
		}
	}
	return def, nil
}

// ViewFor returns a materialized view that meets a demand whatever constants its conditions have, if there can be one. It has no name.
func ViewFor(d *planner.Demand) (index.Definition, bool) {
	if d.Grouping() == nil {
		return index.Definition{}, false
	}
	return d.Grouping().Wanted(d)
}

// MergeViews returns a view that answers all that two do. They must have one table and no condition.
func MergeViews(a, b index.Definition) index.Definition {
	return index.Definition{
		Kind: index.View, Table: a.Table, Location: a.Location,
		Keys: rollup.With(slices.Clone(a.Keys), b.Keys...), Included: rollup.With(slices.Clone(a.Included), b.Included...),
	}
}

func (view) Spell(def index.Definition, table string) string {
	var query string
	text := "CREATE MATERIALIZED VIEW " + parser.Quote(def.Name)
	if def.Table.Schema != "" && strings.HasPrefix(table, parser.Quote(def.Table.Schema)+".") {
		text = "CREATE MATERIALIZED VIEW " + parser.Quote(def.Table.Schema) + "." + parser.Quote(def.Name)
	}
	if def.Query == nil {
		query = selectAll(def, table)
	} else {
		names := make([]string, len(def.Query.Columns))
		for i, name := range def.Query.Columns {
			names[i] = parser.Quote(name)
		}
		text, query = text+" ("+strings.Join(names, ", ")+")", def.Query.SQL
	}
	if options := ddl.Options(def, true); options != nil {
		text += " WITH (" + strings.Join(options, ", ") + ")"
	}
	return text + " AS " + query
}

// selectAll returns a query that a view with just these keys and summaries is made from.
func selectAll(def index.Definition, table string) string {
	var targets, positions []string
	taken := map[string]bool{}
	add := func(value, name string) {
		unique := name
		for n := 2; taken[unique]; n++ {
			unique = fmt.Sprint(name, n)
		}
		if taken[unique] = true; value != parser.Quote(unique) {
			value += " AS " + parser.Quote(unique)
		}
		targets = append(targets, value)
	}
	for i, key := range def.Keys {
		if positions = append(positions, fmt.Sprint(i+1)); key.Expr == nil {
			add(parser.Quote(key.Name), key.Name)
		} else {
			add(bind.Spell(key.Expr), key.Name)
		}
	}
	for _, c := range def.Included {
		summed := func(other index.Column) bool { return other.Summary == rollup.Sum && other.Expr.Same(c.Expr) }
		switch {
		case c.Expr == nil:
			add("count(*)", c.Summary)
		case c.Summary == rollup.Count && slices.ContainsFunc(def.Included, summed):
		case c.Expr.SQL == "$1":
			add(c.Summary+"("+bind.Spell(c.Expr)+")", c.Summary+"_"+c.Expr.Inputs[0].Name)
		default:
			add(c.Summary+"("+bind.Spell(c.Expr)+")", c.Summary)
		}
	}
	query := "SELECT " + strings.Join(targets, ", ") + " FROM " + table
	if def.Where != nil {
		query += " WHERE " + bind.Spell(def.Where)
	}
	if len(positions) > 0 {
		query += " GROUP BY " + strings.Join(positions, ", ")
	}
	return query
}

// Totaller is a Kind whose summaries of several sources add up to one, which is quicker to read while none of them has left.
type Totaller interface {
	// Total turns the stored rows of several sources, or totals of them, into those of all together. Their lineage is 0.
	Total(ctx context.Context, stored Rows) (sql string, err error)
}

func (view) Store(ctx context.Context, rows Rows) (string, error) {
	return grouped(ctx, rows, index.SourceFileColumn)
}

func (view) Total(ctx context.Context, stored Rows) (string, error) {
	stored.Definition.Included = slices.Clone(stored.Definition.Included)
	for i, c := range stored.Definition.Included {
		if c.Summary == rollup.Count {
			stored.Definition.Included[i].Summary = rollup.Sum
		}
	}
	return grouped(ctx, stored, "CAST(0 AS INTEGER)")
}

// grouped summarizes the rows of each value of source and the keys. It keeps apart the keys
// that are equal and yet not alike, such as 0 and -0, since a query may tell them apart.
func grouped(ctx context.Context, rows Rows, source string) (_ string, err error) {
	var values, names []string
	groups := []string{source}
	for place, c := range rows.Definition.Columns() {
		value := ColumnName(place)
		if names = append(names, value); c.Summary != "" {
			if value, err = summarize(ctx, place, c); err != nil {
				return "", err
			}
		} else if groups = append(groups, value); guise(value, c.Type) != "" {
			groups, value = append(groups, guise(value, c.Type)), "first("+value+")"
		}
		values = append(values, value)
	}
	names = append(names, index.SourceFileColumn, index.SourceRowColumn)
	return fmt.Sprintf("SELECT * FROM (SELECT %s, %s, CAST(0 AS BIGINT) FROM (%s) GROUP BY %s) AS g(%s)",
		strings.Join(values, ", "), source, rows.SQL, strings.Join(groups, ", "), strings.Join(names, ", ")), nil
}

// guise returns what tells the equal values of a column apart, or nothing if those of its type are all alike.
func guise(column string, t types.Type) string {
	switch {
	case t.Kind.IsFloat():
		return "signbit(" + column + ")"
	case t.Kind == types.Interval:
		return "CAST(" + column + " AS VARCHAR)"
	}
	return ""
}

// summarize returns the aggregate that gives the summary at a place. Of equal extremes it always picks the same one.
func summarize(ctx context.Context, place int, c index.Column) (string, error) {
	column := ColumnName(place)
	switch {
	case c.Summary == rollup.Count && c.Expr == nil:
		return "count(*)", nil
	case c.Summary == rollup.Sum:
		values := &plan.ColumnRef{Col: &plan.Column{ID: place, Type: c.Type}}
		sum := &plan.AggregateCall{Typed: plan.Typed{T: c.Type}, Name: c.Summary, Overload: c.Type.ShortName(), Args: []plan.Expr{values}}
		sql, err := emit.Expr(ctx, sum, "UTC")
		return "CAST(" + sql + " AS " + emit.Type(c.Type) + ")", err
	case guise(column, c.Type) != "":
		return fmt.Sprintf("arg_%s(%s, struct_pack(v := %s, g := %s))", c.Summary, column, sortKey(column, c.Type), guise(column, c.Type)), nil
	}
	return c.Summary + "(" + column + ")", nil
}

func (view) Order(_ context.Context, rows Rows) ([]string, error) {
	return byKeys(rows.Definition), nil
}

func (view) Rules() []planner.Rule { return []planner.Rule{rules.ViewRule{}} }
