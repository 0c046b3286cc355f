package index

import (
	"fmt"
	"slices"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Column is a column of an index's files: a copy of one of the table's, or computed from those.
type Column struct {
	// ID is the lake.Column's ID, and empty in a computed column. An index can
	// stand in for a table's column only when both ID and Type match.
	ID   string
	Name string
	Type types.Type
	// Expr is a computed column's value in each row of the table. Only a count of rows is computed without one.
	Expr *Expression
	// Summary, if not empty, names what the index's kind makes of the values of many rows, such as "sum".
	Summary string
}

// Expression is a value computed from one row of a table. It never changes.
type Expression struct {
	// SQL is in PostgreSQL's syntax, with $1 for the first of Inputs, and so on.
	SQL    string
	Inputs []Column
	// Zone names the time zone that the value depends on, if it does.
	Zone string
}

// CopyOf returns the column that copies one of a table's.
func CopyOf(c lake.Column) Column { return Column{ID: c.ID, Name: c.Name, Type: c.Type} }

// Computed reports whether the column is anything but a copy of one of the table's.
func (c Column) Computed() bool { return c.Expr != nil || c.Summary != "" }

// Summarized returns the column that holds a summary of c's values. It still has c's type.
func (c Column) Summarized(summary string) Column {
	if !c.Computed() {
		c = Column{Name: c.Name, Type: c.Type, Expr: &Expression{SQL: "$1", Inputs: []Column{c}}}
	}
	c.Summary = summary
	return c
}

// Inputs returns the table's columns that c is made from.
func (c Column) Inputs() []Column {
	switch {
	case c.Expr != nil:
		return c.Expr.Inputs
	case c.Computed():
		return nil
	}
	return []Column{c}
}

// Same reports whether two columns hold the same values, whatever their names.
func (c Column) Same(other Column) bool {
	return c.ID == other.ID && c.Type.Equal(other.Type) && c.Summary == other.Summary && c.Expr.Same(other.Expr)
}

// Same reports whether two expressions, which may be nil, are written alike over the same columns.
func (e *Expression) Same(other *Expression) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.SQL == other.SQL && e.Zone == other.Zone && slices.EqualFunc(e.Inputs, other.Inputs, Column.Same)
}

// Ordinal returns the place in a table of the column that c copies, if that still has the same values and type, or -1.
func (c Column) Ordinal(table *lake.Snapshot) int {
	return slices.IndexFunc(table.Columns, func(t lake.Column) bool { return t.ID == c.ID && t.Type.Equal(c.Type) })
}

// Successor returns the place in a table of the column that c copies, even if that has changed since, or -1.
func (c Column) Successor(table *lake.Snapshot) int {
	return slices.IndexFunc(table.Columns, func(t lake.Column) bool { return !c.Computed() && t.Is(c.ID) })
}

// Unchanged reports whether a table has all of some columns, with the same values and types.
func Unchanged(inputs []Column, table *lake.Snapshot) bool {
	return !slices.ContainsFunc(inputs, func(c Column) bool { return c.Ordinal(table) < 0 })
}

// Loss says that a table lacks the column, which may have been dropped and added again.
func (c Column) Loss(table *lake.Snapshot) string {
	loss := fmt.Sprintf(`is no longer in table "%s"`, table.Table.Name)
	if slices.ContainsFunc(table.Columns, func(t lake.Column) bool { return t.Name == c.Name }) {
		loss += ", though another has its name"
	}
	return loss
}

// withInputs returns the column made from other inputs.
func (c Column) withInputs(change func(Column) Column) Column {
	if !c.Computed() {
		return change(c)
	}
	c.Expr = c.Expr.withInputs(change)
	return c
}

func (e *Expression) withInputs(change func(Column) Column) *Expression {
	if e == nil {
		return nil
	}
	changed := *e
	changed.Inputs = withInputs(e.Inputs, change)
	return &changed
}

func withInputs(columns []Column, change func(Column) Column) []Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		columns[i] = c.withInputs(change)
	}
	return columns
}
