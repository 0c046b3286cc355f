package bind

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// forms binds the functions that a signature alone cannot describe. A form is
// given the bound arguments, and returns nil to leave the call to its signatures.
var forms = map[string]func(b *binder, args []plan.Expr) plan.Expr{
	"like_escape": (*binder).constantPattern,
	"substring":   (*binder).refuseSimilar,
}

func (b *binder) funcCall(s *scope, n *pg.FuncCall) plan.Expr {
	if e := b.definedCall(s, n); e != nil {
		return e
	}
	name := b.functionName(n)
	class, known := b.classOf(name)
	isAggregate := class == builtin.Aggregate || class == builtin.OrderedSet
	switch {
	case strings.HasPrefix(name, "jsonb_path_"):
		panic(b.noJSONPath())
	case n.Over != nil && known:
		return b.windowCall(s, n, name, class)
	case isAggregate:
		return b.aggregateCall(s, n, name, class)
	case class == builtin.Window && n.AggWithinGroup:
		panic(b.unsupported(name + " WITHIN GROUP"))
	case class == builtin.Window:
		panic(b.errorf(types.WrongObjectType, "window function %s requires an OVER clause", name))
	case known && (n.AggStar || n.AggDistinct || n.AggFilter != nil || len(n.AggOrder) > 0):
		panic(b.errorf(types.WrongObjectType, "%s is not an aggregate function", name))
	case class == builtin.SetReturning:
		return b.setReturningCall(s, n, name)
	case name == "make_interval":
		return b.call(name, b.exprList(s, b.intervalArgs(n.Args))...)
	}
	args := b.exprList(s, n.Args)
	b.at = n.Location
	if n.FuncVariadic {
		return b.variadicCall(name, args)
	}
	if form, ok := forms[name]; ok {
		if e := form(b, args); e != nil {
			return e
		}
	}
	if t, ok := types.Named(name); ok && !known && len(args) == 1 && !args[0].Type().Record {
		return b.cast(args[0], t)
	}
	return b.call(name, args...)
}

// constantPattern folds LIKE … ESCAPE on two literals, so that an index can serve the prefix.
func (b *binder) constantPattern(args []plan.Expr) plan.Expr {
	if len(args) != 2 {
		return nil
	}
	p, ok := args[0].(*plan.Const)
	e, ok2 := args[1].(*plan.Const)
	if !ok || !ok2 || !p.Value.Kind().IsString() || !e.Value.Kind().IsString() {
		return nil
	}
	text, err := builtin.LikeEscape(p.Value.Str(), e.Value.Str())
	if err != nil {
		panic(b.placed(err))
	}
	return constant(types.NewText(text))
}

func (b *binder) refuseSimilar(args []plan.Expr) plan.Expr {
	if len(args) == 3 && !args[1].Type().Kind.IsNumber() && !args[2].Type().Kind.IsNumber() {
		panic(b.unsupported("substring with SIMILAR").WithHint("Use a regular expression, or cast the positions to integer."))
	}
	return nil
}

func (b *binder) functionName(n *pg.FuncCall) string {
	b.at = n.Location
	path := words(n.Funcname)
	if b.checkDatabase(path); len(path) == 3 {
		path = path[1:]
	}
	if len(path) == 2 && path[0] == "pg_catalog" {
		return path[1]
	}
	return strings.Join(path, ".")
}

// call applies a scalar function.
func (b *binder) call(name string, args ...plan.Expr) plan.Expr {
	if e := b.catalogCall(name, args); e != nil {
		return e
	}
	return b.apply(b.resolve(name, args), args)
}

func (b *binder) resolve(name string, args []plan.Expr) builtin.Match {
	match, err := builtin.Resolve(name, typesOf(args))
	if err != nil {
		panic(b.noFunction(name, args, err))
	}
	return match
}

// noFunction explains why no overload was chosen.
func (b *binder) noFunction(name string, args []plan.Expr, err error) *types.Error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = looseName(arg.Type())
	}
	call := name + "(" + strings.Join(names, ", ") + ")"
	if errors.Is(err, builtin.ErrAmbiguous) {
		return b.errorf(types.AmbiguousFunction, "function %s is not unique", call).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.")
	}
	return b.errorf(types.UndefinedFunction, "function %s does not exist", call).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

// apply converts args, in place, for a resolved signature, and works out the result's type.
func (b *binder) apply(m builtin.Match, args []plan.Expr) *plan.Call {
	for i, arg := range args {
		args[i] = b.coerce(arg, m.Params[i])
	}
	if slices.Contains(builtin.Spreads, m.Name) {
		args[0] = b.spreadOperand(args[0])
	}
	call := &plan.Call{Typed: typed(m.Result), Name: m.Name, Overload: m.Overload, Args: args}
	if m.Result.Kind == types.Unknown {
		call.T = b.scaledType(call)
	}
	return call
}

func typesOf(exprs []plan.Expr) []types.Type {
	all := make([]types.Type, len(exprs))
	for i, e := range exprs {
		all[i] = e.Type()
	}
	return all
}

// looseName names a type without its bounds, as messages about functions do.
func looseName(t types.Type) string { return builtin.Unbounded(t).String() }

// setReturningCall returns the column in which the call's rows will be.
func (b *binder) setReturningCall(s *scope, n *pg.FuncCall, name string) plan.Expr {
	inside := s.level.clause
	if !inside.sets {
		panic(b.errorf(types.FeatureNotSupported, "set-returning functions are not allowed in %s", cmp.Or(inside.setsRefusedBy, inside.name)))
	}
	inside.sets, inside.setsRefusedBy = false, "the arguments of another"
	defer s.within(inside)()
	args := b.exprList(s, n.Args)
	b.at = n.Location
	array := b.call(name, args...)
	col := b.intern(&s.level.arrays, name, array)
	col.Type = array.Type().Elem()
	delete(b.origins, col)
	return ref(col)
}
