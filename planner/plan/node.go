// Package plan is the bound, typed form of a query: a tree of relational
// operators over expressions, and the way chosen to read each table.
//
// Every column is a *Column that is made once, by the node that computes it.
// Expressions point at columns, so no name is ever looked up again, and a
// correlated reference is simply a pointer to a column of an enclosing query.
// The binder writes out every conversion as a Cast. Once it has returned, a
// tree is never changed, and may be planned many times with other parameters.
package plan

import (
	"iter"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Column is a value that flows between nodes.
type Column struct {
	// ID is unique within a Query.
	ID int
	// Name is for people, and need not be unique.
	Name string
	Type types.Type
}

// Query is a bound SELECT.
type Query struct {
	// Root's columns are the result's. They may hold the text of a numeric in its place.
	Root Node
	// Outputs describes those columns to the client.
	Outputs []Output
	// Params are the types of $1, $2 and so on.
	Params []types.Type
	// Zone names the time zone in which timestamps are read and written as text.
	Zone string
	// Transient is set when the tree holds something of the session or the moment, such as now() or
	// a system table. Such a tree serves one statement only.
	Transient bool
	Veil      Veil
}

// Veil says what a query reads that is kept from the role which runs it.
type Veil struct {
	// Columns is set if the role reads some relation only in part, or some table only through a view.
	Columns bool
	// View names such a view, if there is one.
	View string
	// Values is set if an expression of such a view may fail, and so quote what it was given.
	Values bool
}

// Output describes a result column.
type Output struct {
	Name string
	Type types.Type
	// TableOID and ColumnNumber place a plain column of a relation in pg_attribute, and are otherwise zero.
	TableOID     uint32
	ColumnNumber int16
}

// Node is a relational operator.
type Node interface {
	// Columns returns what the node yields, in order.
	Columns() []*Column
}

// Scan reads a table of the lake. Each reference to a table has its own.
type Scan struct {
	Table *lake.Snapshot
	// Alias is what the query calls the table, or empty.
	Alias string
	// Cols are the columns that the query uses, perhaps none. Ordinals gives
	// the place of each in Table.Columns.
	Cols     []*Column
	Ordinals []int
	// Sample, if not nil, has only some rows read. They are chosen by their places in the table's files, so no index serves.
	Sample *Sample
}

// Sample is TABLESAMPLE. Percent and Seed are float8.
type Sample struct {
	// System allows runs of adjacent rows. Otherwise each row is picked by itself.
	System        bool
	Percent, Seed Expr
}

// SystemTable is a relation whose rows the server computes.
type SystemTable struct {
	Schema, Name string
	Fields       []types.Field
	// Rows is called each time that a plan which reads the table is printed. The
	// batch lasts as long as the statement, and is read by several threads at once.
	Rows func() (types.Batch, error)
	// Call takes the place of Rows in a table that has Params. An argument that was left out is NULL.
	Params []types.Field
	Call   func(args []types.Value) (types.Batch, error)
	// Stream takes the place of either where the rows may be too many to hold. No batch is empty, or larger than the engine's.
	Stream func(StreamRequest) (iter.Seq2[types.Batch, error], error)
}

// StreamRequest says which rows of a SystemTable are needed.
type StreamRequest struct {
	Args []types.Value
	// Among has, by a field's place, values of which it must equal one. A stream may yield other rows too.
	Among map[int][]types.Value
	// From and To have, likewise, values that it is not below and not above.
	From, To map[int]types.Value
}

// SystemScan reads a SystemTable. Cols and Ordinals are as in Scan.
type SystemScan struct {
	Table    *SystemTable
	Cols     []*Column
	Ordinals []int
	// Args has an entry for each of the table's Params, which is nil if it was left out. None reads a column.
	Args []Expr
}

// Values yields the given rows.
type Values struct {
	Cols []*Column
	Rows [][]Expr
}

// Unnest yields the elements of arrays side by side, padding the shorter ones
// with NULL. Every set-returning function is an Unnest of an array.
type Unnest struct {
	Arrays []Binding
	// Ordinality, when set, numbers the rows from 1.
	Ordinality *Column
}

// Product yields every combination of its inputs' rows, and one empty row when
// there is no input. An input may refer to those before it (LATERAL). Inner
// joins are a Filter over a Product, and no input is itself a Product or Filter.
type Product struct {
	Inputs []Node
}

// Filter keeps the rows for which every condition is true. None of them is an And.
type Filter struct {
	Input Node
	Conds []Expr
}

// OuterJoin is a left or full join; a right join is a left join turned round.
// Right may refer to Left's columns. A column keeps its identity on the way
// through, though it may be NULL above the join and never below.
type OuterJoin struct {
	Full        bool
	Left, Right Node
	Conds       []Expr
}

// Binding computes a new column.
type Binding struct {
	Col  *Column
	Expr Expr
}

// Project yields only its bindings.
type Project struct {
	Input    Node
	Bindings []Binding
}

// Extend yields its input's columns and then its bindings.
type Extend struct {
	Input    Node
	Bindings []Binding
}

// Aggregate groups its input. Keys are input columns, and keep their identity.
type Aggregate struct {
	Input Node
	Keys  []*Column
	// Sets, when not nil, are the grouping sets; a key is NULL in the rows of a set that lacks it.
	Sets [][]*Column
	// Aggregates are each an *AggregateCall or a *Grouping.
	Aggregates []Binding
}

// Window yields its input's columns and then its calls, each a *WindowCall.
type Window struct {
	Input Node
	Calls []Binding
}

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Sort orders its input. Each key is a *ColumnRef. The order lasts through
// Limit and Project.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// Distinct removes duplicate rows. With On, it keeps the first row, by Order,
// of those that agree in these columns.
type Distinct struct {
	Input Node
	On    []*Column
	Order []SortKey
}

// Limit skips Offset rows and keeps Count. Either may be nil.
type Limit struct {
	Input         Node
	Count, Offset Expr
}

// SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator string

// The set operators, as SQL spells them.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// SetOp combines two inputs whose columns match Cols in place and type.
type SetOp struct {
	Op          SetOperator
	All         bool
	Left, Right Node
	Cols        []*Column
}

// CTE is a named query of a WITH clause.
type CTE struct {
	// ID is unique within a Query.
	ID   int
	Name string
	Body Node
	// Recursive is set when Body is a UNION whose right side scans the CTE.
	Recursive bool
	// Materialized is set when the query asked that Body run only once.
	Materialized bool
}

// With makes CTEs available to its input. Each CTE may scan those before it,
// and is scanned at least once.
type With struct {
	CTEs  []*CTE
	Input Node
}

// CTEScan reads a CTE. Cols match the columns of its Body in place.
type CTEScan struct {
	CTE  *CTE
	Cols []*Column
}
