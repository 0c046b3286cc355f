package bind

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// variadicCall binds a call whose last argument is VARIADIC array.
func (b *binder) variadicCall(name string, args []plan.Expr) plan.Expr {
	fixed, array := args[:len(args)-1], args[len(args)-1]
	switch {
	case len(fixed) == 1 && strings.HasSuffix(name, "_extract_path"):
		return b.operator("#>", fixed[0], array)
	case len(fixed) == 1 && strings.HasSuffix(name, "_extract_path_text"):
		return b.operator("#>>", fixed[0], array)
	case !builtin.IsVariadic(name):
		panic(b.errorf(types.UndefinedFunction, "function %s with a VARIADIC argument does not exist", name))
	case array.Type().Kind != types.Array:
		panic(b.errorf(types.DatatypeMismatch, "VARIADIC argument must be an array"))
	case name == "concat" && len(fixed) == 0:
		return b.call("array_to_string", array, constant(types.NewText("")))
	case name == "concat_ws" && len(fixed) == 1:
		return b.call("array_to_string", array, fixed[0])
	}
	return b.call(name, slices.Concat(fixed, b.spread(array))...)
}

// spread returns the elements of an array that is written out.
func (b *binder) spread(array plan.Expr) []plan.Expr {
	if call, ok := array.(*plan.Call); ok && call.Name == "array" {
		return call.Args
	}
	c, ok := array.(*plan.Const)
	if !ok || c.Value.IsNull() {
		panic(b.unsupported("VARIADIC with an array that is not written out"))
	}
	var elements []plan.Expr
	for _, item := range c.Value.Items() {
		elements = append(elements, &plan.Const{Typed: typed(c.T.Elem()), Value: item})
	}
	return elements
}
