package plan

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// Lookup is a whole query that can be answered from the pages of one index,
// without the engine. Its steps come in the order of its fields. It holds for
// any parameter values that it admits, and for as long as its table and index are unchanged.
//
// A column is named by its position: in Columns, or after Totals, in those.
type Lookup struct {
	Scan  *Scan
	Index *index.Snapshot
	Drift index.Drift
	// Columns are those of the scan, and the expressions over them, that the index holds.
	Columns []LookupColumn
	// Keys are the index's leading keys, as far as each has a test. There is at least one.
	Keys []int
	// Tests must all pass.
	Tests []Test
	// Totals, if there are any, make one row of all.
	Totals []Total
	Order  []LookupOrder
	// Count and Offset are as in Limit.
	Count, Offset Expr
	Outputs       []int

	// Admits is set for a partial index. It tells whether, with these values, the query's conditions imply
	// the index's, which implies those that are not among Tests. If not, Otherwise may serve.
	Admits    func(params []types.Value) bool
	Otherwise *Lookup
}

// For returns the first of l and its alternatives that holds for some values, or nil. l may be nil.
func (l *Lookup) For(params []types.Value) *Lookup {
	for l != nil && l.Admits != nil && !l.Admits(params) {
		l = l.Otherwise
	}
	return l
}

// LookupColumn is a column that a Lookup reads.
type LookupColumn struct {
	Type types.Type
	// Ordinal is its place in the table, or -1 for an expression, and Place that in the index's files.
	Ordinal, Place int
}

// Test compares a column with values that are the same for every row.
type Test struct {
	Column int
	// Op is NotDistinct for IS NULL and IsDistinct for IS NOT NULL, which have no Values.
	Op CompareOp
	// Values has one entry, except that with Eq the column may equal any of
	// several. An array stands for its elements.
	Values []Expr
}

// TotalKind is an aggregate function that a Lookup computes.
type TotalKind uint8

// The kinds of total.
const (
	CountRows TotalKind = iota
	CountValues
	Sum
	Min
	Max
)

// Total is an aggregate of one column, without groups.
type Total struct {
	Kind   TotalKind
	Column int
	Type   types.Type
}

// LookupOrder is one term of a Lookup's ORDER BY.
type LookupOrder struct {
	Column                 int
	Descending, NullsFirst bool
}

// Pageable reports whether values of a type can be read straight from an index's pages.
func Pageable(t types.Type) bool {
	return t.Kind != types.Unknown && t.Kind != types.Interval && !t.Kind.IsNested()
}
