package bind

import (
	"reflect"
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

// equal reports whether two expressions of one SELECT were written alike, as
// GROUP BY and ORDER BY need to know.
func (b *binder) equal(x, y plan.Expr) bool {
	if x == y {
		return true
	}
	if sub, ok := x.(*plan.Subquery); ok {
		if other, _ := y.(*plan.Subquery); b.syntax[sub] == nil || b.syntax[other] == nil || !sameSyntax(b.syntax[sub], b.syntax[other]) {
			return false
		}
	}
	if _, ok := x.(*plan.Cast); ok && innermost(x.Type()).Computed != innermost(y.Type()).Computed {
		return false // Only a cast to a declared numeric(p,s) changes the scale that a value shows.
	}
	return x.Type().Equal(y.Type()) && sameNode(x, y, b.equal)
}

// sameNode compares everything but the types of two nodes, given a test for their operands.
func sameNode(x, y plan.Expr, same func(x, y plan.Expr) bool) bool {
	return reflect.TypeOf(x) == reflect.TypeOf(y) && sameHead(x, y) &&
		slices.EqualFunc(plan.Operands(x), plan.Operands(y), func(x, y *plan.Expr) bool { return same(*x, *y) })
}

// sameHead compares everything but the type and operands of two nodes of one kind.
func sameHead(x, y plan.Expr) bool {
	switch x := x.(type) {
	case *plan.Cast, *plan.In, *plan.IsNull, *plan.And, *plan.Or, *plan.Not, *plan.Case, *plan.Let:
		return true
	case *plan.ColumnRef:
		return x.Col == y.(*plan.ColumnRef).Col
	case *plan.Const:
		return reflect.DeepEqual(x.Value, y.(*plan.Const).Value)
	case *plan.Param:
		return x.Index == y.(*plan.Param).Index
	case *plan.Compare:
		return x.Op == y.(*plan.Compare).Op
	case *plan.Quantified:
		y := y.(*plan.Quantified)
		return x.Op == y.Op && x.All == y.All
	case *plan.Like:
		return x.IgnoreCase == y.(*plan.Like).IgnoreCase
	case *plan.Call:
		return x.Name == y.(*plan.Call).Name
	case *plan.Field:
		return x.Index == y.(*plan.Field).Index
	case *plan.Subquery:
		return x.Kind == y.(*plan.Subquery).Kind
	case *plan.AggregateCall:
		y := y.(*plan.AggregateCall)
		return x.Name == y.Name && x.Distinct == y.Distinct && len(x.Args) == len(y.Args) && sameDirections(x.Order, y.Order)
	case *plan.WindowCall:
		y := y.(*plan.WindowCall)
		return x.Name == y.Name && len(x.Args) == len(y.Args) && len(x.Partition) == len(y.Partition) &&
			sameDirections(x.Order, y.Order) && frameShape(x.Frame) == frameShape(y.Frame)
	}
	return false
}

func sameDirections(x, y []plan.SortKey) bool {
	return slices.EqualFunc(x, y, func(x, y plan.SortKey) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst
	})
}

// frameShape returns a frame without its offsets.
func frameShape(f *plan.Frame) (shape plan.Frame) {
	if f != nil {
		shape = *f
		shape.Start.Offset, shape.End.Offset = nil, nil
	}
	return shape
}

// intern returns the column of list that holds e, adding one if there is none.
func (b *binder) intern(list *[]plan.Binding, name string, e plan.Expr) *plan.Column {
	for _, binding := range *list {
		if b.equal(binding.Expr, e) {
			return binding.Col
		}
	}
	*list = append(*list, b.newBinding(name, e))
	return (*list)[len(*list)-1].Col
}
