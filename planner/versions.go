package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

// keepCheapestVersions leaves each index with the candidates of its cheapest version, or else the refusal of its newest.
func (c *Choice) keepCheapestVersions() {
	versions := map[string]*index.Snapshot{}
	outranked := func(ix *index.Snapshot) bool {
		if versions[ix.ID] == nil {
			versions[ix.ID] = ix
		}
		return versions[ix.ID] != ix
	}
	for _, ix := range c.skipped.indexes {
		versions[ix.ID] = ix
	}
	c.Candidates = slices.DeleteFunc(c.Candidates, func(option *Candidate) bool {
		return option.Access.Index != nil && outranked(option.Access.Index.Index)
	})
	c.Refusals = slices.DeleteFunc(c.Refusals, func(r Refusal) bool { return outranked(r.Index) })
}

// CheapestVersions returns in with only that version of each index which costs a query of one table least.
// A lookup has no costs of its own, and goes by these.
func CheapestVersions(q *plan.Query, in Inputs) Inputs {
	past := map[*lake.Snapshot][]*index.Snapshot{}
	for _, c := range Choose(q, in).Choices {
		past[c.Scan.Table] = slices.DeleteFunc(slices.Clone(in.indexesFor(c.Scan.Table)), func(ix *index.Snapshot) bool {
			return !slices.ContainsFunc(c.Candidates, func(option *Candidate) bool { return option.Access.Index != nil && option.Access.Index.Index == ix })
		})
	}
	in.Past = past
	return in
}
