package predicate

import (
	"math"
	"slices"
	"sort"

	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Says reports whether a leaf of p on col rules out some value, or NULL, and whether one lists single values.
func (p Predicate) Says(col *plan.Column) (something, points bool) {
	if p.op == leaf {
		return p.col == col && (p.set.Narrows() || !p.set.null), p.col == col && p.set.Finite()
	}
	for _, arg := range p.args {
		s, f := arg.Says(col)
		something, points = something || s, points || f
	}
	return something, points
}

// Narrows reports whether every way to satisfy p leaves out some value, other than NULL, of some column.
func (p Predicate) Narrows() bool {
	return !p.holds(func(_ *plan.Column, set Set) bool { return !set.Narrows() })
}

// SketchPlaces gives each of a predicate's columns the places of its sketches among a file's.
type SketchPlaces map[*plan.Column][]int

// FileTest reports whether a file may hold a row that satisfies a predicate. A sketch that the file lacks is nil.
type FileTest func(stats []lake.ColumnStats, sketches []*sketch.Sketch) bool

// FileTest returns MayMatch for files that have sketches too, to be used by one goroutine. Each
// leaf is judged by all that is known of its column, so the arms of an OR may fail for different reasons.
func (p Predicate) FileTest(places Places, sketched SketchPlaces) FileTest {
	if p.op == leaf {
		t := &leafTest{set: p.set, col: p.col, sketched: sketched[p.col]}
		place, known := places[p.col]
		return func(stats []lake.ColumnStats, sketches []*sketch.Sketch) bool {
			if known && 0 <= place && place < len(stats) {
				return t.mayMatch(&stats[place], sketches)
			}
			return t.mayMatch(&lake.ColumnStats{}, sketches)
		}
	}
	arms, decisive := make([]FileTest, len(p.args)), p.op == or
	for i, arg := range p.args {
		arms[i] = arg.FileTest(places, sketched)
	}
	return func(stats []lake.ColumnStats, sketches []*sketch.Sketch) bool {
		for _, arm := range arms {
			if arm(stats, sketches) == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

// mostProbes is how many of a leaf's intervals are tried on one file, which is kept if more lie within its bounds.
const mostProbes = 1024

type leafTest struct {
	set      Set
	col      *plan.Column
	sketched []int
	// hashes has those of the points that have been looked for in a filter.
	hashes map[*interval]uint64
	// known are the column's sketches in the file at hand.
	known []*sketch.Sketch
}

func (t *leafTest) mayMatch(stats *lake.ColumnStats, sketches []*sketch.Sketch) bool {
	null, values := t.set.null && !stats.NoNulls, Set{intervals: t.set.within(stats.Min, stats.Max)}
	if stats.OnlyNulls {
		return null
	}
	t.known = t.known[:0]
	for _, place := range t.sketched {
		switch k := sketches[place]; {
		case k == nil:
		case k.Values == 0:
			return null && k.Nulls > 0
		default:
			if null, t.known = null && k.Nulls > 0, append(t.known, k); k.NaNs == 0 {
				values.intervals = values.within(k.Min, k.Max)
			}
		}
	}
	if null || len(values.intervals) > mostProbes {
		return true
	}
	for i := range values.intervals {
		if !slices.ContainsFunc(t.known, func(k *sketch.Sketch) bool { return t.denies(k, &values.intervals[i]) }) {
			return true
		}
	}
	return false
}

var nan = types.NewFloat(types.Float8, math.NaN())

// denies reports whether a sketch shows that its file has no value in i.
func (t *leafTest) denies(k *sketch.Sketch, i *interval) bool {
	switch {
	case k.NaNs > 0:
		return !i.meets(nan, nan) && (k.NaNs == k.Values || !i.meets(k.Min, k.Max))
	case len(k.List) > 0:
		at := sort.Search(len(k.List), func(n int) bool { return !endsBefore(bound{value: k.List[n]}, i.lo) })
		return at == len(k.List) || !i.meets(k.List[at], k.List[at])
	case len(k.Filter) > 0 && i.isPoint():
		hash, possible := t.hash(i)
		return !possible || !k.Filter.Admits(hash)
	}
	return false
}

// hash returns that of a point as a value of the column's type, and false if the type has no such value.
func (t *leafTest) hash(point *interval) (uint64, bool) {
	if hash, ok := t.hashes[point]; ok {
		return hash, true
	}
	v, ok := eval.Convert(point.lo.value, t.col.Type)
	if !ok {
		return 0, false
	}
	if t.hashes == nil {
		t.hashes = map[*interval]uint64{}
	}
	t.hashes[point] = sketch.Hash(v)
	return t.hashes[point], true
}

// meets reports whether i reaches into the range from lo to hi, either of which may be NULL.
func (i *interval) meets(lo, hi types.Value) bool {
	return !endsBefore(i.hi, bound{value: lo}) && !endsBefore(bound{value: hi}, i.lo)
}

// PiecesIn is Pieces for the part of s that a file may hold.
func (s Set) PiecesIn(stats *lake.ColumnStats) int {
	return Set{null: s.null && !stats.NoNulls, intervals: s.within(stats.Min, stats.Max)}.Pieces()
}

// HasNaN reports whether s, as a set of col's values, has NaN.
func (s Set) HasNaN(col *plan.Column) bool {
	return col.Type.Kind.IsFloat() && len(s.within(nan, nan)) > 0
}
