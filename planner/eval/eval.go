// Package eval works out the value of an expression that reads no column, so
// that `day < date '2024-03-01' + interval '1 month'` or `id = $1` can prune files.
//
// The engine evaluates the same expression again when the query runs, and the
// two must never disagree. So this package answers only where the result is
// exact and the same in every time zone. For all else, overflow included, it
// says that it does not know, which merely costs some pruning.
package eval

import (
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Value returns the value of e, and whether it is known.
func Value(e plan.Expr, params []types.Value) (types.Value, bool) {
	switch e := e.(type) {
	case *plan.Const:
		return e.Value, true
	case *plan.Param:
		if e.Index < len(params) {
			return params[e.Index], true
		}
	case *plan.Cast:
		if v, ok := Value(e.Arg, params); ok {
			return cast(v, e.T)
		}
	case *plan.Call:
		return call(e, params)
	}
	return types.Null, false
}

func call(e *plan.Call, params []types.Value) (types.Value, bool) {
	if e.Name != "array" && e.Name != "+" && e.Name != "-" && e.Name != "*" {
		return types.Null, false
	}
	args := make([]types.Value, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = Value(arg, params); !ok {
			return types.Null, false
		}
	}
	switch {
	case e.Name == "array":
		return types.NewNested(types.Array, args), true
	case len(args) == 1 && e.Name == "-":
		return negate(args[0], e.T)
	case len(args) == 2:
		return arithmetic(e.Name, args[0], args[1], e.T)
	}
	return types.Null, false
}
