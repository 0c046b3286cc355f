package predicate

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

// Among says that col has one of the values that its own scan yields. Of col that is plain
// enough, but a Transfer to another scan's column shows that this scan's keys bound it.
func Among(col *plan.Column) Predicate {
	set := everything
	set.among = []*plan.Column{col}
	return in(col, set)
}

// Among returns the columns whose values are known to include all of s.
func (s Set) Among() []*plan.Column { return s.among }

// amongAll returns the columns whose values include every one of the sets.
func amongAll(sets []Set) []*plan.Column {
	var common []*plan.Column
	for i, s := range sets {
		if i == 0 {
			common = slices.Clone(s.among)
		}
		common = slices.DeleteFunc(common, func(col *plan.Column) bool { return !slices.Contains(s.among, col) })
	}
	return common
}

// amongAny returns the columns whose values include either set.
func amongAny(a, b Set) []*plan.Column {
	either := slices.Clip(a.among)
	for _, col := range b.among {
		if !slices.Contains(either, col) {
			either = append(either, col)
		}
	}
	return either
}

// Bounds returns s as a plan holds it, or nil if s has every value.
func (s Set) Bounds() *plan.Bounds {
	if s.null && !s.Narrows() {
		return nil
	}
	b := &plan.Bounds{Null: s.null, Ranges: make([]plan.Range, len(s.intervals))}
	for i, each := range s.intervals {
		b.Ranges[i] = plan.Range{Low: each.lo.value, LowOpen: each.lo.open, High: each.hi.value, HighOpen: each.hi.open}
	}
	return b
}
