package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// array builds ARRAY[…].
func (b *binder) array(elements []plan.Expr) plan.Expr {
	if len(elements) == 0 {
		panic(b.errorf(types.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	}
	return &plan.Call{Typed: typed(types.ArrayOf(b.unify("ARRAY", elements))), Name: "array", Args: elements}
}

// oneDimensional refuses to make an array of arrays, which Postgres would treat as one array with more dimensions.
func (b *binder) oneDimensional(element types.Type) {
	if element.Kind == types.Array {
		panic(b.unsupported("a multidimensional array").WithHint("Build nested lists with jsonb_agg or jsonb_build_array."))
	}
}

// sendable refuses a result column that holds rows, for which the client could be given no type.
func (b *binder) sendable(col *plan.Column) {
	if t := col.Type; t.Record || t.Kind == types.Array && t.Elem().Record {
		panic(types.Errorf(types.FeatureNotSupported, "column %q is a row, which is not supported in a result", col.Name).
			WithHint("Select its fields, cast it to text, or apply to_json."))
	}
}

// rowValues returns the values of ROW(…), or the one value of anything else.
func (b *binder) rowValues(s *scope, n *pg.Node) []plan.Expr {
	if n.GetRowExpr() == nil {
		return []plan.Expr{b.expr(s, n)}
	}
	var values []plan.Expr
	for _, arg := range n.GetRowExpr().Args {
		targets, ok := b.star(s, arg)
		if !ok {
			targets = []target{{expr: b.expr(s, arg)}}
		}
		for _, t := range targets {
			values = append(values, t.expr)
		}
	}
	return values
}

// indirection binds a value followed by field names and subscripts.
func (b *binder) indirection(s *scope, arg *pg.Node, path []*pg.Node) plan.Expr {
	e := b.settle(b.expr(s, arg))
	for _, step := range path {
		switch {
		case step.GetString_() != nil:
			e = b.fields(e, []string{step.GetString_().Sval})
		case step.GetAIndices() != nil:
			e = b.subscript(s, e, step.GetAIndices())
		default:
			panic(b.errorf(types.SyntaxError, "* is not allowed here"))
		}
	}
	return e
}

func (b *binder) fields(e plan.Expr, path []string) plan.Expr {
	for _, name := range path {
		var names []string
		for _, f := range b.structFields(e, name) {
			names = append(names, f.Name)
		}
		i, ok := FindName(name, names)
		if !ok {
			panic(b.errorf(types.UndefinedColumn, "column %q not found in data type %s", name, e.Type()))
		}
		e = field(e, i)
	}
	return e
}

func (b *binder) structFields(e plan.Expr, wanted string) []types.Field {
	if e.Type().Kind != types.Struct {
		panic(b.errorf(types.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", wanted, e.Type()))
	}
	return e.Type().Fields
}

// field returns a field of a struct, without building the struct if e is its constructor.
func field(e plan.Expr, i int) plan.Expr {
	if row, ok := e.(*plan.Call); ok && row.Name == "row" {
		return row.Args[i]
	}
	return &plan.Field{Typed: typed(e.Type().Fields[i].Type), Arg: e, Index: i}
}

// textField reads struct ->> 'name' without making JSON, if that is a field of text. Otherwise it returns nil.
func textField(e, key plan.Expr) plan.Expr {
	name, ok := key.(*plan.Const)
	if t := e.Type(); ok && t.Kind == types.Struct && !t.Record && name.Value.Kind() == types.Text {
		for i, f := range t.Fields {
			if f.Name == name.Value.Str() && f.Type.Kind == types.Text {
				return field(e, i)
			}
		}
	}
	return nil
}

func (b *binder) subscript(s *scope, e plan.Expr, n *pg.A_Indices) plan.Expr {
	index := func(n *pg.Node, t types.Type) plan.Expr {
		i := b.expr(s, n)
		if !builtin.Implicit(i.Type(), t) && (!t.Kind.IsInteger() || !i.Type().Kind.IsNumber()) {
			panic(b.errorf(types.DatatypeMismatch, "subscript must have type %s", t))
		}
		return b.coerce(i, t)
	}
	bound := func(n *pg.Node, missing int64) plan.Expr {
		if n == nil {
			return constant(types.NewInt(types.Int4, missing))
		}
		return index(n, types.Of(types.Int4))
	}
	switch t := e.Type(); {
	case t.Kind == types.Array && startsAtZero(e) && n.IsSlice:
		ends := []plan.Expr{e, b.shifted(bound(n.Lidx, 0), 1), b.shifted(bound(n.Uidx, math.MaxInt32-1), 1)}
		return &plan.Call{Typed: typed(types.ArrayOf(t.Elem())), Name: "[:]", Args: ends}
	case t.Kind == types.Array && startsAtZero(e):
		return &plan.Call{Typed: typed(t.Elem()), Name: "[]", Args: []plan.Expr{e, b.shifted(bound(n.Uidx, 0), 1)}}
	case t.Kind == types.Array && n.IsSlice:
		return &plan.Call{Typed: typed(t), Name: "[:]", Args: []plan.Expr{e, bound(n.Lidx, 1), bound(n.Uidx, math.MaxInt32)}}
	case t.Kind == types.Array:
		return &plan.Call{Typed: typed(t.Elem()), Name: "[]", Args: []plan.Expr{e, bound(n.Uidx, 1)}}
	case t.Kind == types.Map && !n.IsSlice:
		return &plan.Call{Typed: typed(t.Fields[1].Type), Name: "[]", Overload: "map", Args: []plan.Expr{e, index(n.Uidx, t.Fields[0].Type)}}
	case (t.Kind == types.JSONB || t.Kind == types.Struct) && !n.IsSlice:
		return b.operator("->", e, b.expr(s, n.Uidx))
	}
	panic(b.errorf(types.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type()))
}

func (b *binder) noJSONPath() *types.Error {
	return b.unsupported("jsonpath").WithHint("Use the operators ->, ->>, #>, #>> and @>.")
}

// holdsJSON reports whether t has json or jsonb inside it, which the engine would compare as text.
func holdsJSON(t types.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f types.Field) bool {
		return f.Type.Kind == types.JSON || f.Type.Kind == types.JSONB || holdsJSON(f.Type)
	})
}
