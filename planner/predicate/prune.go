package predicate

import (
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Places gives each of a predicate's columns its place in a file's statistics.
// Nothing is assumed of a column that has none.
type Places map[*plan.Column]int

func (places Places) stats(col *plan.Column, all []lake.ColumnStats) *lake.ColumnStats {
	if i, ok := places[col]; ok && 0 <= i && i < len(all) {
		return &all[i]
	}
	return &lake.ColumnStats{}
}

// MayMatch reports whether a file with these statistics may hold a row that satisfies p.
func (p Predicate) MayMatch(stats []lake.ColumnStats, places Places) bool {
	return p.holds(func(col *plan.Column, set Set) bool {
		s := places.stats(col, stats)
		return set.null && !s.NoNulls || !s.OnlyNulls && len(set.within(s.Min, s.Max)) > 0
	})
}

// Buckets says which of an index's hash buckets may hold a row.
type Buckets interface {
	Has(bucket int) bool
}

// AnyBucket means that no bucket can be ruled out.
type AnyBucket struct{}

// Has implements Buckets.
func (AnyBucket) Has(int) bool { return true }

// OnlyBuckets rules out every bucket that is not in it. When empty, no row matches.
type OnlyBuckets map[int]bool

// Has implements Buckets.
func (b OnlyBuckets) Has(bucket int) bool { return b[bucket] }

// maxCombinations bounds how many combinations of key values are hashed.
const maxCombinations = 1 << 17

// Buckets returns those of count buckets, hashed on keys, in which rows that
// satisfy p may lie. Some are ruled out only if p pins every key to a list of values.
func (p Predicate) Buckets(keys []*plan.Column, count int) Buckets {
	arms := []Predicate{p}
	if p.op == or {
		arms = p.args
	}
	keyTypes := make([]types.Type, len(keys))
	for i, key := range keys {
		keyTypes[i] = key.Type
	}
	found, budget := OnlyBuckets{}, maxCombinations
	row := make([]types.Value, len(keys))
	for _, arm := range arms {
		choices, combinations := arm.pinned(keys, budget)
		if choices == nil {
			return AnyBucket{}
		}
		budget -= combinations
		for n := 0; n < combinations && len(found) < count; n++ {
			rest := n
			for i, values := range choices {
				row[i], rest = values[rest%len(values)], rest/len(values)
			}
			found[types.Bucket(row, keyTypes, count)] = true
		}
	}
	return found
}

// pinned lists the values that each key can have, in the key's own type, since
// the hash depends on it. It returns nil if there are more combinations than limit.
func (p Predicate) pinned(keys []*plan.Column, limit int) (choices [][]types.Value, combinations int) {
	combinations = 1
	for _, key := range keys {
		set := p.Values(key)
		if !set.Finite() {
			return nil, 0
		}
		values := make([]types.Value, 0, set.Pieces())
		if set.null {
			values = append(values, types.Null)
		}
		for _, point := range set.intervals {
			if v, ok := eval.Convert(point.lo.value, key.Type); ok {
				values = append(values, v)
			}
		}
		if combinations *= len(values); combinations > limit {
			return nil, 0
		}
		choices = append(choices, values)
	}
	return choices, combinations
}
