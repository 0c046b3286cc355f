package eval

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Columns gives some of a query's expressions a column that has the same value.
type Columns map[plan.Expr]*plan.Column

// Of is Column, but knows those expressions too.
func (c Columns) Of(e plan.Expr) *plan.Column {
	if len(c) == 0 {
		return Column(e)
	}
	if col := c[e]; col != nil {
		return col
	}
	if cast, ok := e.(*plan.Cast); ok && Lossless(cast) {
		return c.Of(cast.Arg)
	}
	return Column(e)
}

// Lossless reports whether a cast never fails, and yields a value that equals its argument.
func Lossless(cast *plan.Cast) bool { return cast.Fits || lossless(cast.Arg.Type(), cast.T) }

// strictCalls are some of the calls that are NULL if any argument is, unless they take an array.
var strictCalls = []string{
	"+", "-", "*", "/", "%", "^", "||", "->", "->>", "~", "~*", "!~", "!~*",
	"abs", "ceil", "floor", "mod", "round", "sign", "trunc",
	"btrim", "char_length", "left", "length", "lower", "ltrim", "md5", "replace", "reverse", "right", "rtrim",
	"split_part", "starts_with", "strpos", "substr", "substring", "upper",
	"date_bin", "date_part", "date_trunc", "extract", "timezone",
}

// Strict returns parts of e, at any depth, that make it NULL by being NULL.
func Strict(e plan.Expr) (parts []plan.Expr) {
	var direct []plan.Expr
	switch e := e.(type) {
	case *plan.Cast:
		direct = []plan.Expr{e.Arg}
	case *plan.Field:
		direct = []plan.Expr{e.Arg}
	case *plan.Not:
		direct = []plan.Expr{e.Arg}
	case *plan.In:
		direct = []plan.Expr{e.Arg}
	case *plan.Like:
		direct = []plan.Expr{e.Arg, e.Pattern}
	case *plan.Compare:
		if e.Op != plan.IsDistinct && e.Op != plan.NotDistinct {
			direct = []plan.Expr{e.Left, e.Right}
		}
	case *plan.Call:
		if slices.Contains(strictCalls, e.Name) && !slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return arg.Type().Kind == types.Array }) {
			direct = e.Args
		}
	}
	for _, part := range direct {
		parts = append(append(parts, part), Strict(part)...)
	}
	return parts
}
