package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// coerce converts e to t, which the caller knows to be possible. When t is a
// bare numeric, the result has the digits that e needs.
func (b *binder) coerce(e plan.Expr, t types.Type) plan.Expr {
	if e.Type().Kind == types.Unknown {
		e = b.assume(e, t)
	}
	if c, ok := e.(*plan.Const); ok && c.Value.Kind().IsInteger() && isBare(t) {
		return constant(types.NewNumeric(c.Value.Numeric()))
	}
	if isBare(t) {
		t = numericFor(e.Type())
	}
	if e.Type().Equal(t) {
		return e
	}
	if isReference(t) {
		return b.reference(e, t)
	}
	if c, ok := e.(*plan.Const); ok && c.Value.Kind().IsInteger() && t.Kind.IsInteger() && t.Kind > c.T.Kind {
		return constant(types.NewInt(t.Kind, c.Value.Int()))
	}
	return &plan.Cast{Typed: typed(t), Arg: e}
}

// numericFor returns what a value of type from becomes when it is cast to bare numeric, or an array of it.
func numericFor(from types.Type) types.Type {
	if from.Kind == types.Array {
		return types.ArrayOf(numericFor(from.Elem()))
	}
	return builtin.AsNumeric(from)
}

// assume types an untyped literal or parameter for a context that wants t.
func (b *binder) assume(e plan.Expr, t types.Type) plan.Expr {
	if p, ok := e.(*plan.Param); ok {
		if b.params[p.Index].Kind == types.Unknown {
			b.params[p.Index] = looseType(t)
		}
		if p.T = b.params[p.Index]; !builtin.Explicit(p.T, t) {
			panic(b.errorf(types.AmbiguousParameter, "inconsistent types deduced for parameter $%d", p.Index+1))
		}
		return b.resolved(p)
	}
	c := e.(*plan.Const)
	if c.Value.IsNull() {
		return null(Fitted(t, types.Null))
	}
	at := b.at
	b.at = b.quoted[c]
	if t.Length > 0 {
		t = looseType(t) // A cast cuts what input would refuse.
	}
	parsed := b.parse(c.Value.Str(), t)
	b.at = at
	return parsed
}

// looseType returns the type that an untyped value takes beside one of type t.
func looseType(t types.Type) types.Type {
	switch t.Kind {
	case types.Unknown:
		return types.Of(types.Text)
	case types.Array:
		if t.Vector {
			return t
		}
		return types.ArrayOf(looseType(t.Elem()))
	case types.Struct, types.Map:
		if t.Record {
			return t
		}
		return t.Shown()
	case types.Quotient:
		return types.Of(types.Numeric)
	}
	return types.Of(t.Kind)
}

// settle makes an untyped value text.
func (b *binder) settle(e plan.Expr) plan.Expr {
	if e.Type().Kind == types.Unknown {
		return b.assume(e, types.Of(types.Text))
	}
	return e
}

func (b *binder) commonType(construct string, x, y types.Type) types.Type {
	t, ok := builtin.Common(x, y)
	if !ok {
		panic(b.errorf(types.DatatypeMismatch, "%s types %s and %s cannot be matched", strings.ToUpper(construct), x, y))
	}
	return t
}

// assumeAlike types the untyped among exprs like the rest, and returns the type common to all.
func (b *binder) assumeAlike(construct string, exprs []plan.Expr) types.Type {
	var known, common types.Type
	for _, e := range exprs {
		known = b.commonType(construct, known, e.Type())
	}
	for i, e := range exprs {
		if e.Type().Kind == types.Unknown {
			exprs[i] = b.assume(e, looseType(known))
		}
		if i == 0 {
			common = exprs[i].Type()
		}
		common = b.commonType(construct, common, exprs[i].Type())
	}
	return common
}

// unify converts exprs, in place, to the type that they have in common.
func (b *binder) unify(construct string, exprs []plan.Expr) types.Type {
	first := slices.IndexFunc(exprs, func(e plan.Expr) bool { return e.Type().Kind != types.Unknown })
	common := b.assumeAlike(construct, exprs)
	if common.Kind == types.Text && first >= 0 && exprs[first].Type().Kind == types.Varchar {
		common = types.Of(types.Varchar) // Each converts to the other, so the first stays.
	}
	for i, e := range exprs {
		exprs[i] = b.coerce(e, common)
	}
	return common
}

func (b *binder) typeCast(s *scope, n *pg.TypeCast) plan.Expr {
	t, precision := b.typeName(n.TypeName)
	if array := n.Arg.GetAArrayExpr(); array != nil && t.Kind == types.Array && len(array.Elements) == 0 {
		return &plan.Const{Typed: typed(Fitted(t, types.Null)), Value: types.NewNested(types.Array, nil)}
	}
	e := b.expr(s, withIntervalUnit(n))
	b.at = n.Location
	return b.limitPrecision(b.cast(e, t), precision)
}

func (b *binder) cast(e plan.Expr, t types.Type) plan.Expr {
	if !builtin.Explicit(e.Type(), t) {
		panic(b.errorf(types.CannotCoerce, "cannot cast type %s to %s", e.Type(), t))
	}
	if isBare(t) && t.Kind == types.Array && e.Type().Kind.IsString() {
		t = types.ArrayOf(builtin.Unscaled(e.Type()))
	}
	if to := innermost(t); to.Kind == types.Numeric && !isBare(t) && e.Type().Equal(t) && !b.isStored(e) {
		return &plan.Cast{Typed: typed(t), Arg: e} // The type stays, but every value takes its scale.
	}
	return b.coerce(e, t)
}

// isStored reports whether e is a column of a table.
func (b *binder) isStored(e plan.Expr) bool {
	r, ok := e.(*plan.ColumnRef)
	return ok && b.origins[r.Col].table != nil
}
