// Package shape keeps what is needed to plan a query again, and none of the values that it asked for.
//
//	SELECT sum(total) FROM orders WHERE day BETWEEN '2026-03-01' AND '2026-03-31'
//
// becomes the same text with NULL for each date, and the fact that a range of day kept 4% of
// orders. Whoever plans it again makes up a range of that width, so no advice can fit a constant.
package shape

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
	"github.com/dowser/dowser/types"
)

// maxSQL bounds the text of a shape.
const maxSQL = 32 << 10

// Query is the shape of a query.
type Query struct {
	// SQL has NULL in place of each value. Path and Zone are those of the session that ran it.
	SQL  string   `json:"sql"`
	Path []string `json:"path"`
	Zone string   `json:"zone"`
	// Scans are in the order of the planner's choices.
	Scans []Scan `json:"scans"`
}

// Scan is how much of one table reference the query's values kept.
type Scan struct {
	Table string `json:"table"`
	// Kept is the share of the rows that pass all conditions on this table alone.
	Kept    float64  `json:"kept"`
	Filters []Filter `json:"filters,omitempty"`
}

// Filter is what the conditions made of one column.
type Filter struct {
	Column string `json:"column"`
	// Points is the number of single values that were asked for, or zero for a range.
	Points int `json:"points,omitempty"`
	// Null is set if only NULL was.
	Null  bool    `json:"null,omitempty"`
	Share float64 `json:"share"`
}

// Of returns the shape of a query, given the schemas of its search path. It is nil
// for one that no index could serve, one that reads the past, and one that is too long.
func Of(stmt *pg.SelectStmt, query *plan.Query, params []types.Value, path []string) *Query {
	q := &Query{Path: path, Zone: query.Zone}
	for _, c := range planner.Choose(query, planner.Inputs{Params: params, Mode: planner.Off}).Choices {
		if c.Scan.Table.At != (format.At{}) {
			return nil
		}
		q.Scans = append(q.Scans, scanOf(c.Demand))
	}
	if len(q.Scans) == 0 {
		return nil
	}
	var err error
	if q.SQL, err = erase(stmt, query.Params); err != nil || len(q.SQL) > maxSQL {
		return nil
	}
	return q
}

func scanOf(d *planner.Demand) Scan {
	table := d.Scan.Table
	var rows float64
	for _, f := range table.Files {
		rows += float64(f.Live())
	}
	rows = max(rows, 1)
	scan := Scan{Table: table.Table.Name, Kept: rough(d.Rows / rows)}
	for i, col := range d.Scan.Cols {
		set := d.Predicate.Values(col)
		if !set.Narrows() {
			continue
		}
		filter := Filter{Column: table.Columns[d.Scan.Ordinals[i]].Name}
		if bounds := set.Bounds(); set.Finite() {
			filter.Points, filter.Null = max(set.Pieces(), 1), bounds.Null && len(bounds.Ranges) == 0
		}
		alone, places := d.Predicate.Restrict(d.Scan.Cols[i:i+1]), predicate.Places{col: d.Scan.Ordinals[i]}
		for _, f := range table.Files {
			filter.Share += float64(f.Live()) * alone.Share(f, places) / rows
		}
		filter.Share = rough(filter.Share)
		scan.Filters = append(scan.Filters, filter)
	}
	return scan
}

// rough keeps two digits of a share. With more, that of an open range would give its one value away.
func rough(share float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(share, 'g', 2, 64), 64)
	return rounded
}

// Open turns each erased value of a shape that has just been bound into a parameter. A
// comparison with NULL would tell the planner that no row passes, and this tells it nothing.
func Open(query *plan.Query) {
	plan.Walk(query.Root, func(n plan.Node) {
		for _, root := range plan.Exprs(n) {
			plan.WalkExpr(root, func(e plan.Expr) {
				for _, operand := range plan.Operands(e) {
					if c, ok := (*operand).(*plan.Const); ok && c.Value.IsNull() {
						*operand = &plan.Param{Typed: c.Typed, Index: len(query.Params)}
						query.Params = append(query.Params, c.T)
					}
				}
			})
		}
	})
}

// Filter returns the scan's filter on a column, or nil.
func (s *Scan) Filter(column string) *Filter {
	if i := slices.IndexFunc(s.Filters, func(f Filter) bool { return f.Column == column }); i >= 0 {
		return &s.Filters[i]
	}
	return nil
}
