package plan

// Rollup is how a grouping is computed from the groups of a materialized view, in place of the rows of one Scan.
type Rollup struct {
	// Replaces is an Aggregate, or a Distinct without On.
	Replaces Node
	// Stored and Appended yield the same columns: the grouping's keys, and what each row adds to its aggregates.
	// Stored reads Groups. Appended reads the Scan, which then has only the files that the view has not seen.
	Stored, Appended *Project
	Groups           *ViewScan
	// Merge groups the rows of both. It has no Input.
	Merge Aggregate
	// Results compute the aggregates of Replaces from those of Merge.
	Results []Binding
}

// Mean names the Call that gives what avg would, from a sum and a count.
const Mean = "mean"

// ViewScan reads the groups of the view in a Scan's Access. It is found only in a Rollup.
type ViewScan struct {
	Scan *Scan
	// Places gives the place of each of Cols in the view's files.
	Cols   []*Column
	Places []int
}

// Columns implements Node.
func (n *ViewScan) Columns() []*Column { return n.Cols }

// Rollup returns how the access serves the grouping above its scan, or nil if it yields the table's rows.
func (a *Access) Rollup() *Rollup {
	if a.Index == nil {
		return nil
	}
	return a.Index.Rollup
}
