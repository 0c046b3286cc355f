package bind

import (
	"math/rand/v2"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// tableSample binds TABLESAMPLE.
func (b *binder) tableSample(s *scope, n *pg.RangeTableSample) source {
	from := b.fromItem(s, namespace{}, n.Relation)
	scan, isTable := from.node.(*plan.Scan)
	method := strings.TrimPrefix(strings.Join(words(n.Method), "."), "pg_catalog.")
	switch b.at = n.Location; {
	case !isTable:
		panic(b.errorf(types.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables of the lake").
			WithHint("Filter on random() instead."))
	case method != "system" && method != "bernoulli":
		panic(b.errorf(types.UndefinedObject, "tablesample method %s does not exist", method))
	case len(n.Args) != 1:
		panic(b.errorf(types.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args)))
	}
	defer s.within(clause{name: "functions in FROM"})()
	float := types.Of(types.Float8)
	scan.Sample = &plan.Sample{System: method == "system", Percent: b.cast(b.expr(s, n.Args[0]), float)}
	if n.Repeatable != nil {
		scan.Sample.Seed = b.cast(b.expr(s, n.Repeatable), float)
	} else {
		scan.Sample.Seed, b.transient = constant(types.NewFloat(types.Float8, rand.Float64())), true
	}
	return from
}
