package lookup

import (
	"cmp"
	"slices"
	"sort"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// edge is a place between values, in the order of an index, where NULL is last.
type edge struct {
	value types.Value
	side  side
}

type side int8

const (
	// lowest lies before every value, and has none of its own.
	lowest side = iota
	before
	after
)

// precedes reports whether v lies beyond the edge.
func (e *edge) precedes(v types.Value) bool {
	if e.side == lowest {
		return true
	}
	order := types.Compare(e.value, v)
	return order < 0 || order == 0 && e.side == before
}

func compareEdges(a, b edge) int {
	if a.side == lowest || b.side == lowest {
		return cmp.Compare(a.side, b.side)
	}
	return cmp.Or(types.Compare(a.value, b.value), cmp.Compare(a.side, b.side))
}

// interval is the values between two edges.
type interval struct{ from, to edge }

func point(v types.Value) interval { return interval{edge{v, before}, edge{v, after}} }

func (i interval) isPoint() bool {
	return i.from.side == before && i.to.side == after && types.Compare(i.from.value, i.to.value) == 0
}

// set is intervals that are sorted and disjoint.
type set []interval

// reaching returns the intervals that hold v or lie beyond it.
func (s set) reaching(v types.Value) set {
	return s[sort.Search(len(s), func(i int) bool { return !s[i].to.precedes(v) }):]
}

func (s set) has(v types.Value) bool {
	s = s.reaching(v)
	return len(s) > 0 && s[0].from.precedes(v)
}

// mayMatch reports whether a file with these statistics may hold a value of the set.
func (s set) mayMatch(stats *lake.ColumnStats) bool {
	if !stats.NoNulls && s.has(types.Null) {
		return true
	}
	if !stats.Min.IsNull() {
		s = s.reaching(stats.Min)
	}
	return !stats.OnlyNulls && len(s) > 0 && s[0].from.precedes(stats.Max) // An unknown Max is NULL, and so last.
}

func intersect(a, b set) (both set) {
	for len(a) > 0 && len(b) > 0 {
		if compareEdges(a[0].to, b[0].to) > 0 {
			a, b = b, a
		}
		common := a[0]
		if compareEdges(b[0].from, common.from) > 0 {
			common.from = b[0].from
		}
		if compareEdges(common.from, common.to) < 0 {
			both = append(both, common)
		}
		a = a[1:]
	}
	return both
}

// passing returns exactly the values of a type that pass a test, or false if they cannot be told.
func passing(test *plan.Test, t types.Type, params []types.Value) (set, bool) {
	end := edge{types.Null, before}
	switch test.Op {
	case plan.NotDistinct:
		return set{point(types.Null)}, true
	case plan.IsDistinct:
		return set{{to: end}}, true
	case plan.Eq:
		return equalling(test.Values, t, params)
	default:
	}
	v, known := eval.Value(test.Values[0], params)
	if !known || v.IsNull() || !eval.Alike(t.Kind, v.Kind()) {
		return nil, known && v.IsNull()
	}
	if same, ok := eval.Convert(v, t); ok { // Values of one type compare faster.
		v = same
	}
	switch test.Op {
	case plan.Lt:
		return set{{to: edge{v, before}}}, true
	case plan.Le:
		return set{{to: edge{v, after}}}, true
	case plan.Gt:
		return set{{edge{v, after}, end}}, true
	case plan.Ge:
		return set{{edge{v, before}, end}}, true
	default:
		return set{{to: edge{v, before}}, {edge{v, after}, end}}, true
	}
}

func equalling(exprs []plan.Expr, t types.Type, params []types.Value) (set, bool) {
	points := make(set, 0, len(exprs))
	for _, e := range exprs {
		v, known := eval.Value(e, params)
		if !known {
			return nil, false
		}
		items := []types.Value{v}
		if v.Kind() == types.Array {
			items = v.Items()
		}
		for _, item := range items {
			if item.IsNull() {
				continue
			}
			if !eval.Alike(t.Kind, item.Kind()) {
				return nil, false
			}
			if same, ok := eval.Convert(item, t); ok {
				points = append(points, point(same))
			}
		}
	}
	slices.SortFunc(points, func(a, b interval) int { return compareEdges(a.from, b.from) })
	return slices.CompactFunc(points, func(a, b interval) bool { return compareEdges(a.from, b.from) == 0 }), true
}
