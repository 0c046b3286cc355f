package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/types"
)

// ViewTable returns the table that a materialized view's query reads. It refuses what such a view cannot keep up.
func ViewTable(stmt *pg.SelectStmt) (*pg.RangeVar, error) {
	var feature string
	walkSyntax(stmt.ProtoReflect(), func(m protoreflect.Message) {
		switch n := m.Interface().(type) {
		case *pg.SubLink:
			feature = "a subquery"
		case *pg.FuncCall:
			if class, _ := builtin.ClassOf(lastWord(n.Funcname)); n.Over != nil {
				feature = "a window function"
			} else if n.AggDistinct {
				feature = "an aggregate with DISTINCT"
			} else if len(n.AggOrder) > 0 && !n.AggWithinGroup {
				feature = "an aggregate with ORDER BY"
			} else if class == builtin.SetReturning {
				feature = "a set-returning function"
			}
		}
	})
	switch from := stmt.FromClause; {
	case stmt.Op != pg.SetOperation_SETOP_NONE:
		feature = "UNION, INTERSECT or EXCEPT"
	case stmt.WithClause != nil:
		feature = "WITH"
	case len(from) == 0:
		feature = "a query without a table"
	case len(from) > 1 || from[0].GetJoinExpr() != nil:
		feature = "a join"
	case parser.AsOfIn(from[0]) != nil:
		feature = "AS OF"
	case from[0].GetRangeTableSample() != nil:
		feature = "TABLESAMPLE"
	case from[0].GetRangeVar() == nil:
		feature = "a subquery or function in FROM"
	case len(from[0].GetRangeVar().GetAlias().GetColnames()) > 0:
		feature = "aliases for its table's columns"
	}
	if feature != "" {
		return nil, notMaterializable(feature)
	}
	return stmt.FromClause[0].GetRangeVar(), nil
}

func notMaterializable(feature string) *types.Error {
	return types.Errorf(types.FeatureNotSupported, "a materialized view does not support %s", feature).
		WithHint("It groups the rows of one table. Put the rest in a plain view, whose queries can use it.")
}

// View returns the keys, aggregates and condition of a query that Select and ViewTable have accepted.
// Each aggregate is a summary under its own name.
func (o Over) View(stmt *pg.SelectStmt) (def index.Definition, err error) {
	defer catch(&err)
	column := func(node *pg.Node) index.Column {
		c, err := o.Column(node)
		if err != nil {
			panic(types.AsError(err))
		}
		return c
	}
	b, s := o.binder("SELECT")
	s.level.clause = selectClause
	list := b.selectList(s, stmt.TargetList)
	order := b.orderClause(s, list, stmt.SortClause)
	b.distinctClause(s, list, stmt.DistinctClause, order)
	checked := b.conditions(s, selectClause, stmt.HavingClause)
	for _, t := range list.targets {
		checked = append(checked, t.expr)
	}
	for _, e := range checked {
		o.requireImmutable(b, e)
	}
	targets := o.targetSyntax(b, s, stmt)
	keys := groupedBy(stmt.GroupClause)
	for i, key := range keys {
		if name, _ := bareName(key); !slices.ContainsFunc(s.cols, func(c named) bool { return c.name == name }) {
			if at, ok := b.namedTarget(list, key, "GROUP BY"); ok {
				keys[i] = targets[at]
			}
		}
	}
	if len(stmt.GroupClause) == 0 && len(s.level.aggregates) == 0 && stmt.HavingClause == nil {
		if len(stmt.DistinctClause) == 0 || stmt.DistinctClause[0].GetNode() != nil {
			return def, notMaterializable("a query without GROUP BY or an aggregate").WithHint("To keep a copy of rows, use CREATE INDEX … INCLUDE.")
		}
		keys = targets
	}
	for _, key := range keys {
		def.Keys = append(def.Keys, column(key))
	}
	for _, call := range aggregatesIn(stmt) {
		summary := index.Column{Summary: lastWord(call.Funcname)}
		if value := aggregated(call); value != nil {
			summary = column(value).Summarized(summary.Summary)
		}
		def.Included = append(def.Included, summary)
	}
	if stmt.WhereClause != nil {
		def.Where, err = o.Condition(stmt.WhereClause)
	}
	return def, err
}

// targetSyntax returns the items of a select list, with a name for each column that a star stands for.
func (Over) targetSyntax(b *binder, s *scope, stmt *pg.SelectStmt) (targets []*pg.Node) {
	for _, n := range stmt.TargetList {
		value := n.GetResTarget().Val
		all, isStar := b.star(s, value)
		if !isStar {
			targets = append(targets, value)
		} else if value.GetColumnRef() == nil {
			panic(notMaterializable("(value).*"))
		}
		for _, t := range all {
			targets = append(targets, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(t.name)}, -1))
		}
	}
	return targets
}

// groupedBy returns the expressions of all the grouping sets of some items of GROUP BY.
func groupedBy(items []*pg.Node) (keys []*pg.Node) {
	for _, n := range items {
		switch row := n.GetRowExpr(); {
		case row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST:
			keys = append(keys, groupedBy(row.Args)...)
		case n.GetGroupingSet() != nil:
			keys = append(keys, groupedBy(n.GetGroupingSet().Content)...)
		default:
			keys = append(keys, n)
		}
	}
	return keys
}

// aggregatesIn returns the calls of aggregates in a query, in the order of its text.
func aggregatesIn(stmt *pg.SelectStmt) (calls []*pg.FuncCall) {
	walkSyntax(stmt.ProtoReflect(), func(m protoreflect.Message) {
		if call, ok := m.Interface().(*pg.FuncCall); ok {
			if class, known := builtin.ClassOf(lastWord(call.Funcname)); known && (class == builtin.Aggregate || class == builtin.OrderedSet) {
				calls = append(calls, call)
			}
		}
	})
	slices.SortFunc(calls, func(a, b *pg.FuncCall) int { return int(a.Location - b.Location) })
	return calls
}

// aggregated returns the values that an aggregate takes, which are NULL where its FILTER fails. It is nil for all rows.
func aggregated(call *pg.FuncCall) (value *pg.Node) {
	if len(call.Args) > 0 {
		value = call.Args[0]
	}
	if call.AggFilter == nil {
		return value
	}
	if value == nil {
		value = pg.MakeAConstIntNode(1, -1)
	}
	return pg.MakeCaseExprNode(nil, []*pg.Node{pg.MakeCaseWhenNode(call.AggFilter, value, -1)}, -1)
}
