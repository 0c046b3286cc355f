package bind

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Functions finds the functions that users have defined, for one statement.
type Functions interface {
	// Overloads returns those of a name that the caller may call, in the order of the search path if the schema is empty.
	Overloads(schema, name string) ([]*catalog.Function, error)
	// Fixed returns the one that a view or another function was bound to. It fails unless the caller may call it.
	Fixed(call catalog.Call) (*catalog.Function, error)
}

// overload is a function with the arguments of one call laid over its parameters.
type overload struct {
	*catalog.Function
	params []types.Type
	// places has, for each argument, the place of its parameter.
	places []int
}

// definedCall binds a call of a function that a user has defined. It returns nil if the call means no such function.
func (b *binder) definedCall(s *scope, n *pg.FuncCall) plan.Expr {
	written := b.calledName(n)
	candidates := b.candidates(written)
	if len(candidates) == 0 && !b.inBody() {
		return nil
	}
	class, builtIn := b.classOf(b.functionName(n))
	if len(candidates) == 0 && !builtIn && b.function.checking && b.function.Name == written.Name {
		panic(b.recursive(b.function.Function))
	}
	if len(candidates) == 0 || builtIn && class != builtin.Scalar && class != builtin.Volatile {
		return nil
	}
	names, nodes := b.argumentNames(n.Args)
	args := b.exprList(s, nodes)
	b.at = n.Location
	chosen, match, err := b.chooseOverload(candidates, names, args)
	if builtIn && (err != nil || b.builtinFits(written.Name, args, match)) {
		return nil
	}
	if errors.Is(err, builtin.ErrNoMatch) {
		// Hive records no types.
		if i := slices.IndexFunc(candidates, func(f *catalog.Function) bool { return f.Result == "" }); i >= 0 {
			chosen, err = overload{Function: candidates[i]}, nil
		}
	}
	if err != nil {
		panic(b.noFunction(b.functionName(n), args, err))
	}
	b.checkCall(n, chosen.Function)
	if b.env.Calls != nil && b.inOwnText() {
		b.env.Calls(catalog.Call{Written: written, Function: chosen.ID})
	}
	return b.inline(n, chosen.Function, b.arguments(s, chosen, nodes, args))
}

func (b *binder) calledName(n *pg.FuncCall) catalog.Name {
	b.at = n.Location
	path := words(n.Funcname)
	b.checkDatabase(path)
	if len(path) == 1 {
		return catalog.Name{Name: path[0]}
	}
	return catalog.Name{Schema: path[len(path)-2], Name: path[len(path)-1]}
}

// checkDatabase checks the first part of a name, if it has as many parts as one that begins with a database.
func (b *binder) checkDatabase(path []string) {
	const parts = 3
	if len(path) > parts {
		panic(b.errorf(types.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(path, ".")))
	}
	// A stored text has the name that the database had then.
	stored := b.view != nil || b.inFixedBody()
	if len(path) == parts && path[0] != "" && !stored && b.env.IsDatabase != nil && !b.env.IsDatabase(path[0]) {
		panic(b.errorf(types.FeatureNotSupported, "cross-database references are not implemented: %q", strings.Join(path, ".")))
	}
}

// candidates returns the functions that a name may mean. In a view, or a body whose names are fixed, those are the ones that it meant then.
func (b *binder) candidates(written catalog.Name) (all []*catalog.Function) {
	var calls []catalog.Call
	switch {
	case b.env.Functions == nil:
	case b.view != nil:
		calls = b.view.Calls
	case b.inFixedBody():
		calls = b.function.Calls
	default:
		all, err := b.env.Functions.Overloads(written.Schema, written.Name)
		if err != nil {
			panic(b.placed(err))
		}
		return all
	}
	for _, call := range calls {
		if call.Written != written {
			continue
		}
		f, err := b.env.Functions.Fixed(call)
		if err != nil {
			panic(b.placed(err))
		}
		if !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return all
}

// argumentNames parts the arguments of a call into their names, which may be empty, and their values.
func (b *binder) argumentNames(given []*pg.Node) (names []string, values []*pg.Node) {
	for _, arg := range given {
		pair := arg.GetNamedArgExpr()
		switch {
		case pair == nil && len(names) > 0 && names[len(names)-1] != "":
			panic(b.errorf(types.SyntaxError, "positional argument cannot follow named argument"))
		case pair == nil:
		case slices.Contains(names, pair.Name):
			panic(b.errorf(types.SyntaxError, "argument name %q used more than once", pair.Name))
		default:
			arg = pair.Arg
		}
		names, values = append(names, pair.GetName()), append(values, arg)
	}
	return names, values
}

func (b *binder) chooseOverload(candidates []*catalog.Function, names []string, args []plan.Expr) (overload, builtin.Match, error) {
	var fitting []overload
	var signatures []*builtin.Signature
	for _, f := range candidates {
		o, fits := b.layOver(f, names)
		// One that is earlier on the path hides those with the same types.
		hides := func(earlier overload) bool {
			return earlier.Schema != f.Schema && slices.EqualFunc(earlier.taken(), o.taken(), types.Type.Equal)
		}
		if fits && !slices.ContainsFunc(fitting, hides) {
			fitting, signatures = append(fitting, o), append(signatures, builtin.Declared(f.Name, o.taken()))
		}
	}
	match, err := builtin.Choose(signatures, typesOf(args))
	if err != nil {
		return overload{}, match, err
	}
	return fitting[slices.Index(signatures, match.Signature)], match, nil
}

// layOver reports whether each argument has a parameter, and each parameter an argument or a default.
func (b *binder) layOver(f *catalog.Function, names []string) (o overload, fits bool) {
	o.Function = f
	if f.Result == "" || len(names) > len(f.Parameters) {
		return o, false
	}
	for place, name := range names {
		if name != "" {
			place = parameterNamed(f, name)
		}
		if place < 0 || slices.Contains(o.places, place) {
			return o, false
		}
		o.places = append(o.places, place)
	}
	for place, p := range f.Parameters {
		if place < len(f.Parameters)-len(f.Defaults) && !slices.Contains(o.places, place) {
			return o, false
		}
		o.params = append(o.params, b.declaredType(p.Type))
	}
	return o, true
}

// taken returns the types that the arguments are converted to.
func (o overload) taken() []types.Type {
	all := make([]types.Type, len(o.places))
	for i, place := range o.places {
		all[i] = o.params[place]
	}
	return all
}

func parameterNamed(f *catalog.Function, name string) int {
	return slices.IndexFunc(f.Parameters, func(p catalog.Column) bool { return p.Name == name })
}

// builtinFits reports whether a function of pg_catalog fits no worse than a match. It comes first on every search path.
func (b *binder) builtinFits(name string, args []plan.Expr, defined builtin.Match) bool {
	match, err := builtin.Resolve(name, typesOf(args))
	if routines := b.routines(name); routines != nil {
		var signatures []*builtin.Signature
		for _, r := range routines {
			signatures = append(signatures, r.Signature)
		}
		match, err = builtin.Choose(signatures, typesOf(args))
	}
	return err == nil && !defined.Beats(match)
}

func (b *binder) checkCall(n *pg.FuncCall, f *catalog.Function) {
	switch {
	case f.Language != catalog.SQL:
		panic(b.errorf(types.FeatureNotSupported, "function %s is written in %s, and Dowser cannot run it", f.Name, f.Language).
			WithDetail("Its class is " + f.Body + ".").WithHint("Call it from Hive or Spark, or define a function in LANGUAGE sql."))
	case n.Over != nil:
		panic(b.errorf(types.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", f.Name))
	case n.AggStar || n.AggDistinct || n.AggFilter != nil || len(n.AggOrder) > 0:
		panic(b.errorf(types.WrongObjectType, "%s is not an aggregate function", f.Name))
	case n.FuncVariadic:
		panic(b.errorf(types.UndefinedFunction, "function %s is not variadic", f.Name))
	case b.storing:
		panic(b.errorf(types.FeatureNotSupported, "an index or a materialized view cannot call function %s, which may be replaced", f.Name).
			WithHint("Write the function's expression in its place. Queries that call the function can then use the index."))
	}
}
