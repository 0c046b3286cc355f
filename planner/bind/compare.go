package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// negations gives each comparison operator its opposite.
var negations = map[plan.CompareOp]plan.CompareOp{
	plan.Eq: plan.Ne, plan.Ne: plan.Eq, plan.Lt: plan.Ge, plan.Ge: plan.Lt, plan.Gt: plan.Le, plan.Le: plan.Gt,
}

func isComparison(name string) bool { return negations[plan.CompareOp(name)] != "" }

func (b *binder) compare(op plan.CompareOp, left, right plan.Expr) plan.Expr {
	left, right = b.comparable(string(op), left, right)
	return &plan.Compare{Op: op, Left: left, Right: right}
}

// comparable converts two values so that they can be compared.
func (b *binder) comparable(op string, left, right plan.Expr) (plan.Expr, plan.Expr) {
	if left.Type().Kind == types.Unknown {
		left = b.assume(left, looseType(right.Type()))
	}
	if right.Type().Kind == types.Unknown {
		right = b.assume(right, looseType(left.Type()))
	}
	t, ok := comparisonType(left.Type(), right.Type())
	if !ok {
		panic(b.noOperator(op, left, right))
	} else if holdsJSON(t) {
		panic(b.unsupported("comparing arrays or rows that hold JSON"))
	}
	if x, y := left.Type().Kind, right.Type().Kind; min(x, y) == types.Varchar && max(x, y) == types.Char {
		return b.coerce(left, types.Of(types.Char)), b.coerce(right, types.Of(types.Char))
	}
	return b.comparableAs(left, t), b.comparableAs(right, t)
}

// comparisonType returns the type in which Postgres compares values of two types.
func comparisonType(x, y types.Type) (types.Type, bool) {
	t, ok := builtin.Common(x, y)
	if t.Kind == types.Float4 && x.Kind != y.Kind {
		t = types.Of(types.Float8)
	}
	return t, ok && t.Kind != types.JSON
}

// comparableAs leaves exact numbers and strings alone, since they compare as they are.
func (b *binder) comparableAs(e plan.Expr, t types.Type) plan.Expr {
	if t.Kind.IsExact() || t.Kind.IsString() {
		return e
	}
	return b.coerce(e, t)
}

// compareSyntax binds a comparison, of two rows too.
func (b *binder) compareSyntax(s *scope, op plan.CompareOp, left, right *pg.Node, at int32) plan.Expr {
	if left.GetRowExpr() != nil && right.GetSubLink().GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return b.compareToRowSubquery(s, op, left, right.GetSubLink())
	}
	values := func(n *pg.Node) func() []plan.Expr {
		return func() []plan.Expr {
			defer func() { b.at = at }()
			if left.GetRowExpr() == nil || right.GetRowExpr() == nil {
				return []plan.Expr{b.expr(s, n)}
			}
			return b.rowValues(s, n)
		}
	}
	return b.compareRows(op, values(left), values(right))
}

// compareRows compares field by field. Each call of left or right binds that row afresh.
func (b *binder) compareRows(op plan.CompareOp, left, right func() []plan.Expr) plan.Expr {
	each := func(op plan.CompareOp) []plan.Expr {
		lefts, rights := left(), right()
		if len(lefts) != len(rights) || len(lefts) == 0 {
			panic(b.errorf(types.SyntaxError, "unequal number of entries in row expressions"))
		}
		for i := range lefts {
			lefts[i] = b.compare(op, lefts[i], rights[i])
		}
		return lefts
	}
	fields := each(op)
	last := len(fields) - 1
	switch {
	case op == plan.Eq, op == plan.NotDistinct, last == 0:
		return and(fields...)
	case op == plan.Ne, op == plan.IsDistinct:
		return or(fields...)
	}
	strictly, equal, result := each(op[:1]), each(plan.Eq), fields[last]
	for i := last - 1; i >= 0; i-- {
		result = or(strictly[i], and(equal[i], result))
	}
	return result
}

func (b *binder) between(s *scope, n *pg.A_Expr) plan.Expr {
	within := func(low, high *pg.Node) plan.Expr {
		return and(b.compareSyntax(s, plan.Ge, n.Lexpr, low, n.Location), b.compareSyntax(s, plan.Le, n.Lexpr, high, n.Location))
	}
	ends := n.Rexpr.GetList().Items
	if n.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		return or(within(ends[0], ends[1]), within(ends[1], ends[0]))
	}
	return within(ends[0], ends[1])
}

func (b *binder) inList(s *scope, n *pg.A_Expr) plan.Expr {
	items := n.Rexpr.GetList().Items
	e, ok := plan.Expr(nil), false
	if len(items) > 1 && n.Lexpr.GetRowExpr() == nil {
		e, ok = b.uniformList(b.exprList(s, slices.Concat([]*pg.Node{n.Lexpr}, items)))
	}
	if !ok {
		var tests []plan.Expr
		for _, item := range items {
			tests = append(tests, b.compareSyntax(s, plan.Eq, n.Lexpr, item, n.Location))
		}
		e = or(tests...)
	}
	if b.operatorName(n.Name) == string(plan.Ne) {
		return not(e)
	}
	return e
}

// uniformList tests exprs[0] against the rest, if they all have a type in common.
func (b *binder) uniformList(exprs []plan.Expr) (plan.Expr, bool) {
	var t types.Type
	for _, e := range exprs {
		var ok bool
		if t, ok = comparisonType(t, e.Type()); !ok {
			return nil, false
		}
	}
	t = b.assumeAlike("IN", exprs)
	for i, e := range exprs {
		exprs[i] = b.comparableAs(e, t)
	}
	return &plan.In{Arg: exprs[0], List: exprs[1:]}, true
}

// quantified binds arg op ANY (array) and arg op ALL (array).
func (b *binder) quantified(op string, all bool, arg, array plan.Expr) plan.Expr {
	if array.Type().Kind == types.Unknown {
		array = b.assume(array, types.ArrayOf(looseType(arg.Type())))
	}
	if array.Type().Kind != types.Array {
		panic(b.errorf(types.WrongObjectType, "op ANY/ALL (array) requires array on right side"))
	}
	element := b.newColumn("element", array.Type().Elem())
	if !isComparison(op) || element.Type.Kind == types.JSONB {
		rows := &plan.Unnest{Arrays: []plan.Binding{{Col: element, Expr: array}}}
		return b.holdsFor(all, rows, b.operator(op, arg, ref(element)))
	}
	arg, converted := b.comparable(op, arg, ref(element))
	return &plan.Quantified{Op: plan.CompareOp(op), All: all, Arg: arg, Array: b.coerce(array, types.ArrayOf(converted.Type()))}
}
