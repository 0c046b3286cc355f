package predicate

import (
	"strings"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Of returns a predicate that holds for every row on which cond is true.
func Of(cond plan.Expr, params []types.Value) Predicate {
	return translator{params}.when(cond, true)
}

type translator struct{ params []types.Value }

// when returns a predicate that holds wherever e has the given truth value.
// Where e is NULL it has neither, which is what lets NOT simply swap the two.
func (t translator) when(e plan.Expr, truth bool) Predicate {
	switch e := e.(type) {
	case *plan.Not:
		return t.when(e.Arg, !truth)
	case *plan.And:
		return t.each(e.Args, truth, truth)
	case *plan.Or:
		return t.each(e.Args, truth, !truth)
	case *plan.ColumnRef:
		return member(e, points(types.NewBool(truth)), t.params)
	case *plan.IsNull:
		if truth {
			return member(e.Arg, onlyNull, t.params)
		}
		return member(e.Arg, notNull, t.params)
	case *plan.Compare:
		if v, ok := eval.Value(e.Right, t.params); ok {
			return t.compare(e.Left, e.Op, v, truth)
		}
		if v, ok := eval.Value(e.Left, t.params); ok {
			return t.compare(e.Right, mirrored[e.Op], v, truth)
		}
	case *plan.In:
		return t.inList(e, truth)
	case *plan.Quantified:
		return t.quantified(e, truth)
	case *plan.Like:
		if truth && !e.IgnoreCase {
			return t.prefixed(e.Arg, e.Pattern, likeSet)
		}
	case *plan.Call:
		if truth && e.Name == "starts_with" && len(e.Args) == 2 {
			return t.prefixed(e.Args[0], e.Args[1], prefixSet)
		}
	default:
		return member(e, points(types.NewBool(truth)), t.params)
	}
	return always
}

// each says that all of exprs, or else that one of them, has the given truth value.
func (t translator) each(exprs []plan.Expr, truth, all bool) Predicate {
	args := make([]Predicate, len(exprs))
	for i, e := range exprs {
		args[i] = t.when(e, truth)
	}
	if all {
		return And(args...)
	}
	return Or(args...)
}

// member says that the value of e is in set, whose kinds are alike to e's.
func member(e plan.Expr, set Set, params []types.Value) Predicate {
	kind := e.Type().Kind
	if !eval.Alike(kind, kind) {
		return always
	}
	if col := eval.Column(e); col != nil {
		return in(col, set)
	}
	v, known := eval.Value(e, params)
	switch {
	case known && v.IsNull() && !set.null:
		return never
	case known && eval.Alike(kind, v.Kind()) && len(set.within(v, v)) == 0:
		return never
	}
	return always
}

var (
	// mirrored gives the operator for swapped operands.
	mirrored = map[plan.CompareOp]plan.CompareOp{
		plan.Eq: plan.Eq, plan.Ne: plan.Ne, plan.Lt: plan.Gt, plan.Le: plan.Ge, plan.Gt: plan.Lt, plan.Ge: plan.Le,
		plan.IsDistinct: plan.IsDistinct, plan.NotDistinct: plan.NotDistinct,
	}
	// negated gives the operator that is true just where the other is false.
	negated = map[plan.CompareOp]plan.CompareOp{
		plan.Eq: plan.Ne, plan.Ne: plan.Eq, plan.Lt: plan.Ge, plan.Le: plan.Gt, plan.Gt: plan.Le, plan.Ge: plan.Lt,
		plan.IsDistinct: plan.NotDistinct, plan.NotDistinct: plan.IsDistinct,
	}
)

func (t translator) compare(e plan.Expr, op plan.CompareOp, v types.Value, truth bool) Predicate {
	if !truth {
		op = negated[op]
	}
	switch {
	case v.IsNull() && op == plan.NotDistinct:
		return member(e, onlyNull, t.params)
	case v.IsNull() && op == plan.IsDistinct:
		return member(e, notNull, t.params)
	case v.IsNull():
		return never
	case !eval.Alike(e.Type().Kind, v.Kind()):
		return always
	case v.Kind() == types.Bool && (op == plan.Eq || op == plan.NotDistinct):
		return t.when(e, v.Bool())
	}
	var set Set
	switch op {
	case plan.Eq, plan.NotDistinct:
		set = points(v)
	case plan.Ne, plan.IsDistinct:
		set = points(v).others()
		set.null = op == plan.IsDistinct
	case plan.Lt, plan.Le:
		set = between(bound{}, bound{v, op == plan.Lt})
	case plan.Gt, plan.Ge:
		set = between(bound{v, op == plan.Gt}, bound{})
	default:
		return always
	}
	return member(e, set, t.params)
}

func (t translator) inList(e *plan.In, truth bool) Predicate {
	values := make([]types.Value, 0, len(e.List))
	for _, item := range e.List {
		if v, ok := eval.Value(item, t.params); ok {
			values = append(values, v)
		} else if truth {
			return always // The item that is not known may be the one that matches.
		}
	}
	return t.equalsAny(e.Arg, values, truth)
}

func (t translator) quantified(e *plan.Quantified, truth bool) Predicate {
	array, ok := eval.Value(e.Array, t.params)
	if !ok || array.Kind() != types.Array {
		return always
	}
	op := e.Op
	if e.All { // x op ALL (a) is NOT (x negated-op ANY (a)).
		op, truth = negated[op], !truth
	}
	if op == plan.Eq {
		return t.equalsAny(e.Arg, array.Items(), truth)
	}
	args := make([]Predicate, len(array.Items()))
	for i, v := range array.Items() {
		args[i] = t.compare(e.Arg, op, v, truth)
	}
	if truth {
		return Or(args...)
	}
	return And(args...)
}

func (t translator) equalsAny(e plan.Expr, values []types.Value, truth bool) Predicate {
	if len(values) == 0 && !truth {
		return always // Even NULL equals none of an empty array.
	}
	present := make([]types.Value, 0, len(values))
	for _, v := range values {
		switch {
		case v.IsNull() && !truth:
			return never
		case v.IsNull():
		case !eval.Alike(e.Type().Kind, v.Kind()):
			return always
		default:
			present = append(present, v)
		}
	}
	if truth {
		return member(e, points(present...), t.params)
	}
	return member(e, points(present...).others(), t.params)
}

// prefixed says that text is among the strings that toSet makes of pattern.
func (t translator) prefixed(text, pattern plan.Expr, toSet func(string) Set) Predicate {
	v, ok := eval.Value(pattern, t.params)
	if !ok || !eval.Alike(v.Kind(), types.Text) || !eval.Alike(text.Type().Kind, types.Text) {
		return always
	}
	return member(text, toSet(v.Str()), t.params)
}

// likeSet holds every string that matches a LIKE pattern.
func likeSet(pattern string) Set {
	var prefix strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '%', '_':
			return prefixSet(prefix.String())
		case '\\':
			if i++; i == len(pattern) {
				return everything // The engine reports the dangling escape.
			}
		}
		prefix.WriteByte(pattern[i])
	}
	return points(types.NewText(prefix.String()))
}

// prefixSet is the strings that start with prefix.
func prefixSet(prefix string) Set {
	if prefix == "" {
		return notNull
	}
	from := bound{value: types.NewText(prefix)}
	for next := []byte(prefix); len(next) > 0; next = next[:len(next)-1] {
		if last := &next[len(next)-1]; *last < 0xff {
			*last++
			return between(from, bound{types.NewText(string(next)), true})
		}
	}
	return between(from, bound{})
}
