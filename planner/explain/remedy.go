package explain

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/ddl"
	"github.com/dowser/dowser/planner/plan"
)

// indexOnFilter returns the DDL of an index for the query's filter, if it has one that no index serves.
func indexOnFilter(c *planner.Choice) string {
	i := slices.IndexFunc(c.Scan.Cols, func(col *plan.Column) bool { return c.Predicate.Values(col).Narrows() })
	if i < 0 || slices.ContainsFunc(c.Candidates, func(option *planner.Candidate) bool { return option.Access.Index != nil && !fetches(option) }) {
		return ""
	}
	return indexOn(c, c.Scan.Cols[i])
}

// indexOn returns the DDL of an index that covers the scan, or nothing if the key is not one of the table's columns.
func indexOn(c *planner.Choice, key *plan.Column) string {
	var def index.Definition
	for i, col := range c.Scan.Cols {
		if copied := index.CopyOf(c.Scan.Table.Columns[c.Scan.Ordinals[i]]); col == key {
			def.Keys = append(def.Keys, copied)
		} else {
			def.Included = append(def.Included, copied)
		}
	}
	if def.Keys == nil {
		return ""
	}
	return ddl.CreateIndex(def, qualified(c.Scan.Table.Table.Schema, c.Scan.Table.Table.Name), "")
}

// recreate returns the DDL that replaces ix with one that also includes more, and lacks whatever is made from columns that the table has lost.
func recreate(c *planner.Choice, ix *index.Snapshot, more []lake.Column) string {
	table, def := c.Scan.Table.Table, ix.NamedAs(c.Scan.Table)
	lost := func(col index.Column) bool { return !inTable(c, col) }
	def.Keys, def.Included = slices.DeleteFunc(def.Keys, lost), slices.DeleteFunc(def.Included, lost)
	if def.Where != nil && slices.ContainsFunc(def.Where.Inputs, lost) {
		def.Where = nil
	}
	for _, col := range more {
		def.Included = append(def.Included, index.CopyOf(col))
	}
	drop := "DROP INDEX " + qualified(table.Schema, ix.Name)
	if len(def.Keys) == 0 || ix.Kind.Summarizes() {
		return drop
	}
	return drop + "; " + ddl.CreateIndex(def, qualified(table.Schema, table.Name), pick(ix.Kind == index.Covering, "", string(ix.Kind)))
}

func reindex(c *planner.Choice, ix *index.Snapshot) string {
	return "REINDEX INDEX " + qualified(c.Scan.Table.Table.Schema, ix.Name)
}

// inTable reports whether the table has all that a column of an index is made from, though perhaps changed.
func inTable(c *planner.Choice, col index.Column) bool {
	return !slices.ContainsFunc(col.Inputs(), func(input index.Column) bool { return input.Successor(c.Scan.Table) < 0 })
}
