package bind

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

func (b *binder) operatorExpr(s *scope, n *pg.A_Expr) plan.Expr {
	b.at = n.Location
	name := b.operatorName(n.Name)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return b.compareSyntax(s, plan.IsDistinct, n.Lexpr, n.Rexpr, n.Location)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.compareSyntax(s, plan.NotDistinct, n.Lexpr, n.Rexpr, n.Location)
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.inList(s, n)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return b.between(s, n)
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return not(b.between(s, n))
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		arg, array := b.expr(s, n.Lexpr), b.expr(s, n.Rexpr)
		b.at = n.Location
		return b.quantified(name, n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, arg, array)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(s, n)
	}
	if isComparison(name) && n.Lexpr != nil {
		return b.compareSyntax(s, plan.CompareOp(name), n.Lexpr, n.Rexpr, n.Location)
	}
	args := b.exprList(s, slices.DeleteFunc([]*pg.Node{n.Lexpr, n.Rexpr}, func(n *pg.Node) bool { return n == nil }))
	b.at = n.Location
	return b.operator(name, args...)
}

func (b *binder) operatorName(nodes []*pg.Node) string {
	path := words(nodes)
	if len(path) > 1 && path[len(path)-2] != "pg_catalog" {
		panic(b.errorf(types.UndefinedFunction, "operator does not exist: %s", strings.Join(path, ".")))
	}
	return path[len(path)-1]
}

// operator applies any operator to one or two operands.
func (b *binder) operator(name string, args ...plan.Expr) plan.Expr {
	if len(args) == 2 {
		switch {
		case isComparison(name):
			return b.compare(plan.CompareOp(name), args[0], args[1])
		case strings.Contains(name, "~~"):
			return b.like(name, args[0], args[1])
		case name == "@?", name == "@@" && args[0].Type().Kind == types.JSONB:
			panic(b.noJSONPath())
		case name == "->>":
			if e := textField(args[0], args[1]); e != nil {
				return e
			}
		case name == "||":
			b.textForConcatenation(args)
		}
	}
	match, err := builtin.ResolveOperator(name, typesOf(args))
	if errors.Is(err, builtin.ErrAmbiguous) {
		panic(b.errorf(types.AmbiguousFunction, "operator is not unique: %s", operatorText(name, args)))
	} else if err != nil {
		panic(b.noOperator(name, args...))
	}
	return b.apply(match, args)
}

func (b *binder) noOperator(name string, args ...plan.Expr) *types.Error {
	return b.errorf(types.UndefinedFunction, "operator does not exist: %s", operatorText(name, args)).
		WithHint("No operator matches the given name and argument types. You might need to add explicit type casts.")
}

func operatorText(name string, args []plan.Expr) string {
	text := name + " " + looseName(args[len(args)-1].Type())
	if len(args) == 2 {
		return looseName(args[0].Type()) + " " + text
	}
	return text
}

// textForConcatenation turns a scalar into text when it is joined to text.
func (b *binder) textForConcatenation(args []plan.Expr) {
	for i, arg := range args {
		k, other := arg.Type().Kind, args[1-i].Type().Kind
		ownOperator := other == types.Unknown && (k == types.Bytea || arg.Type().Shown().Kind == types.JSONB && !arg.Type().Record)
		if ownOperator {
			args[i] = b.coerce(arg, arg.Type().Shown())
		} else if k != types.Unknown && k != types.Array && (other.IsString() || other == types.Unknown) {
			args[i] = b.coerce(arg, types.Of(types.Text))
		}
	}
}

// like binds ~~, !~~, ~~* and !~~*, which is how the parser gives LIKE and ILIKE.
func (b *binder) like(name string, arg, pattern plan.Expr) plan.Expr {
	positive, negated := strings.CutPrefix(name, "!")
	if x, y := arg.Type().Kind, pattern.Type().Kind; positive == "~~" && (x == types.Bytea && (y == x || y == types.Unknown) || x == types.Unknown && y == types.Bytea) {
		arg, pattern = b.bytesAsCharacters(arg), b.bytesAsCharacters(pattern)
	}
	e := &plan.Like{Arg: b.settle(arg), Pattern: b.settle(pattern), IgnoreCase: positive == "~~*"}
	if !e.Arg.Type().Kind.IsString() || !e.Pattern.Type().Kind.IsString() || positive != "~~" && !e.IgnoreCase {
		panic(b.noOperator(name, arg, pattern))
	}
	if negated {
		return not(e)
	}
	return e
}

func (b *binder) bytesAsCharacters(e plan.Expr) plan.Expr {
	return &plan.Call{Typed: typed(types.Of(types.Text)), Name: "bytes_as_characters", Args: []plan.Expr{b.coerce(e, types.Of(types.Bytea))}}
}

func (b *binder) nullIf(s *scope, n *pg.A_Expr) plan.Expr {
	left, right := b.expr(s, n.Lexpr), b.expr(s, n.Rexpr)
	b.at = n.Location
	left, right = b.comparable("=", left, right)
	if left.Type().Kind.IsInteger() && right.Type().Kind == types.Numeric {
		left = b.coerce(left, types.Of(types.Numeric))
	}
	return &plan.Call{Typed: typed(left.Type()), Name: "nullif", Overload: left.Type().Kind.String(), Args: []plan.Expr{left, right}}
}
