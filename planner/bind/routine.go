package bind

import (
	"slices"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Routine is one overload of a function that the server computes. Every
// reference type has one of its own name, as has the array of it, that
// converts a name, an OID or an unresolved reference.
type Routine struct {
	*builtin.Signature
	plan.Routine
	// Columns, if set, are those of the rows that the function returns.
	Columns []types.Field
}

// Routines returns the overloads of a name, if the server computes it.
type Routines func(name string) []Routine

func init() {
	forms["pg_typeof"] = func(b *binder, args []plan.Expr) plan.Expr {
		if len(args) != 1 {
			return nil
		}
		return b.reference(constant(types.NewInt(types.OID, int64(args[0].Type().OID()))), types.Of(types.Regtype))
	}
}

func (b *binder) routines(name string) []Routine {
	if b.env.Routines == nil {
		return nil
	}
	return b.env.Routines(name)
}

// classOf is builtin.ClassOf for routines too.
func (b *binder) classOf(name string) (builtin.Class, bool) {
	if routines := b.routines(name); routines != nil {
		return routines[0].Class, true
	}
	return builtin.ClassOf(name)
}

// vectorBounds has the calls that measure a vector, which starts at 0 and has its one dimension even when empty.
var vectorBounds = map[string]string{
	"array_lower": "vector_lower", "array_upper": "vector_upper", "array_length": "vector_length",
	"array_dims": "vector_dims", "array_ndims": "vector_ndims",
}

// catalogCall applies a routine, or a function that treats the catalog's vectors apart. For any other it returns nil.
func (b *binder) catalogCall(name string, args []plan.Expr) plan.Expr {
	if routines := b.routines(name); routines != nil {
		return b.routineCall(routines, args)
	}
	switch {
	case name == builtin.ExpandArray:
		call := b.apply(b.resolve(name, args), args)
		call.T = types.ArrayOf(types.StructOf(types.Field{Name: "x", Type: call.T.Elem()}, types.Field{Name: "n", Type: types.Of(types.Int4)}))
		return call
	case len(args) == 0 || !startsAtZero(args[0]):
		return nil
	case vectorBounds[name] != "":
		call := b.apply(b.resolve(name, args), args)
		call.Name = vectorBounds[name]
		return call
	case name == "array_position":
		return b.shifted(b.apply(b.resolve(name, args), args), -1)
	case name == "generate_subscripts" && len(args) == 2:
		return b.call("generate_series", constant(types.NewInt(types.Int4, 0)), b.call("array_upper", args...))
	}
	return nil
}

// routineCall makes the call at once if its arguments are constant. One that
// fails is left to the engine, which may never reach it.
func (b *binder) routineCall(routines []Routine, args []plan.Expr) plan.Expr {
	signatures := make([]*builtin.Signature, len(routines))
	for i, r := range routines {
		signatures[i] = r.Signature
	}
	match, err := builtin.Choose(signatures, typesOf(args))
	if err != nil {
		panic(b.noFunction(routines[0].Name, args, err))
	}
	r := &routines[slices.Index(signatures, match.Signature)]
	call := b.apply(match, args)
	if call.Routine, b.transient = &r.Routine, true; r.Columns != nil {
		call.T = types.ArrayOf(types.StructOf(r.Columns...))
	}
	values := make([]types.Value, len(args))
	for i, arg := range args {
		c, ok := arg.(*plan.Const)
		if !ok || c.Value.IsNull() && !r.SeesNull {
			return call
		}
		values[i] = c.Value
	}
	if r.Volatile || call.T.Kind == types.Array {
		return call
	}
	v, err := r.Call(values)
	switch {
	case err == nil:
		return &plan.Const{Typed: call.Typed, Value: v}
	case r.Name == call.T.ShortName():
		panic(b.placed(err))
	}
	return call
}

// fieldColumns gives it a column for each field of the rows of a function that returns several, such as pg_get_keywords.
func (b *binder) fieldColumns(node *plan.Unnest, it *item) plan.Node {
	var fields []plan.Binding
	var cols []named
	for i, c := range it.cols {
		var call *plan.Call
		if i < len(node.Arrays) {
			call, _ = node.Arrays[i].Expr.(*plan.Call)
		}
		if c.col.Type.Kind != types.Struct || call == nil || call.Name == "unnest" || call.Name == "array" {
			cols = append(cols, c)
			continue
		}
		for j, f := range c.col.Type.Fields {
			binding := b.newBinding(f.Name, field(ref(c.col), j))
			fields, cols = append(fields, binding), append(cols, named{name: f.Name, col: binding.Col})
		}
	}
	it.cols, it.scalar = cols, it.scalar && fields == nil
	return extend(node, fields)
}

// isReference reports whether t is regclass or one of its like, or an array of that.
func isReference(t types.Type) bool {
	return t.Kind.IsReference() || t.Kind == types.Array && t.Elem().Kind.IsReference()
}

// reference converts e to a type of which isReference holds.
func (b *binder) reference(e plan.Expr, t types.Type) plan.Expr {
	if t.Kind == types.Array && e.Type().Kind != types.Array {
		e = b.coerce(e, types.ArrayOf(types.Of(types.Text)))
	}
	return b.call(t.ShortName(), e)
}

// resolved looks up the names in a literal or parameter, if it is of a reference type.
func (b *binder) resolved(e plan.Expr) plan.Expr {
	if isReference(e.Type()) {
		return b.reference(e, e.Type())
	}
	return e
}

// startsAtZero reports whether e is an int2vector or oidvector, or one that was cast to an array.
func startsAtZero(e plan.Expr) bool {
	if cast, ok := e.(*plan.Cast); ok && cast.T.Kind == types.Array && startsAtZero(cast.Arg) {
		return true
	}
	return e.Type().Vector
}

func (b *binder) shifted(e plan.Expr, by int64) plan.Expr {
	return b.operator("+", e, constant(types.NewInt(types.Int4, by)))
}

// place is a column's row in pg_attribute.
type place struct {
	table  uint32
	number int16
}

// locate notes that cols are the columns of the relation with the given OID.
func (b *binder) locate(cols []*plan.Column, oid uint32) {
	for i, col := range cols {
		b.places[col] = place{oid, int16(i + 1)}
	}
}

// output describes a result column, and traces it to the relation that it is copied from.
func (b *binder) output(col *plan.Column) plan.Output {
	out := plan.Output{Name: col.Name, Type: col.Type}
	for {
		if p, ok := b.places[col]; ok && p.table != 0 {
			out.TableOID, out.ColumnNumber = p.table, p.number
			return out
		}
		copied, ok := b.origins[col].expr.(*plan.ColumnRef)
		if !ok {
			return out
		}
		col = copied.Col
	}
}
