package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// orderItem sorts by a target of the select list.
type orderItem struct {
	target                 int
	descending, nullsFirst bool
}

// distinctClause is DISTINCT, with the targets of its ON if it has one.
type distinctClause struct{ on []int }

func (b *binder) orderClause(s *scope, list *selectList, nodes []*pg.Node) []orderItem {
	var order []orderItem
	for _, n := range nodes {
		item := orderItem{target: b.findTarget(s, list, n.GetSortBy().Node, "ORDER BY")}
		item.descending, item.nullsFirst = b.direction(n.GetSortBy())
		order = append(order, item)
	}
	return order
}

// sortKeys binds the ORDER BY of an aggregate or a window.
func (b *binder) sortKeys(s *scope, nodes []*pg.Node) []plan.SortKey {
	var keys []plan.SortKey
	for _, n := range nodes {
		key := plan.SortKey{Expr: b.sortValue(b.sortable(b.expr(s, n.GetSortBy().Node)))}
		key.Descending, key.NullsFirst = b.direction(n.GetSortBy())
		keys = append(keys, key)
	}
	return keys
}

func (b *binder) direction(n *pg.SortBy) (descending, nullsFirst bool) {
	descending = n.SortbyDir == pg.SortByDir_SORTBY_DESC
	if n.SortbyDir == pg.SortByDir_SORTBY_USING {
		op := plan.CompareOp(b.operatorName(n.UseOp))
		if descending = op == plan.Gt; !descending && op != plan.Lt {
			panic(b.errorf(types.WrongObjectType, "operator %s is not a valid ordering operator", op))
		}
	}
	if n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		return descending, descending
	}
	return descending, n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST
}

// sortable returns e ready to be sorted or grouped by.
func (b *binder) sortable(e plan.Expr) plan.Expr {
	if e.Type().Kind == types.JSON {
		panic(b.errorf(types.UndefinedFunction, "could not identify an equality operator for type json"))
	}
	return b.settle(e)
}

// findTarget returns the target that an item of ORDER BY or DISTINCT ON means, adding one if need be.
func (b *binder) findTarget(s *scope, list *selectList, n *pg.Node, clauseName string) int {
	i, ok := b.namedTarget(list, n, clauseName)
	if !ok {
		e := b.expr(s, n)
		if i = slices.IndexFunc(list.targets, func(t target) bool { return b.equal(t.expr, e) }); i < 0 {
			i = list.add(e)
		}
	}
	list.targets[i].expr = b.sortable(list.targets[i].expr)
	return i
}

// namedTarget returns the target that n gives by its number or its name.
func (b *binder) namedTarget(list *selectList, n *pg.Node, clauseName string) (int, bool) {
	if c := n.GetAConst(); c != nil {
		b.at = c.Location
		if c.GetIval() == nil {
			panic(b.errorf(types.SyntaxError, "non-integer constant in %s", clauseName))
		}
		position := int(c.GetIval().Ival)
		if position < 1 || position > list.visible {
			panic(b.errorf(types.InvalidColumnReference, "%s position %d is not in select list", clauseName, position))
		}
		return position - 1, true
	}
	name, ok := bareName(n)
	found := -1
	for i, t := range list.targets[:list.visible] {
		if !ok || t.name != name {
			continue
		}
		if found >= 0 && !b.equal(list.targets[found].expr, t.expr) {
			b.at = n.GetColumnRef().Location
			panic(b.errorf(types.AmbiguousColumn, "%s %q is ambiguous", clauseName, name))
		}
		if found < 0 {
			found = i
		}
	}
	return found, found >= 0
}

// bareName returns the name of an unqualified column reference.
func bareName(n *pg.Node) (string, bool) {
	fields := n.GetColumnRef().GetFields()
	if len(fields) != 1 || fields[0].GetString_() == nil {
		return "", false
	}
	return fields[0].GetString_().Sval, true
}

func (b *binder) distinctClause(s *scope, list *selectList, nodes []*pg.Node, order []orderItem) *distinctClause {
	if len(nodes) == 0 {
		return nil
	}
	d := &distinctClause{}
	if nodes[0].GetNode() == nil {
		if len(list.targets) > list.visible {
			panic(b.errorf(types.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
		}
		for i := range list.targets {
			list.targets[i].expr = b.sortable(list.targets[i].expr)
		}
		return d
	}
	for _, n := range nodes {
		if i := b.findTarget(s, list, n, "DISTINCT ON"); !slices.Contains(d.on, i) {
			d.on = append(d.on, i)
		}
	}
	unsorted := slices.Clone(d.on)
	for _, item := range order {
		if len(unsorted) > 0 && !slices.Contains(d.on, item.target) {
			panic(b.errorf(types.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
		unsorted = slices.DeleteFunc(unsorted, func(i int) bool { return i == item.target })
	}
	return d
}

// finish computes the select list, then applies DISTINCT, ORDER BY and LIMIT.
func (b *binder) finish(s *scope, stmt *pg.SelectStmt, input plan.Node, list *selectList, order []orderItem, distinct *distinctClause) plan.Node {
	project := &plan.Project{Input: input, Bindings: make([]plan.Binding, len(list.targets))}
	for i, t := range list.targets {
		project.Bindings[i] = b.newBinding(t.name, t.expr)
		if t.expr.Type().Kind == types.Unknown {
			b.untyped[project.Bindings[i].Col] = &project.Bindings[i]
		}
	}
	cols := project.Columns()
	keys := func() []plan.SortKey {
		var keys []plan.SortKey
		for _, item := range order {
			keys = append(keys, plan.SortKey{Expr: b.sortValue(ref(cols[item.target])), Descending: item.descending, NullsFirst: item.nullsFirst})
		}
		return keys
	}

	var node plan.Node = project
	if distinct != nil {
		d := &plan.Distinct{Input: node}
		for _, i := range distinct.on {
			d.On, d.Order = append(d.On, cols[i]), keys()
		}
		node = d
	}
	limit := &plan.Limit{Count: b.rowCount(s, stmt.LimitCount, "LIMIT"), Offset: b.rowCount(s, stmt.LimitOffset, "OFFSET")}
	if stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		node, limit.Count = b.withTies(node, keys(), limit.Count, b.rowCount(s, stmt.LimitOffset, "OFFSET")), nil
	}
	if len(order) > 0 {
		node = b.sorted(node, keys())
	}
	if limit.Count != nil || limit.Offset != nil {
		limit.Input, node = node, limit
	}
	if len(node.Columns()) > list.visible {
		for _, col := range cols {
			b.giveType(col, types.Of(types.Text))
		}
		node = b.project(node, cols[:list.visible])
	}
	return node
}

// jsonbKey is a call that gives bytes which compare as its argument does.
const jsonbKey = "jsonb_key"

// sortValue returns what the engine must sort by to put e in Postgres's order.
func (b *binder) sortValue(e plan.Expr) plan.Expr {
	if t := e.Type(); holdsJSON(t) && (t.Kind == types.Array || t.Record) {
		panic(b.unsupported("ordering by an array or row that holds jsonb"))
	}
	if e.Type().Kind != types.JSONB {
		return e
	}
	return &plan.Call{Typed: typed(types.Of(types.Bytea)), Name: jsonbKey, Args: []plan.Expr{e}}
}

// sorted sorts input, first computing the keys that are not among its columns.
func (b *binder) sorted(input plan.Node, keys []plan.SortKey) plan.Node {
	var computed []plan.Binding
	for i, key := range keys {
		if _, plain := key.Expr.(*plan.ColumnRef); !plain {
			binding := b.newBinding("key", key.Expr)
			computed, keys[i].Expr = append(computed, binding), ref(binding.Col)
		}
	}
	return &plan.Sort{Input: extend(input, computed), Keys: keys}
}

// withTies keeps the rows that rank within offset + count.
func (b *binder) withTies(input plan.Node, keys []plan.SortKey, count, offset plan.Expr) plan.Node {
	rank := b.newBinding("rank", &plan.WindowCall{Typed: typed(types.Of(types.Int8)), Name: "rank", Order: keys})
	if offset != nil {
		count = b.operator("+", count, offset)
	}
	ranked := &plan.Window{Input: input, Calls: []plan.Binding{rank}}
	return filter(ranked, []plan.Expr{b.compare(plan.Le, ref(rank.Col), count)})
}

// rowCount binds the argument of LIMIT or OFFSET.
func (b *binder) rowCount(s *scope, n *pg.Node, clauseName string) plan.Expr {
	if n == nil {
		return nil
	}
	defer s.within(clause{name: clauseName})()
	firstUse := len(b.used)
	e := b.expr(s, n)
	for _, u := range b.used[firstUse:] {
		if u.level == s.level {
			panic(b.errorf(types.InvalidColumnReference, "argument of %s must not contain variables", clauseName))
		} else if u.level.depth < s.level.depth {
			panic(b.unsupported("a column of an outer query in " + clauseName))
		}
	}
	if k := e.Type().Kind; k != types.Unknown && !k.IsNumber() {
		panic(b.errorf(types.DatatypeMismatch, "argument of %s must be type bigint, not type %s", clauseName, e.Type()))
	}
	e = b.coerce(e, types.Of(types.Int8))
	if c, ok := e.(*plan.Const); ok && c.Value.Int() < 0 {
		code := types.InvalidFrameOffset
		switch clauseName {
		case "LIMIT":
			code = types.InvalidRowCountInLimit
		case "OFFSET":
			code = types.InvalidRowCountInOffset
		}
		panic(b.errorf(code, "%s must not be negative", clauseName))
	}
	return e
}
