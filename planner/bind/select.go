package bind

import (
	"cmp"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// target is an item of a select list, or a hidden one that ORDER BY needs.
type target struct {
	name string
	expr plan.Expr
}

// selectList is a SELECT's targets; the first visible of them are its result.
type selectList struct {
	targets []target
	visible int
}

var selectClause = clause{name: "SELECT", aggregates: true, windows: true, sets: true}

// query binds any SELECT, VALUES or set operation. The node's columns are the result's.
func (b *binder) query(stmt *pg.SelectStmt, outer *scope) plan.Node {
	node := b.openQuery(stmt, outer)
	for _, col := range node.Columns() {
		b.giveType(col, types.Of(types.Text))
	}
	return node
}

// openQuery is query, except that untyped literals in the select list stay untyped.
func (b *binder) openQuery(stmt *pg.SelectStmt, outer *scope) plan.Node {
	switch {
	case stmt.IntoClause != nil:
		panic(b.errorf(types.ReadOnlySQLTransaction, "cannot execute SELECT INTO: Dowser does not write tables"))
	case len(stmt.LockingClause) > 0:
		panic(b.errorf(types.ReadOnlySQLTransaction, "cannot lock rows: Dowser does not write tables"))
	}
	s := outer.newLevel()
	b.withClause(s, stmt.WithClause)
	var node plan.Node
	switch {
	case stmt.Op != pg.SetOperation_SETOP_NONE:
		node = b.ordered(s, stmt, b.setOperation(stmt, b.openQuery(stmt.Larg, s), b.openQuery(stmt.Rarg, s)))
	case len(stmt.ValuesLists) > 0:
		node = b.ordered(s, stmt, b.values(s, stmt.ValuesLists))
	default:
		node = b.simpleSelect(s, stmt)
	}
	return attachCTEs(s.ctes, node)
}

func (b *binder) simpleSelect(base *scope, stmt *pg.SelectStmt) plan.Node {
	from := b.fromClause(base, stmt.FromClause)
	s, l := base.seeing(from.namespace), base.level
	b.windowClause(l, stmt.WindowClause)
	node := filter(from.node, b.conditions(s, clause{name: "WHERE"}, stmt.WhereClause))

	restore := s.within(selectClause)
	list := b.selectList(s, stmt.TargetList)
	order := b.orderClause(s, list, stmt.SortClause)
	distinct := b.distinctClause(s, list, stmt.DistinctClause, order)
	restore()
	having := b.conditions(s, clause{name: "HAVING", aggregates: true}, stmt.HavingClause)

	if groups := b.groupClause(s, list, stmt); groups != nil {
		groups.regroupAll(list, having)
		node = filter(groups.aggregate(node), having)
	}
	if len(l.windows) > 0 {
		node = &plan.Window{Input: node, Calls: l.windows}
	}
	if len(l.arrays) > 0 {
		rows := &plan.Unnest{Arrays: l.arrays}
		if len(order) > 0 && distinct == nil {
			// The rows of one call stay in their own order among equal keys.
			rows.Ordinality = b.newColumn("ordinality", types.Of(types.Int8))
			order = append(order, orderItem{target: list.add(ref(rows.Ordinality))})
		}
		node = product(node, rows)
	}
	return b.finish(base, stmt, node, list, order, distinct)
}

// ordered applies ORDER BY and LIMIT to the result of VALUES or a set operation.
func (b *binder) ordered(base *scope, stmt *pg.SelectStmt, node plan.Node) plan.Node {
	if len(stmt.SortClause) == 0 && stmt.LimitCount == nil && stmt.LimitOffset == nil {
		return node
	}
	s := base.seeing(namespace{cols: namesOf(node.Columns())})
	defer s.within(clause{name: "ORDER BY"})()
	list := &selectList{visible: len(s.cols)}
	for _, c := range s.cols {
		list.targets = append(list.targets, target{name: c.name, expr: ref(c.col)})
	}
	order := b.orderClause(s, list, stmt.SortClause)
	if stmt.Op != pg.SetOperation_SETOP_NONE && len(list.targets) > list.visible {
		panic(b.errorf(types.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions.").
			WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
	}
	return b.finish(base, stmt, node, list, order, nil)
}

func (b *binder) selectList(s *scope, nodes []*pg.Node) *selectList {
	list := &selectList{}
	for _, n := range nodes {
		res := n.GetResTarget()
		if all, ok := b.star(s, res.Val); ok {
			list.targets = append(list.targets, all...)
			continue
		}
		uses := len(b.used)
		t := target{name: cmp.Or(res.Name, columnName(res.Val)), expr: b.expr(s, res.Val)}
		if _, plain := t.expr.(*plan.ColumnRef); plain && res.Name == "" && res.Val.GetColumnRef() != nil {
			t.name = b.used[uses].name
		}
		list.targets = append(list.targets, t)
	}
	if list.visible = len(list.targets); list.visible > maxTargets {
		panic(b.errorf(types.ProgramLimitExceeded, "target lists can have at most %d entries", maxTargets))
	}
	return list
}

// star expands *, t.* and (value).*, and reports whether n is one of them.
func (b *binder) star(s *scope, n *pg.Node) ([]target, bool) {
	var targets []target
	if path := n.GetAIndirection().GetIndirection(); len(path) > 0 && path[len(path)-1].GetAStar() != nil {
		value := func() plan.Expr { return b.indirection(s, n.GetAIndirection().Arg, path[:len(path)-1]) }
		for i, f := range b.structFields(value(), "*") {
			targets = append(targets, target{name: f.Name, expr: field(value(), i)})
		}
		return targets, true
	}
	qualifier, ok := starQualifier(n.GetColumnRef())
	if !ok {
		return nil, false
	}
	b.at = n.GetColumnRef().Location
	cols, denial, in := s.cols, s.denial, s
	if len(qualifier) > 0 {
		var it *item
		it, in = b.mustFindItem(s, qualifier)
		cols, denial = it.cols, it.denial
	} else if len(cols) == 0 && len(s.items) == 0 {
		panic(b.errorf(types.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	b.requireWhole(denial)
	for _, c := range cols {
		targets = append(targets, target{name: c.name, expr: b.use(in, c)})
	}
	return targets, true
}

// add appends a hidden target, and returns its place.
func (l *selectList) add(e plan.Expr) int {
	l.targets = append(l.targets, target{name: "?column?", expr: e})
	return len(l.targets) - 1
}

// giveType settles a result column that is still an untyped literal or parameter.
func (b *binder) giveType(col *plan.Column, t types.Type) {
	if binding, ok := b.untyped[col]; ok {
		binding.Expr = b.coerce(binding.Expr, t)
		col.Type = binding.Expr.Type()
		delete(b.untyped, col)
	}
}

func (b *binder) values(s *scope, lists []*pg.Node) plan.Node {
	defer s.within(clause{name: "VALUES"})()
	node := &plan.Values{}
	for _, list := range lists {
		row := b.exprList(s, list.GetList().Items)
		if len(node.Rows) > 0 && len(row) != len(node.Rows[0]) {
			panic(b.errorf(types.SyntaxError, "VALUES lists must all be the same length"))
		}
		node.Rows = append(node.Rows, row)
	}
	column := make([]plan.Expr, len(node.Rows))
	for c := range node.Rows[0] {
		for r, row := range node.Rows {
			column[r] = row[c]
		}
		node.Cols = append(node.Cols, b.newColumn("column"+strconv.Itoa(c+1), b.unify("VALUES", column)))
		for r, row := range node.Rows {
			row[c] = column[r]
		}
	}
	return node
}
