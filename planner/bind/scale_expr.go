package bind

import (
	"slices"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// of returns the companion of an expression that a node evaluates. It may put an equal expression in its place.
func (s *scaler) of(at plan.Node, place *plan.Expr) plan.Expr {
	if !holdsNumeric((*place).Type()) {
		return nil
	}
	switch e := (*place).(type) {
	case *plan.ColumnRef:
		return s.ofInput(at, e.Col)
	case *plan.Const, *plan.Param:
		if t := e.Type(); t.Kind == types.Array && t.Elem().Computed && t.Elem().Scale > 0 {
			return invoke("constant_spelling", spelledType(t), e)
		}
	case *plan.Cast:
		return s.ofCast(at, e)
	case *plan.Case:
		results := []*plan.Expr{}
		for i := range e.Whens {
			results = append(results, &e.Whens[i].Result)
		}
		return s.ofFirst(at, append(results, &e.Else), func(i int) plan.Expr { return s.shared(at, &e.Whens[i].Cond) })
	case *plan.Let:
		s.shared(at, place)
		return s.of(at, place)
	case *plan.Field:
		if row := s.of(at, &e.Arg); row != nil {
			return ofSpelling(field(row, e.Index))
		}
	case *plan.Subquery:
		return s.ofSubquery(at, place)
	case *plan.Call:
		return s.ofCall(at, e)
	}
	return s.byType(at, place)
}

// byType is ofTyped for an expression of a node.
func (s *scaler) byType(at plan.Node, place *plan.Expr) plan.Expr {
	if !isFixed(ofTyped(*place)) {
		s.shared(at, place)
	}
	return ofTyped(*place)
}

// spelling returns the spelling of an expression, or nil if it needs none. That of a plain numeric has the given kind.
func (s *scaler) spelling(at plan.Node, place *plan.Expr, as types.Kind) plan.Expr {
	companion := s.of(at, place)
	if printsAsTyped((*place).Type(), companion) {
		return nil
	}
	return spell(s.shared(at, place), companion, as)
}

func (s *scaler) ofCast(at plan.Node, e *plan.Cast) plan.Expr {
	var value plan.Expr = e
	from, to := innermost(e.Arg.Type()), innermost(e.T)
	switch written := from.Kind.IsString() || from.Kind == types.JSONB; {
	case to.Kind == types.Numeric && !to.Computed, from.Kind == types.Float4, from.Kind == types.Float8:
		return s.byType(at, &value)
	case written && e.T.Kind == types.Array:
		return invoke("input_spelling", spelledType(e.T), s.coerce(s.shared(at, &e.Arg), types.ArrayOf(types.Of(types.Text))))
	case written:
		return ofSpelling(s.shared(at, &e.Arg))
	case e.Arg.Type().Kind.IsInteger():
		return places(0)
	}
	companion := s.of(at, &e.Arg)
	switch {
	case !e.T.Kind.IsNested():
		return companion
	case companion != nil:
		return &plan.Cast{Typed: typed(spelledType(e.T)), Arg: companion}
	case printAlike(e.Arg.Type(), e.T):
		return nil
	}
	return &plan.Cast{Typed: typed(spelledType(e.T)), Arg: s.shared(at, &e.Arg)}
}

// ofChoices returns the companion of each of some expressions of one type, or else the fixed one that serves them all.
func (s *scaler) ofChoices(at plan.Node, choices []*plan.Expr) (each []plan.Expr, fixed plan.Expr) {
	var valued []plan.Expr
	for _, choice := range choices {
		if each = append(each, s.of(at, choice)); !isNull(*choice) {
			valued = append(valued, each[len(each)-1])
		}
	}
	if len(valued) == 0 {
		return nil, ofTyped(*choices[0])
	}
	if !slices.ContainsFunc(valued, func(companion plan.Expr) bool { return !sameFixed(valued[0], companion) }) {
		return nil, valued[0]
	}
	for i, choice := range choices {
		if each[i] == nil {
			each[i] = explicit(s.shared(at, choice), nil)
		}
	}
	return each, nil
}

func isNull(e plan.Expr) bool {
	if cast, ok := e.(*plan.Cast); ok {
		return isNull(cast.Arg)
	}
	c, ok := e.(*plan.Const)
	return ok && c.Value.IsNull()
}

// ofFirst returns the companion of the first choice that is taken, or else of the last.
func (s *scaler) ofFirst(at plan.Node, choices []*plan.Expr, taken func(i int) plan.Expr) plan.Expr {
	each, fixed := s.ofChoices(at, choices)
	switch len(each) {
	case 0:
		return fixed
	case 1:
		return each[0]
	}
	e := &plan.Case{Typed: typed(each[0].Type()), Else: each[len(each)-1]}
	for i, companion := range each[:len(each)-1] {
		e.Whens = append(e.Whens, plan.When{Cond: taken(i), Result: companion})
	}
	return e
}

func (s *scaler) ofCall(at plan.Node, e *plan.Call) plan.Expr {
	var value plan.Expr = e
	arg := func(i int) plan.Expr { return s.shared(at, &e.Args[i]) }
	of := func(i int) plan.Expr { return s.of(at, &e.Args[i]) }
	switch e.Name {
	case "coalesce":
		return s.ofFirst(at, plan.Operands(e), func(i int) plan.Expr { return not(&plan.IsNull{Arg: arg(i)}) })
	case "greatest", "least":
		return s.ofFirst(at, plan.Operands(e), func(i int) plan.Expr {
			return &plan.Compare{Op: plan.Eq, Right: s.shared(at, &value), Left: arg(i)}
		})
	case "nullif":
		companion := of(0)
		if companion != nil && e.T.Kind.IsNested() {
			return unlessNull(s.shared(at, &value), companion)
		}
		return companion
	case "+", "-", "@", "abs", "%", "mod", heldExactly:
		if len(e.Args) == 1 {
			return of(0)
		}
		return combine("greatest", of(0), of(1))
	case "*", exactProduct:
		return combine("+", of(0), of(1))
	case "round", "trunc":
		if len(e.Args) == 2 {
			return combine("greatest", arg(1), places(0))
		}
	case "sqrt":
		return places(eval.RootScale)
	case "^", "power", "pow", "exp", "ln", "log", "log10":
		return places(eval.PowerScale)
	case "extract":
		if _, known := e.Args[0].(*plan.Const); !known {
			return invoke("extracted_scale", scaleType, arg(0), arg(1))
		}
	case "to_number":
		if _, known := e.Args[0].(*plan.Const); !known && e.T.Scale > 0 {
			return invoke("parsed_scale", scaleType, arg(0), arg(1))
		}
	case "generate_series":
		first, step := of(0), plan.Expr(places(0))
		if len(e.Args) == 3 {
			step = of(2)
		}
		if !printsAsTyped(e.T.Elem(), first) {
			return invoke("series_spelling", spelledType(e.T), s.shared(at, &value), first, combine("greatest", first, step))
		}
	case "array_remove":
		if array := of(0); array != nil {
			return invoke("remove_spelling", array.Type(), arg(0), arg(1), array)
		}
	case "array_replace":
		if array, item := of(0), s.spelling(at, &e.Args[2], types.JSON); array != nil || item != nil {
			return invoke("replace_spelling", spelledType(e.T), arg(0), arg(1), explicit(arg(0), array), explicit(arg(2), item))
		}
	case "array", "row", "unnest", "[]", "[:]", "||", "array_cat", "array_append", "array_prepend", "array_fill", "trim_array":
		if spelling := s.carried(at, e); spelling != nil {
			return ofSpelling(spelling)
		}
	}
	return s.byType(at, &value)
}

// carried returns the spelling of a call that only moves values about: the same call on their spellings. It may be nil.
func (s *scaler) carried(at plan.Node, e *plan.Call) plan.Expr {
	if e.Overload == "map" {
		return nil
	}
	args := make([]plan.Expr, len(e.Args))
	for i := range args {
		args[i] = s.spelling(at, &e.Args[i], types.JSON)
	}
	if !slices.ContainsFunc(args, func(spelling plan.Expr) bool { return spelling != nil }) {
		return nil
	}
	for i := range args {
		args[i] = explicit(s.shared(at, &e.Args[i]), args[i])
	}
	return &plan.Call{Typed: typed(spelledType(e.T)), Name: e.Name, Overload: e.Overload, Args: args}
}

// combine returns the sum or the greatest of two scales.
func combine(name string, x, y plan.Expr) plan.Expr {
	a, xFixed := x.(*plan.Const)
	b, yFixed := y.(*plan.Const)
	switch {
	case xFixed && yFixed && name == "+":
		return places(int(min(a.Value.Int()+b.Value.Int(), eval.QuotientScale)))
	case xFixed && yFixed:
		return places(int(max(a.Value.Int(), b.Value.Int())))
	case xFixed && a.Value.Int() == eval.QuotientScale:
		return x
	case yFixed && b.Value.Int() == eval.QuotientScale:
		return y
	}
	return invoke(name, scaleType, x, y)
}
