package advice

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/upkeep/kind"
)

const (
	// A filter leads an index only if it keeps less than wideShare, and one without the other columns only below fetchShare.
	wideShare  = 0.7
	fetchShare = 0.001
	// leadingFilters is how many of a need's filters are tried as keys.
	leadingFilters = 4
	// Sketches are tried on a table of at least skippedFiles, and a curve has at most curveKeys.
	skippedFiles = 8
	curveKeys    = 3
)

// suggestions returns the indexes that could meet a need.
func (n *need) suggestions(views bool) []index.Definition {
	filters := slices.DeleteFunc(slices.Clone(n.filters), func(f filter) bool { return f.share >= wideShare })
	filters = filters[:min(len(filters), leadingFilters)]
	coverings := n.coverings(filters)
	all := slices.Concat(coverings, n.partials(coverings), n.curves(filters), n.sketches(filters))
	if view, ok := kind.ViewFor(n.Demand); ok && views {
		all = append(all, view)
	}
	return all
}

// coverings has an index for each filter, join and order, and for each of those after filters that pin a key.
func (n *need) coverings(filters []filter) (all []index.Definition) {
	add := func(buckets int, included []index.Column, keys ...index.Column) {
		keys = united(nil, keys)
		all = append(all, index.Definition{Kind: index.Covering, Keys: keys, Included: without(included, keys), FixedBuckets: buckets})
	}
	// Buckets spread single values, and each would have its own piece of a range.
	const spread, together = 0, 1
	var pinned []index.Column
	for _, f := range filters {
		buckets := together
		if f.points && f.share < fetchShare {
			buckets = spread
		}
		if add(buckets, n.read, f.column); f.share < fetchShare {
			add(buckets, nil, f.column)
		}
		if !f.points {
			continue
		}
		pinned = append(pinned, f.column)
		for _, next := range filters {
			if !next.column.Same(f.column) {
				add(together, n.read, f.column, next.column)
			}
		}
		for _, join := range n.joins {
			add(together, n.read, f.column, join)
		}
	}
	for _, f := range filters {
		if keys := united(pinned, []index.Column{f.column}); len(keys) > 2 {
			add(together, n.read, keys...)
		}
	}
	for _, join := range n.joins {
		add(together, n.read, join)
	}
	if len(n.order) > 0 {
		add(together, n.read, n.order...)
	}
	return all
}

// partials has each of some indexes for just the rows that pass the need's fixed conditions, without the columns that only those read.
func (n *need) partials(whole []index.Definition) (all []index.Definition) {
	where, tested := n.fixedCondition()
	if where == nil {
		return nil
	}
	for _, def := range whole {
		def.Where, def.Included = where, without(def.Included, tested)
		all = append(all, def)
	}
	return all
}

// curves has a z-order index if there are several ranges, of which a sort would serve only one.
func (n *need) curves(filters []filter) []index.Definition {
	var keys []index.Column
	for _, f := range filters {
		if !f.points && len(keys) < curveKeys {
			keys = append(keys, f.column)
		}
	}
	if len(keys) < 2 {
		return nil
	}
	return []index.Definition{{Kind: index.ZOrder, Keys: keys, Included: without(n.read, keys)}}
}

// sketches has a skipping index for each filter that could tell more of a file than its own statistics do.
func (n *need) sketches(filters []filter) (all []index.Definition) {
	for _, f := range filters {
		method := sketch.Bloom
		if !f.points {
			method = sketch.MinMax
		}
		if len(n.Source.Access.Files) >= skippedFiles && (f.points || f.column.Computed()) {
			all = append(all, index.Definition{Kind: index.Skipping, Included: []index.Column{f.column.Summarized(string(method))}})
		}
	}
	return all
}

func mergeable(a, b index.Definition) bool {
	return a.Table == b.Table && a.Location == b.Location && a.Where.Same(b.Where) && !a.Manual
}

// merged returns one index that serves all that two do, if there is such.
func merged(a, b index.Definition) (index.Definition, bool) {
	both := index.Definition{Kind: a.Kind, Table: a.Table, Where: a.Where}
	switch {
	case !mergeable(a, b) || a.Kind != b.Kind:
		return both, false
	case a.Kind == index.View: // One that exists stays, since queries may name it. Each further key multiplies the groups.
		if len(a.Keys) < len(b.Keys) {
			a, b = b, a
		}
		return kind.MergeViews(a, b), a.Query == nil && b.Query == nil && a.Where == nil && len(without(b.Keys, a.Keys)) <= 1
	case a.Kind == index.ZOrder && len(a.Keys) != len(b.Keys): // A further key makes the others read more.
		return both, false
	case len(a.Keys) < len(b.Keys):
		a, b = b, a
	}
	both.Keys, both.Included = a.Keys, without(united(a.Included, b.Included), a.Keys)
	if both.FixedBuckets = a.FixedBuckets; a.Kind.Bucketed() && (a.FixedBuckets != b.FixedBuckets || len(a.Keys) != len(b.Keys)) {
		both.FixedBuckets = 1
	}
	return both, slices.EqualFunc(a.Keys[:len(b.Keys)], b.Keys, index.Column.Same)
}

// curved returns a z-order index that does the work of two with different keys, less well and in the bytes of one.
func curved(a, b index.Definition) (index.Definition, bool) {
	if !mergeable(a, b) || a.Kind.Summarizes() || b.Kind != index.Covering || a.Kind == index.Covering && len(a.Keys) > 1 || len(b.Keys) > 1 {
		return a, false
	}
	keys := united(a.Keys, b.Keys)
	both := index.Definition{Kind: index.ZOrder, Table: a.Table, Where: a.Where, Keys: keys, Included: without(united(a.Included, b.Included), keys)}
	return both, len(keys) > 1 && len(keys) <= curveKeys
}
