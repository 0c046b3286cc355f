package advice

import (
	"cmp"
	"context"
	"slices"

	"github.com/dowser/dowser/index"
)

// prune takes out the new options that later ones have left with nothing noticeable to do, from the largest.
func (s *search) prune() {
	largestFirst := slices.Clone(s.chosen)
	slices.SortStableFunc(largestFirst, func(a, b *option) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, o := range largestFirst {
		if s.isFree(o) && !s.missed(o) {
			s.remove(o, nil)
		}
	}
}

// missed reports whether some query would be noticeably slower without a chosen option.
func (s *search) missed(o *option) bool {
	others := s.chosenBut(o)
	return slices.ContainsFunc(s.queries, func(q *query) bool {
		return slices.Contains(q.now.reads, o.ix) && noticeable(s.plan(q, others).cost, q.now.cost)
	})
}

// isFree reports whether an option is new, and takes the place of none that exists.
func (s *search) isFree(o *option) bool {
	return o.existing == nil && !slices.ContainsFunc(s.drops, func(d drop) bool { return d.heir == o })
}

// trim takes from the new options the columns that were merged in for queries which have since gone elsewhere.
func (s *search) trim(ctx context.Context) {
	for _, o := range s.chosen {
		def := o.ix.Definition
		def.Included = slices.DeleteFunc(slices.Clone(def.Included), func(c index.Column) bool { return !o.supplies(c) })
		if !s.isFree(o) || len(def.Included) == len(o.ix.Included) || len(def.Columns()) == 0 {
			continue
		}
		trimmed := s.imagine(ctx, def)
		if trimmed == nil || slices.Contains(s.chosen, trimmed) {
			continue
		}
		options := append(s.chosenBut(o), trimmed)
		if !slices.ContainsFunc(o.queries, func(q *query) bool { return noticeable(s.plan(q, options).cost, q.now.cost) }) {
			s.take(&move{add: trimmed, replaces: o})
		}
	}
}

// supplies reports whether some query that reads the option has a use for one of its columns.
func (o *option) supplies(c index.Column) bool {
	uses := func(n *need) bool {
		if o.ix.Kind == index.Skipping {
			return n.Scan.Table.Table == o.ix.Table && n.filtersBy(c)
		}
		return n.Scan.Table.Table == o.ix.Table && len(without(c.Inputs(), n.read)) == 0
	}
	return slices.ContainsFunc(o.queries, func(q *query) bool { return slices.Contains(q.now.reads, o.ix) && slices.ContainsFunc(q.needs, uses) })
}
