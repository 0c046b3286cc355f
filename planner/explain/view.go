package explain

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

const viewScan = "Materialized View Scan"

// viewFiles counts the view's totals if those are read, and otherwise its other files.
func viewFiles(read *plan.IndexRead) *part {
	if len(read.Files) > 0 && read.Files[0].Totals {
		return &part{len(read.Files), len(read.Index.Totals())}
	}
	return &part{len(read.Files), len(read.Index.BySource())}
}

// refusedView is refused for a materialized view.
func refusedView(d *planner.Decision, c *planner.Choice, ix *index.Snapshot, reason planner.Reason) unused {
	name := qualified(c.Scan.Table.Table.Schema, ix.Name)
	u := unused{Index: ix.Name, Code: reason, Remedy: "REFRESH MATERIALIZED VIEW " + name}
	switch reason {
	case planner.IndexesOff:
		u.Detail, u.Remedy = "dowser.indexes is off", "SET dowser.indexes = on"
	case planner.IndexUnusable:
		u.Detail = d.Inputs.Unusable[ix.ID]
	case planner.TableMoved:
		u.Detail = "the table has moved since it was built"
	case planner.ColumnChanged:
		u.Detail = "a column that it reads has changed"
		if slices.ContainsFunc(ix.Inputs(), func(col index.Column) bool { return !inTable(c, col) }) {
			u.Detail, u.Remedy = "a column that it reads is no longer in the table", "DROP MATERIALIZED VIEW "+name
		}
	case planner.NotImplied:
		u.Detail, u.Remedy = "it may lack rows that the query needs", "repeat its WHERE in the query"
	case planner.NoGrouping:
		u.Detail, u.Remedy = "the query needs single rows of the table", "aggregate them before any LIMIT, window or volatile function"
	default:
		u.Detail, u.Remedy = viewLacks(d, c, ix)
	}
	return u
}

// viewLacks tells which keys and aggregates the query needs, and a view does not have.
func viewLacks(d *planner.Decision, c *planner.Choice, ix *index.Snapshot) (detail, remedy string) {
	_, lacks := c.Grouping().Answer(&ix.Definition, c.Demand)
	p, remedy := newPrinter(d), "a view that has them too"
	var texts []string
	for _, lack := range lacks {
		var text string
		switch {
		case lack.Aggregate != nil:
			return "no view can give " + lack.Aggregate.Name, "use only count, sum, min, max and avg"
		case lack.IsKey():
			text = "the key " + p.conds([]plan.Expr{lack.Value})
		default:
			text = lack.Summary + "(" + p.conds([]plan.Expr{lack.Value}) + ")"
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	for _, col := range ix.Columns() {
		if col.Expr != nil && col.Expr.Zone != "" && col.Expr.Zone != d.Plan.Query.Zone {
			remedy += ", or SET TimeZone = '" + col.Expr.Zone + "', in which it was created"
			break
		}
	}
	return "it lacks " + strings.Join(texts, ", "), remedy
}
