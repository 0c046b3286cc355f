package bind

import (
	"slices"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// writtenScale is a call that counts the places in the text of a number, or the least that a float needs.
const writtenScale = "written_scale"

var scaleType = types.Of(types.Int4)

func places(n int) *plan.Const { return constant(types.NewInt(types.Int4, int64(n))) }

// invoke calls a function whose arguments already have the types that it takes.
func invoke(name string, result types.Type, args ...plan.Expr) plan.Expr {
	return &plan.Call{Typed: typed(result), Name: name, Args: args}
}

func isNumeric(t types.Type) bool { return t.Kind == types.Numeric || t.Kind == types.Quotient }

// isInexact reports whether t is the type of a quotient, a statistic, a power or a logarithm.
func isInexact(t types.Type) bool { return t.Kind == types.Quotient && !t.Unpadded }

// holdsNumeric reports whether values of t have companions. A map comes from a file, so its scales never vary.
func holdsNumeric(t types.Type) bool {
	return isNumeric(t) || t.Kind != types.Map && slices.ContainsFunc(t.Fields, func(f types.Field) bool { return holdsNumeric(f.Type) })
}

// innermost returns the type of an array's elements, and any other type as it is.
func innermost(t types.Type) types.Type {
	for t.Kind == types.Array {
		t = t.Elem()
	}
	return t
}

// spelledType returns t with json for each numeric, since every printer leaves a JSON number as it is.
func spelledType(t types.Type) types.Type {
	if isNumeric(t) {
		return types.Of(types.JSON)
	}
	if holdsNumeric(t) {
		t.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = spelledType(f.Type)
		}
	}
	return t
}

func companionType(t types.Type) types.Type {
	if isNumeric(t) {
		return scaleType
	}
	return spelledType(t)
}

// isFixed reports whether a companion is the same in every row.
func isFixed(companion plan.Expr) bool {
	_, ok := companion.(*plan.Const)
	return ok || companion == nil
}

func sameFixed(x, y plan.Expr) bool {
	a, xFixed := x.(*plan.Const)
	b, yFixed := y.(*plan.Const)
	return x == nil && y == nil || xFixed && yFixed && a.Value.Int() == b.Value.Int()
}

// ofTyped returns the companion of a value that is printed as its type says.
func ofTyped(value plan.Expr) plan.Expr {
	switch t := value.Type(); {
	case t.Kind == types.Numeric:
		return places(t.Scale)
	case t.Kind != types.Quotient:
		return nil
	case !t.Unpadded:
		return places(eval.QuotientScale)
	case isNull(value):
		return places(0)
	}
	return ofSpelling(value)
}

// printsAsTyped reports whether a companion says no more than the type does.
func printsAsTyped(t types.Type, companion plan.Expr) bool {
	return !t.Unpadded && sameFixed(companion, ofTyped(null(t)))
}

// printAlike reports whether converting from one nested type to the other leaves its text as it was.
func printAlike(from, to types.Type) bool {
	return !holdsNumeric(to) || from.Scale == to.Scale && from.Unpadded == to.Unpadded && (from.Kind == types.Quotient) == (to.Kind == types.Quotient) &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return printAlike(a.Type, b.Type) })
}

// ofSpelling returns the companion of the value that is spelled so.
func ofSpelling(spelling plan.Expr) plan.Expr {
	if spelling.Type().Kind.IsNested() {
		return spelling
	}
	return invoke(writtenScale, scaleType, spelling)
}

// spell returns the spelling of a value. That of a plain numeric has the given kind, which is text or json.
func spell(value, companion plan.Expr, as types.Kind) plan.Expr {
	if isNumeric(value.Type()) {
		return invoke("spell", types.Of(as), value, companion)
	}
	return companion
}

// explicit returns a companion or spelling, and in place of nil the value spelled as its type says.
func explicit(value, companion plan.Expr) plan.Expr {
	switch {
	case companion != nil:
		return companion
	case !holdsNumeric(value.Type()):
		return value
	}
	return &plan.Cast{Typed: typed(spelledType(value.Type())), Arg: value}
}
