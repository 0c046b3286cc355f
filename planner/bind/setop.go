package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

var setOperators = map[pg.SetOperation]plan.SetOperator{
	pg.SetOperation_SETOP_UNION:     plan.Union,
	pg.SetOperation_SETOP_INTERSECT: plan.Intersect,
	pg.SetOperation_SETOP_EXCEPT:    plan.Except,
}

func (b *binder) setOperation(stmt *pg.SelectStmt, left, right plan.Node) *plan.SetOp {
	node := &plan.SetOp{Op: setOperators[stmt.Op], All: stmt.All}
	lefts, rights := left.Columns(), right.Columns()
	if len(lefts) != len(rights) {
		panic(b.errorf(types.SyntaxError, "each %s query must have the same number of columns", node.Op))
	}
	for i, l := range lefts {
		r := rights[i]
		b.giveType(l, looseType(r.Type))
		b.giveType(r, looseType(l.Type))
		col := b.newColumn(l.Name, b.commonType(string(node.Op), l.Type, r.Type))
		b.origins[col] = origin{either: []*plan.Column{l, r}}
		if !isUnionAll(node) {
			b.sortable(ref(col))
		}
		node.Cols = append(node.Cols, col)
	}
	node.Left, node.Right = b.conform(left, node.Cols), b.conform(right, node.Cols)
	return node
}

// conform returns input with the types of cols, as a node from which prune
// removes exactly the columns that are not used.
func (b *binder) conform(input plan.Node, cols []*plan.Column) plan.Node {
	project := b.project(input, input.Columns())
	_, fits := input.(*plan.Project)
	fits = fits || isUnionAll(input)
	for i, binding := range project.Bindings {
		if !binding.Col.Type.Equal(cols[i].Type) {
			project.Bindings[i], fits = b.newBinding(binding.Col.Name, b.coerce(binding.Expr, cols[i].Type)), false
		}
	}
	if fits {
		return input
	}
	return project
}

func isUnionAll(n plan.Node) bool {
	op, ok := n.(*plan.SetOp)
	return ok && op.Op == plan.Union && op.All
}
