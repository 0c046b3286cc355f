// Package planner chooses how each table of a bound query is read.
//
//	plan.Query ─▶ demands ─▶ candidates ─▶ ranking by cost ─▶ plan.Plan
//	                          ▲ rules
//
// A Demand is what the query needs of one table reference: its columns, a
// predicate that every row of consequence satisfies, and its join keys. In
//
//	SELECT o.total FROM orders o JOIN customers c ON c.id = o.customer WHERE c.id = 7
//
// the demand on orders is for total and customer, of the rows with customer = 7.
//
// A Candidate is one way to meet a demand. The table's own files, less those
// that statistics rule out, are always one. A Rule offers others, through
// indexes. The cheapest wins.
//
// The query itself is never rewritten: its conditions all stay, and a
// candidate only has to yield every row that satisfies the demand's predicate,
// and no row that the table lacks. A missed rewrite costs time and a false one
// costs the answer, so whatever cannot be proved is left to the source scan.
package planner

import (
	"cmp"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Mode is the setting dowser.indexes.
type Mode uint8

// The modes.
const (
	// On uses an index when it is estimated to be cheaper.
	On Mode = iota
	// Off uses no index. Source files are still pruned.
	Off
	// Force uses an index whenever a rule applies to one.
	Force
)

// Inputs is everything besides the query that a decision depends on.
type Inputs struct {
	// Params may be left out, and then prune nothing.
	Params  []types.Value
	Indexes []*index.Snapshot
	Rules   []Rule
	Mode    Mode
	// Memory is the engine's limit in bytes, or zero for none.
	Memory int64
	// Unusable says, by index ID, why an index must not be read.
	Unusable map[string]string
}

// Decision is a plan with the grounds for it.
type Decision struct {
	Plan   *plan.Plan
	Inputs Inputs
	// Choices has an entry for each Scan, in the query's order.
	Choices []*Choice
	// Pairings are the bucket joins that were weighed, chosen or not.
	Pairings []*Pairing
}

// Choice is how one demand is met.
type Choice struct {
	*Demand
	// Candidates are ranked, cheapest first. Source and Chosen are among them.
	Candidates     []*Candidate
	Source, Chosen *Candidate
	// Refusals tell of the table's indexes that gave no candidate.
	Refusals []Refusal
}

// Candidate is one way to meet a demand.
type Candidate struct {
	// Rule is nil for the source scan.
	Rule   Rule
	Access *plan.Access
	Cost   Cost
}

// Refusal says why an index gave no candidate.
type Refusal struct {
	Index   *index.Snapshot
	Reasons []Reason
}

// Choose plans a query. It does no I/O and changes nothing that it is given.
func Choose(q *plan.Query, in Inputs) *Decision {
	d := &Decision{
		Plan:   &plan.Plan{Query: q, Params: in.Params, Access: map[*plan.Scan]*plan.Access{}},
		Inputs: in,
	}
	demands, joins := analyze(q, in.Params)
	findEnds(q.Root, in.Params, demands)
	for _, demand := range demands {
		d.Choices = append(d.Choices, choose(demand, in))
	}
	d.pair(joins)
	for _, c := range d.Choices {
		d.Plan.Access[c.Scan] = c.Chosen.Access
	}
	return d
}

// Choice returns the choice made for one of the query's scans.
func (d *Decision) Choice(scan *plan.Scan) *Choice {
	return d.Choices[slices.IndexFunc(d.Choices, func(c *Choice) bool { return c.Scan == scan })]
}

func choose(demand *Demand, in Inputs) *Choice {
	c := &Choice{Demand: demand, Source: demand.candidate(nil, &plan.Access{Files: demand.files, Counted: demand.counted})}
	c.Candidates = []*Candidate{c.Source}
	table := demand.Scan.Table
	for _, ix := range in.Indexes {
		if ix.Location == table.Location || ix.Table == table.Table {
			c.consider(ix, in)
		}
	}
	slices.SortStableFunc(c.Candidates, func(a, b *Candidate) int { return cmp.Compare(a.Cost.Total(), b.Cost.Total()) })
	c.Chosen = c.Candidates[0]
	if in.Mode == Force && c.Chosen == c.Source && len(c.Candidates) > 1 {
		c.Chosen = c.Candidates[1]
	}
	return c
}

// consider adds the candidate of the first rule that applies to ix, or else a refusal.
func (c *Choice) consider(ix *index.Snapshot, in Inputs) {
	var reasons []Reason
	_, unusable := in.Unusable[ix.ID]
	switch {
	case in.Mode == Off:
		reasons = []Reason{IndexesOff}
	case unusable:
		reasons = []Reason{IndexUnusable}
	case ix.Location != c.Scan.Table.Location:
		reasons = []Reason{TableMoved}
	default:
		for _, rule := range in.Rules {
			access, why := rule.Apply(c.Demand, ix)
			if access != nil {
				c.Candidates = append(c.Candidates, c.candidate(rule, access))
				return
			}
			if !slices.Contains(reasons, why) {
				reasons = append(reasons, why)
			}
		}
	}
	c.Refusals = append(c.Refusals, Refusal{ix, reasons})
}
