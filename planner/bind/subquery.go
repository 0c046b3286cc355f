package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// trueOrUnknown is a call that is true if its first argument is, else NULL if its second is true, else false.
const trueOrUnknown = "true_or_unknown"

func (b *binder) subLink(s *scope, n *pg.SubLink) plan.Expr {
	if n.SubLinkType == pg.SubLinkType_ANY_SUBLINK || n.SubLinkType == pg.SubLinkType_ALL_SUBLINK {
		return b.quantifiedSubquery(s, n)
	}
	root := b.subquery(s, n)
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return b.written(n, exists(root))
	case pg.SubLinkType_ARRAY_SUBLINK:
		b.oneDimensional(b.onlyColumn(root).Type)
		return b.written(n, &plan.Subquery{Typed: typed(types.ArrayOf(b.onlyColumn(root).Type)), Kind: plan.Collect, Root: root})
	}
	return b.written(n, &plan.Subquery{Typed: typed(b.onlyColumn(root).Type), Kind: plan.Scalar, Root: root})
}

func (b *binder) subquery(s *scope, n *pg.SubLink) plan.Node {
	root := b.query(n.Subselect.GetSelectStmt(), s)
	b.at = n.Location
	return root
}

// written records the text that a subquery came from.
func (b *binder) written(n *pg.SubLink, sub *plan.Subquery) plan.Expr {
	b.syntax[sub] = &pg.Node{Node: &pg.Node_SubLink{SubLink: n}}
	return sub
}

func (b *binder) onlyColumn(root plan.Node) *plan.Column {
	if len(root.Columns()) != 1 {
		panic(b.errorf(types.SyntaxError, "subquery must return only one column"))
	}
	return root.Columns()[0]
}

func exists(root plan.Node) *plan.Subquery {
	return &plan.Subquery{Typed: typed(types.Of(types.Bool)), Kind: plan.Exists, Root: root}
}

// quantifiedSubquery binds IN, ANY and ALL over a subquery.
func (b *binder) quantifiedSubquery(s *scope, n *pg.SubLink) plan.Expr {
	name, all := string(plan.Eq), n.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	if len(n.OperName) > 0 {
		name = b.operatorName(n.OperName)
	}
	if !isComparison(name) {
		arg, root := b.expr(s, n.Testexpr), b.subquery(s, n)
		return b.holdsFor(all, root, b.operator(name, arg, ref(b.onlyColumn(root))))
	}
	if all {
		return not(b.anySubquery(s, n, negations[plan.CompareOp(name)]))
	}
	return b.anySubquery(s, n, plan.CompareOp(name))
}

func (b *binder) anySubquery(s *scope, n *pg.SubLink, op plan.CompareOp) plan.Expr {
	if n.Testexpr.GetRowExpr() != nil {
		some := func(test func(plan.Expr) plan.Expr) plan.Expr {
			root := b.subquery(s, n)
			return b.written(n, exists(filter(root, conjuncts(test(b.compareToColumns(s, op, n.Testexpr, root))))))
		}
		matches := some(func(e plan.Expr) plan.Expr { return e })
		unknown := some(func(e plan.Expr) plan.Expr { return &plan.IsNull{Arg: e} })
		return &plan.Call{Typed: typed(types.Of(types.Bool)), Name: trueOrUnknown, Args: []plan.Expr{matches, unknown}}
	}
	arg, root := b.expr(s, n.Testexpr), b.subquery(s, n)
	arg, value := b.comparable(string(op), arg, ref(b.onlyColumn(root)))
	arg, value = b.sortValue(arg), b.sortValue(value)
	if _, plain := value.(*plan.ColumnRef); !plain {
		root = b.computing(root, value)
	}
	return b.written(n, &plan.Subquery{Typed: typed(types.Of(types.Bool)), Kind: plan.Any, Root: root, Op: op, Arg: arg})
}

func (b *binder) compareToColumns(s *scope, op plan.CompareOp, row *pg.Node, root plan.Node) plan.Expr {
	return b.compareRows(op, func() []plan.Expr { return b.rowValues(s, row) }, func() []plan.Expr {
		var refs []plan.Expr
		for _, col := range root.Columns() {
			refs = append(refs, ref(col))
		}
		return refs
	})
}

// compareToRowSubquery binds (a, b) op (SELECT x, y …).
func (b *binder) compareToRowSubquery(s *scope, op plan.CompareOp, row *pg.Node, n *pg.SubLink) plan.Expr {
	if !isComparison(string(op)) {
		panic(b.unsupported(string(op) + " between a row and a subquery"))
	}
	root := b.subquery(s, n)
	root = b.computing(root, b.compareToColumns(s, op, row, root))
	return &plan.Subquery{Typed: typed(types.Of(types.Bool)), Kind: plan.Scalar, Root: root}
}

// holdsFor returns whether test is true for any of the rows, or for all, in three-valued logic.
func (b *binder) holdsFor(all bool, rows plan.Node, test plan.Expr) plan.Expr {
	if test.Type().Kind != types.Bool {
		panic(b.errorf(types.WrongObjectType, "op ANY/ALL requires operator to yield boolean"))
	}
	e := &plan.Subquery{Typed: typed(test.Type()), Kind: plan.Any, Op: plan.Eq, Arg: boolean(!all), Root: b.computing(rows, test)}
	if all {
		return not(e)
	}
	return e
}

func (b *binder) computing(input plan.Node, e plan.Expr) plan.Node {
	return &plan.Project{Input: input, Bindings: []plan.Binding{b.newBinding("?column?", e)}}
}
