package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// tableSample binds TABLESAMPLE. Both methods pick each row by itself. A
// repeatable sample goes by all of a row's values and not by its place, which
// an index would change.
func (b *binder) tableSample(s *scope, n *pg.RangeTableSample) source {
	if table := n.Relation.GetRangeVar(); table != nil && table.Schemaname == "" && s.findCTE(table.Relname) != nil {
		b.at = table.Location
		panic(b.errorf(types.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views"))
	}
	from := b.fromItem(s, namespace{}, n.Relation)
	method := strings.TrimPrefix(strings.Join(words(n.Method), "."), "pg_catalog.")
	switch b.at = n.Location; {
	case method != "system" && method != "bernoulli":
		panic(b.errorf(types.UndefinedObject, "tablesample method %s does not exist", method))
	case len(n.Args) != 1:
		panic(b.errorf(types.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args)))
	}
	defer s.within(clause{name: "functions in FROM"})()
	float := types.Of(types.Float8)
	percent := &plan.Call{Typed: typed(float), Name: "sample_percent", Args: []plan.Expr{b.cast(b.expr(s, n.Args[0]), float)}}
	// Even a random draw reads a column, and the sample has columns of its own.
	// Else the condition could move above a join, and be drawn for each pair.
	cols := from.node.Columns()
	seed, read := b.call("random"), cols[:min(1, len(cols))]
	if n.Repeatable != nil {
		seed, read = b.cast(b.expr(s, n.Repeatable), float), cols
	}
	draw := &plan.Call{Typed: typed(float), Name: "sample_draw", Args: []plan.Expr{seed}}
	for _, col := range read {
		draw.Args = append(draw.Args, ref(col))
	}
	sample := b.project(filter(from.node, []plan.Expr{b.compare(plan.Lt, draw, percent)}), cols)
	it := from.items[0]
	for i := range it.cols {
		it.cols[i].col = sample.Bindings[i].Col
	}
	return b.aliased(sample, it, nil)
}
