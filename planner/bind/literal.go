package bind

import (
	"math/big"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// maxParams is what the protocol can carry.
const maxParams = 65535

func typed(t types.Type) plan.Typed { return plan.Typed{T: t} }

func null(t types.Type) plan.Expr { return &plan.Const{Typed: typed(t)} }

func boolean(v bool) plan.Expr { return constant(types.NewBool(v)) }

func constant(v types.Value) *plan.Const {
	return &plan.Const{Typed: typed(builtin.Unbounded(v.Type())), Value: v}
}

func (b *binder) literal(n *pg.A_Const) plan.Expr {
	b.at = n.Location
	switch v := n.Val.(type) {
	case nil:
		return null(types.Type{})
	case *pg.A_Const_Ival:
		return constant(types.NewInt(types.Int4, int64(v.Ival.Ival)))
	case *pg.A_Const_Boolval:
		return boolean(v.Boolval.Boolval)
	case *pg.A_Const_Fval:
		return b.number(v.Fval.Fval)
	case *pg.A_Const_Sval:
		c := &plan.Const{Value: types.NewText(v.Sval.Sval)}
		b.quoted[c] = n.Location
		return c
	}
	panic(b.unsupported("a bit string"))
}

// number binds a literal that has a point or an exponent, or is too large for the parser's integers.
func (b *binder) number(text string) plan.Expr {
	for _, k := range []types.Kind{types.Int4, types.Int8} {
		if v, err := types.Parse(text, types.Of(k), nil); err == nil {
			return constant(v)
		}
	}
	if n, ok := new(big.Int).SetString(text, 0); ok && strings.ContainsAny(text, "xXoObB") {
		text = n.String()
	}
	if v, err := types.Parse(text, types.Of(types.Numeric), nil); err == nil {
		return constant(v)
	} else if !strings.ContainsAny(text, "eE") {
		panic(b.placed(err))
	}
	// Such a literal as 1e300 can only be meant as a float.
	return b.parse(text, builtin.Unscaled(types.Of(types.Float8)))
}

// parse reads a quoted literal as a value of type t.
func (b *binder) parse(text string, t types.Type) plan.Expr {
	if types.ReadsClock(text, t) {
		text, b.transient = types.ResolveNow(text, b.env.Now.In(b.env.Zone)), true
	}
	v, err := types.Parse(text, t, b.env.Zone)
	if err != nil {
		panic(b.placed(err))
	}
	return b.resolved(&plan.Const{Typed: typed(Fitted(t, v)), Value: v})
}

// Fitted gives a bare numeric in t the digits that v needs. A query with such a
// parameter must be bound again with the fitted type before it runs.
func Fitted(t types.Type, v types.Value) types.Type {
	switch {
	case t.Kind == types.Array && isBare(t):
		elem := Fitted(t.Elem(), types.Null)
		for _, item := range v.Items() {
			elem, _ = builtin.Common(elem, Fitted(t.Elem(), item))
		}
		return types.ArrayOf(elem)
	case !isBare(t):
		return t
	case v.IsNull():
		return builtin.Digits(1, 0)
	}
	return builtin.Unbounded(v.Type())
}

// isBare reports whether t is numeric without a precision, or an array of that.
func isBare(t types.Type) bool {
	if t.Kind == types.Array {
		return isBare(t.Elem())
	}
	return t.Kind == types.Numeric && t.Precision == 0
}

func (b *binder) param(n *pg.ParamRef) plan.Expr {
	b.at = n.Location
	if b.inBody() {
		return b.numberedParameter(n.Number)
	}
	if n.Number >= 1 && int(n.Number) <= len(b.inputs) {
		return ref(b.inputs[n.Number-1])
	}
	if n.Number < 1 || n.Number > maxParams {
		panic(b.errorf(types.UndefinedParameter, "there is no parameter $%d", n.Number))
	}
	for len(b.params) < int(n.Number) {
		b.params = append(b.params, types.Type{})
	}
	p := &plan.Param{Typed: typed(b.params[n.Number-1]), Index: int(n.Number) - 1}
	b.paramRefs = append(b.paramRefs, p)
	return b.resolved(p)
}

// settledParams returns the types of the parameters, once the whole query has had its say.
func (b *binder) settledParams() []types.Type {
	for _, p := range b.paramRefs {
		if b.params[p.Index].Kind == types.Unknown {
			b.params[p.Index] = types.Of(types.Text)
		}
		p.T = b.params[p.Index]
	}
	for i, t := range b.params {
		if t.Kind == types.Unknown {
			panic(types.Errorf(types.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1))
		}
	}
	return b.params
}
