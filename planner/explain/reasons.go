package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// table tells what was weighed for one table reference.
type table struct {
	Schema     string      `json:"Schema"`
	Name       string      `json:"Relation Name"`
	Alias      string      `json:"Alias,omitempty"`
	Candidates []candidate `json:"Candidates"`
	Unused     []unused    `json:"Unused Indexes,omitempty"`
}

type candidate struct {
	// Indexes is empty for the source scan, and has several names for a bucket join, or for sketches that are taken together.
	Indexes []string `json:"Indexes,omitempty"`
	Rule    string   `json:"Rule,omitempty"`
	Cost    float64  `json:"Cost"`
	Bytes   int64    `json:"Bytes"`
	Chosen  bool     `json:"Chosen"`
}

// unused is one reason why an index is not read.
type unused struct {
	Index  string         `json:"Index Name"`
	Code   planner.Reason `json:"Code"`
	Detail string         `json:"Detail"`
	Remedy string         `json:"Remedy"`
}

func tables(d *planner.Decision) (all []table) {
	for _, c := range d.Choices {
		name := c.Scan.Table.Table
		t := table{Schema: name.Schema, Name: name.Name, Alias: c.Scan.Alias}
		for _, option := range c.Candidates {
			shown := candidate{Cost: roundCost(option.Cost.Total()), Bytes: int64(option.Cost.Bytes), Chosen: option == c.Chosen}
			if option.Access.Index == nil && option.Access.Skipping != nil {
				names, idle := skippingCandidate(c, option)
				shown.Indexes, shown.Rule, t.Unused = names, option.Rule.Name(), append(t.Unused, idle...)
			} else if option != c.Source {
				shown.Indexes, shown.Rule = []string{option.Access.Index.Index.Name}, option.Rule.Name()
				if read := c.Chosen.Access.Index; (read == nil || read.Index != option.Access.Index.Index) && option == firstThrough(c, option.Access.Index.Index) {
					t.Unused = append(t.Unused, outranked(c, option))
				}
			}
			t.Candidates = append(t.Candidates, shown)
		}
		for _, refusal := range c.Refusals {
			for _, reason := range telling(c, refusal) {
				t.Unused = append(t.Unused, refused(d, c, refusal.Index, reason))
			}
		}
		all = append(all, t)
	}
	return all
}

// firstThrough returns the cheapest candidate that reads ix.
func firstThrough(c *planner.Choice, ix *index.Snapshot) *planner.Candidate {
	return c.Candidates[slices.IndexFunc(c.Candidates, func(option *planner.Candidate) bool {
		return option.Access.Index != nil && option.Access.Index.Index == ix
	})]
}

// telling returns those of a refusal's reasons that lead to the remedy.
func telling(c *planner.Choice, refusal planner.Refusal) []planner.Reason {
	reasons := refusal.Reasons
	switch _, changed := c.Uncovered(refusal.Index); {
	case len(reasons) == 1:
		return reasons
	case len(changed) > 0: // A key whose type has changed is a key that no rule finds.
		return []planner.Reason{planner.ColumnChanged}
	case slices.Contains(reasons, planner.MissingColumns):
		return []planner.Reason{planner.MissingColumns}
	}
	return slices.DeleteFunc(slices.Clone(reasons), func(r planner.Reason) bool {
		return r == planner.NoJoinOnKey && len(c.Joins) == 0 || r == planner.NoOrderOnKey && len(c.Ends) == 0
	})
}

func bucketJoins(d *planner.Decision) (all []candidate) {
	for _, p := range d.Pairings {
		all = append(all, candidate{
			Indexes: []string{p.Left.Access.Index.Index.Name, p.Right.Access.Index.Index.Name},
			Rule:    p.Rule.Name(), Cost: roundCost(p.Cost), Bytes: int64(p.Left.Cost.Bytes + p.Right.Cost.Bytes), Chosen: p.Chosen,
		})
	}
	return all
}

func outranked(c *planner.Choice, loser *planner.Candidate) unused {
	ix, cost, best := loser.Access.Index.Index, loser.Cost.Total(), c.Chosen.Cost.Total()
	u := unused{ix.Name, planner.CostsMore, fmt.Sprintf("it costs %.2f against %.2f", cost, best), ""}
	drift := ix.Drift(c.Scan.Table)
	switch {
	case cost < best && loser.Driver != nil:
		u.Detail += fmt.Sprintf(", too small a gain to risk on a guess of %.0f keys", loser.Driver.Keys)
		u.Remedy = "a narrower filter, or an index, on " + qualified(loser.Driver.Scan.Table.Table.Schema, loser.Driver.Scan.Table.Table.Name)
	case cost < best:
		u.Detail = "another index serves a join"
		u.Remedy = "none is needed"
	case fetches(loser):
		missing, _ := c.Uncovered(ix)
		u.Code, u.Remedy = planner.MissingColumns, recreate(c, ix, missing)
		u.Detail = "it lacks " + strings.Join(names(missing), ", ") + ", and with a fetch " + u.Detail
	case len(drift.Appended)+len(drift.Deleted) > 0 && cost-loser.Cost.Source < best:
		u.Code, u.Remedy = planner.TooStale, reindex(c, ix)
		u.Detail += fmt.Sprintf(", with %s and %s", count(len(drift.Appended), "appended file"), count(len(drift.Deleted), "deleted file"))
	case c.Chosen == c.Source && ix.Kind == index.View:
		u.Remedy = "a view with fewer groups, or SET dowser.indexes = force"
	case c.Chosen == c.Source:
		u.Remedy = "a narrower filter on " + firstKey(c, ix) + ", or SET dowser.indexes = force"
	default:
		u.Remedy = "none is needed"
	}
	return u
}

func refused(d *planner.Decision, c *planner.Choice, ix *index.Snapshot, reason planner.Reason) unused {
	if ix.Kind == index.View {
		return refusedView(d, c, ix, reason)
	}
	u, explained := refusedUnsorted(c, ix, reason)
	if explained {
		return u
	}
	key := firstKey(c, ix)
	missing, changed := c.Uncovered(ix)
	if (reason == planner.NoFilterOnKey || reason == planner.NoJoinOnKey) && !inTable(c, ix.Keys[0]) {
		return unused{ix.Name, planner.ColumnChanged, "its first key, " + key + ", is no longer in the table", recreate(c, ix, nil)}
	}
	switch reason {
	case planner.IndexesOff:
		u.Detail, u.Remedy = "dowser.indexes is off", "SET dowser.indexes = on"
	case planner.IndexUnusable:
		u.Detail, u.Remedy = d.Inputs.Unusable[ix.ID], reindex(c, ix)
	case planner.TableMoved:
		u.Detail = fmt.Sprintf("it was built on %q, and the table is now %q", ix.Location, c.Scan.Table.Location)
		u.Remedy = recreate(c, ix, nil)
	case planner.ColumnChanged:
		u.Detail, u.Remedy = "the type of "+strings.Join(names(changed), ", ")+" has changed", reindex(c, ix)
		if !slices.ContainsFunc(ix.Columns(), func(col index.Column) bool { return retyped(c, col) }) {
			u.Detail = strings.Join(names(changed), ", ") + " is read from other fields of the files"
		}
		if slices.ContainsFunc(ix.Columns(), func(col index.Column) bool { return !inTable(c, col) }) {
			u.Remedy = recreate(c, ix, missing)
		}
	case planner.MissingColumns:
		u.Detail, u.Remedy = "it lacks "+strings.Join(names(missing), ", "), recreate(c, ix, missing)
	case planner.NotImplied:
		u.Detail, u.Remedy = "it may lack rows that the query needs", "repeat its WHERE in the query"
	case planner.TypeNotSeekable:
		u.Detail, u.Remedy = "intervals and nested values cannot be read straight from its pages", "leave such columns out of the query"
	case planner.NoFilterOnKey:
		u.Detail = "no condition bounds its first key, " + key + ", in every row that matters"
		if u.Remedy = indexOnFilter(c); u.Remedy == "" {
			u.Remedy = "compare " + key + " itself with constants or parameters"
		}
	case planner.NoOrderOnKey:
		u.Detail, u.Remedy = "its files are not in the order that the query needs, nor in the reverse", "sort by its first keys, all in one direction"
		if first := c.Ends[0].Order[0].Col; c.Keys(ix)[0] != first {
			u.Remedy = indexOn(c, first)
		}
	case planner.NoJoinOnKey:
		u.Detail, u.Remedy = "its first key, "+key+", is not a join key", "join on "+key+" with ="
		if len(c.Joins) > 0 && c.Chosen == c.Source && len(c.Candidates) == 1 {
			u.Remedy = indexOn(c, c.Joins[0].Col)
		}
	}
	return u
}

// indexOnFilter returns the DDL of an index for the query's filter, if it has one that no index serves.
func indexOnFilter(c *planner.Choice) string {
	i := slices.IndexFunc(c.Scan.Cols, func(col *plan.Column) bool { return c.Predicate.Values(col).Narrows() })
	if i < 0 || slices.ContainsFunc(c.Candidates, func(option *planner.Candidate) bool { return option.Access.Index != nil && !fetches(option) }) {
		return ""
	}
	return indexOn(c, c.Scan.Cols[i])
}

func indexOn(c *planner.Choice, key *plan.Column) string {
	var keys, included []string
	for i, col := range c.Scan.Cols {
		if name := parser.Quote(c.Scan.Table.Columns[c.Scan.Ordinals[i]].Name); col == key {
			keys = append(keys, name)
		} else {
			included = append(included, name)
		}
	}
	return createIndex("", c.Scan.Table.Table, keys, included)
}

// recreate returns the DDL that replaces ix with one that also includes more, and lacks the columns that the table has lost.
func recreate(c *planner.Choice, ix *index.Snapshot, more []lake.Column) string {
	remaining := func(cols []index.Column) (spelled []string) {
		for _, col := range cols {
			if inTable(c, col) {
				spelled = append(spelled, parser.Quote(col.Name))
			}
		}
		return spelled
	}
	named := ix.NamedAs(c.Scan.Table)
	drop, keys := "DROP INDEX "+qualified(c.Scan.Table.Table.Schema, ix.Name), remaining(named.Keys)
	if len(keys) == 0 {
		return drop
	}
	return drop + "; " + createIndex(parser.Quote(ix.Name)+" ", c.Scan.Table.Table, keys, append(remaining(named.Included), names(more)...))
}

func firstKey(c *planner.Choice, ix *index.Snapshot) string {
	named := ix.NamedAs(c.Scan.Table)
	return parser.Quote(named.Columns()[0].Name)
}

func inTable(c *planner.Choice, col index.Column) bool {
	return slices.ContainsFunc(c.Scan.Table.Columns, func(t lake.Column) bool { return t.Is(col.ID) })
}

func retyped(c *planner.Choice, col index.Column) bool {
	return slices.ContainsFunc(c.Scan.Table.Columns, func(t lake.Column) bool { return t.Is(col.ID) && !t.Type.Equal(col.Type) })
}

func createIndex(name string, on lake.TableName, keys, included []string) string {
	ddl := fmt.Sprintf("CREATE INDEX %sON %s (%s)", name, qualified(on.Schema, on.Name), strings.Join(keys, ", "))
	if len(included) > 0 {
		ddl += " INCLUDE (" + strings.Join(included, ", ") + ")"
	}
	return ddl
}

func reindex(c *planner.Choice, ix *index.Snapshot) string {
	if ix.Kind == index.View {
		return "REFRESH MATERIALIZED VIEW " + qualified(c.Scan.Table.Table.Schema, ix.Name)
	}
	return "REINDEX INDEX " + qualified(c.Scan.Table.Table.Schema, ix.Name)
}

func names(cols []lake.Column) (spelled []string) {
	for _, col := range cols {
		spelled = append(spelled, parser.Quote(col.Name))
	}
	return spelled
}

func qualified(schema, name string) string {
	if schema == "" || schema == "public" {
		return parser.Quote(name)
	}
	return parser.Quote(schema) + "." + parser.Quote(name)
}
