package predicate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// bound is one end of an interval. A NULL value is no bound at all.
type bound struct {
	value types.Value
	open  bool
}

func (b bound) unbounded() bool { return b.value.IsNull() }

// interval is the values from lo to hi. NULL is in no interval.
type interval struct{ lo, hi bound }

func (i interval) isPoint() bool {
	return !i.lo.unbounded() && !i.hi.unbounded() && types.Compare(i.lo.value, i.hi.value) == 0
}

// Set is a set of values whose kinds are alike. The zero Set is empty. Sets
// are never changed, and share their memory.
type Set struct {
	null bool
	// intervals are sorted, disjoint and not empty.
	intervals []interval
	// among are columns that each have every value of the set in some row. See Among.
	among []*plan.Column
}

var (
	onlyNull   = Set{null: true}
	notNull    = Set{intervals: []interval{{}}}
	everything = Set{null: true, intervals: notNull.intervals}
)

func between(lo, hi bound) Set { return Set{intervals: []interval{{lo, hi}}} }

// points returns the set of the given values, none of them NULL. It sorts them in place.
func points(values ...types.Value) Set {
	slices.SortFunc(values, types.Compare)
	values = slices.CompactFunc(values, func(a, b types.Value) bool { return types.Compare(a, b) == 0 })
	intervals := make([]interval, len(values))
	for i, v := range values {
		intervals[i] = interval{bound{value: v}, bound{value: v}}
	}
	return Set{intervals: intervals}
}

func (s Set) isEmpty() bool { return !s.null && len(s.intervals) == 0 }

func (s Set) isEverything() bool { return s.null && !s.Narrows() && len(s.among) == 0 }

// Narrows reports whether s leaves out some value other than NULL.
func (s Set) Narrows() bool {
	return len(s.intervals) != 1 || !s.intervals[0].lo.unbounded() || !s.intervals[0].hi.unbounded()
}

// Finite reports whether s is a list of single values.
func (s Set) Finite() bool {
	return !slices.ContainsFunc(s.intervals, func(i interval) bool { return !i.isPoint() })
}

// Pieces returns the number of separate stretches that s takes up in sorted data.
func (s Set) Pieces() int {
	if s.null {
		return len(s.intervals) + 1
	}
	return len(s.intervals)
}

// compareBounds orders two lower bounds when side is -1, and two upper bounds when it is 1.
func compareBounds(a, b bound, side int) int {
	if a.unbounded() || b.unbounded() {
		return side * cmp.Compare(flag(a.unbounded()), flag(b.unbounded()))
	}
	return cmp.Or(types.Compare(a.value, b.value), side*cmp.Compare(flag(b.open), flag(a.open)))
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// endsBefore reports whether no value is both up to hi and from lo on.
func endsBefore(hi, lo bound) bool {
	if hi.unbounded() || lo.unbounded() {
		return false
	}
	order := types.Compare(hi.value, lo.value)
	return order < 0 || order == 0 && (hi.open || lo.open)
}

func intersect(a, b Set) Set {
	both := Set{null: a.null && b.null, among: amongAny(a, b)}
	for x, y := a.intervals, b.intervals; len(x) > 0 && len(y) > 0; {
		if compareBounds(x[0].hi, y[0].hi, 1) > 0 {
			x, y = y, x
		}
		common := x[0]
		if compareBounds(y[0].lo, common.lo, -1) > 0 {
			common.lo = y[0].lo
		}
		if !endsBefore(common.hi, common.lo) {
			both.intervals = append(both.intervals, common)
		}
		x = x[1:]
	}
	return both
}

func union(sets []Set) Set {
	if len(sets) == 1 {
		return sets[0]
	}
	either := Set{among: amongAll(sets)}
	var all []interval
	for _, s := range sets {
		either.null = either.null || s.null
		all = append(all, s.intervals...)
	}
	slices.SortFunc(all, func(a, b interval) int { return compareBounds(a.lo, b.lo, -1) })
	for _, next := range all {
		last := len(either.intervals) - 1
		if last < 0 || endsBefore(either.intervals[last].hi, next.lo) {
			either.intervals = append(either.intervals, next)
		} else if compareBounds(next.hi, either.intervals[last].hi, 1) > 0 {
			either.intervals[last].hi = next.hi
		}
	}
	return either
}

// others returns the values that are neither in s nor NULL.
func (s Set) others() Set {
	gaps := make([]interval, 0, len(s.intervals)+1)
	var from bound
	for _, i := range s.intervals {
		if to := (bound{i.lo.value, !i.lo.open}); !to.unbounded() && !endsBefore(to, from) {
			gaps = append(gaps, interval{from, to})
		}
		if i.hi.unbounded() {
			return Set{intervals: gaps}
		}
		from = bound{i.hi.value, !i.hi.open}
	}
	return Set{intervals: append(gaps, interval{lo: from})}
}

// within returns the intervals that reach into the range from lo to hi, either of which may be NULL.
func (s Set) within(lo, hi types.Value) []interval {
	first := sort.Search(len(s.intervals), func(i int) bool { return !endsBefore(s.intervals[i].hi, bound{value: lo}) })
	rest := s.intervals[first:]
	return rest[:sort.Search(len(rest), func(i int) bool { return endsBefore(bound{value: hi}, rest[i].lo) })]
}
