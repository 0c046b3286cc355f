package emit

import (
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

const (
	// The engine expects any condition to drop this share of a scan's rows.
	assumedLoss = 0.8
	// minBallast is the fewest rows whose place in a join matters.
	minBallast = 50_000
)

// ballast returns a further arm for a union, or nothing. The arm has no rows, but claims those that the engine
// wrongly takes the test for deleted rows to drop. Without it, a join would hash the larger of two tables.
func (p *printer) ballast(cols []*plan.Column, tested int64) string {
	if tested < minBallast || len(p.plan.Access) < 2 || len(cols) == 0 {
		return ""
	}
	values := join(cols, ", ", func(col *plan.Column) string { return castTo("v0", col.Type) })
	return unionAll + "SELECT " + values + " FROM " + duckdb.Ballast(p.ctx, int(assumedLoss*float64(tested)))
}

// testedRows estimates how many rows pass the test for deleted ones, in those of the files that need it.
func testedRows(files []*lake.File) (rows int64) {
	for _, f := range files {
		switch {
		case f.Deleted == nil:
		case f.Copy != nil:
			rows += min(f.Copy.Rows, f.Live())
		default:
			rows += f.Live()
		}
	}
	return rows
}
