package bind

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Pattern is an index's expression, or a part of one, in the form in which a query would have it. It never changes.
type Pattern struct {
	Expr plan.Expr
	// inputs are what the columns of Expr stand for.
	inputs map[*plan.Column]index.Column
	zone   string
	zoned  bool
}

// patterns has the result of Patterns for as long as each expression is in memory.
var patterns sync.Map

// Patterns returns the forms of an index's expression: as it is written, and as it is in a WHERE
// if that differs. There are none if it is nil or cannot be bound. Only the first call for an expression parses it.
func Patterns(stored *index.Expression) []*Pattern {
	if stored == nil {
		return nil
	}
	key := weak.Make(stored)
	if known, ok := patterns.Load(key); ok {
		return known.([]*Pattern)
	}
	known, raced := patterns.LoadOrStore(key, bindPatterns(stored))
	if !raced {
		runtime.AddCleanup(stored, func(key weak.Pointer[index.Expression]) { patterns.Delete(key) }, key)
	}
	return known.([]*Pattern)
}

func bindPatterns(stored *index.Expression) []*Pattern {
	whole, cols := &Pattern{inputs: map[*plan.Column]index.Column{}, zone: cmp.Or(stored.Zone, "UTC")}, inputColumns(stored)
	for i, col := range cols {
		whole.inputs[col] = stored.Inputs[i]
	}
	written, err := Stored(stored, cols)
	zone, zoneErr := eval.SessionZone(whole.zone)
	if err != nil || zoneErr != nil {
		return nil
	}
	forms := []*Pattern{whole.Part(written)}
	if folded, err := Stored(stored, cols); err == nil {
		plan.WalkExpr(folded, func(e plan.Expr) { foldComparison(e, zone) })
		if !reflect.DeepEqual(folded, written) {
			forms = append(forms, whole.Part(folded))
		}
	}
	return forms
}

// Part returns the pattern for an expression within p's.
func (p *Pattern) Part(e plan.Expr) *Pattern {
	return &Pattern{Expr: e, inputs: p.inputs, zone: p.zone, zoned: Zoned(e)}
}

// Input returns the table's column that a column of the pattern stands for.
func (p *Pattern) Input(col *plan.Column) (index.Column, bool) {
	input, ok := p.inputs[col]
	return input, ok
}

// Site is what the meaning of an expression over one scan depends on.
type Site struct {
	// Source returns the table's column that a column is, or nil if it is not one of this scan's.
	Source func(*plan.Column) *lake.Column
	// Params may be left out, and then match nothing.
	Params []types.Value
	// Zone is the query's.
	Zone string
}

// Matches reports whether e is sure to have the pattern's value in every row. A decimal
// has the same scale too, but statistics may have given it a lower precision.
func (p *Pattern) Matches(e plan.Expr, at Site) bool {
	if reflect.TypeOf(e) != reflect.TypeOf(p.Expr) || p.zoned && at.Zone != p.zone {
		return false
	}
	m := matcher{Pattern: p, Site: at}
	return m.node(e, p.Expr)
}

type matcher struct {
	*Pattern
	Site
	// lets pairs the query's Let columns with the pattern's.
	lets [][2]*plan.Column
}

// node compares an expression of the query with one of the pattern.
func (m *matcher) node(x, y plan.Expr) bool {
	if !sameValues(x.Type(), y.Type()) {
		return false
	}
	switch x := x.(type) {
	case *plan.ColumnRef:
		y, ok := y.(*plan.ColumnRef)
		return ok && m.column(x.Col, y.Col)
	case *plan.Cast:
		if y, ok := y.(*plan.Cast); !ok || !x.T.Equal(y.T) && (!eval.Lossless(x) || !eval.Lossless(y)) {
			return false
		}
	case *plan.Let:
		if y, ok := y.(*plan.Let); ok {
			m.lets = append(m.lets, [2]*plan.Column{x.Col, y.Col})
		}
	case *plan.Compare, *plan.In:
		return sameNode(x, y, m.compared)
	}
	return sameNode(x, y, m.operand)
}

func (m *matcher) column(x, y *plan.Column) bool {
	input, ok := m.inputs[y]
	if !ok {
		return slices.Contains(m.lets, [2]*plan.Column{x, y})
	}
	source := m.Source(x)
	return source != nil && source.ID == input.ID && source.Type.Equal(input.Type)
}

// operand is node, but sees through parameters, and through the casts that only make room for a decimal.
func (m *matcher) operand(x, y plan.Expr) bool {
	if v, ok := eval.Value(y, nil); ok {
		if w, ok := eval.Value(x, m.Params); ok {
			return sameValues(x.Type(), y.Type()) && reflect.DeepEqual(v, w)
		}
	}
	if onlyWidens(x) != onlyWidens(y) && reflect.TypeOf(x) != reflect.TypeOf(y) {
		if onlyWidens(x) {
			x = x.(*plan.Cast).Arg
		} else {
			y = y.(*plan.Cast).Arg
		}
	}
	return m.node(x, y)
}

// compared is operand for a side of a comparison, where 1 is as good as 1.0.
func (m *matcher) compared(x, y plan.Expr) bool {
	if v, ok := eval.Value(y, nil); ok {
		if w, ok := eval.Value(x, m.Params); ok && !v.IsNull() && !w.IsNull() && eval.Alike(v.Kind(), w.Kind()) {
			return types.Compare(v, w) == 0
		}
	}
	return m.operand(x, y)
}

func onlyWidens(e plan.Expr) bool {
	cast, ok := e.(*plan.Cast)
	return ok && cast.T.Kind == types.Numeric && sameValues(cast.T, cast.Arg.Type()) && eval.Lossless(cast)
}

// sameValues reports whether two types differ in nothing but a decimal's precision.
func sameValues(x, y types.Type) bool {
	if x.Kind == types.Numeric {
		x.Precision = y.Precision
	}
	return x.Equal(y)
}
