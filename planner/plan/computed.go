package plan

import (
	"reflect"
	"slices"
)

// Computed tells which of a query's expressions an index has the values of, so that they are
// not worked out for its rows. In those rows, the scan's columns that the index lacks are NULL.
type Computed struct {
	// Flag is true in the index's rows, and false in those of the table's files.
	Flag *Column
	// Values are columns that the scan yields besides its own. They are NULL where Flag is not true.
	Values []Held
	// Uses gives an expression one of Values, or Flag if the index's condition makes it true.
	Uses map[Expr]*Column
	// Bounds are conditions on Values that the rows that matter pass.
	Bounds []Expr
	// Through are the projections that stand between the scan and some use.
	Through []*Project
}

// Held is a column that is read from an index, and its place in the index's files.
type Held struct {
	Col   *Column
	Place int
}

// Columns returns what a scan yields besides its own columns.
func (c *Computed) Columns() []*Column { return append(ColumnsOf(c.Values), c.Flag) }

// Held returns all that a scan reads from the index's files, but for the lineage.
func (r *IndexRead) Held(scan *Scan) (held []Held) {
	for i, col := range scan.Cols {
		if place := IndexPlace(r.Index, scan.Table.Columns[scan.Ordinals[i]]); place >= 0 {
			held = append(held, Held{col, place})
		}
	}
	if r.Computed != nil {
		held = append(held, r.Computed.Values...)
	}
	return held
}

// ColumnsOf returns the columns without their places.
func ColumnsOf(held []Held) []*Column {
	cols := make([]*Column, len(held))
	for i, h := range held {
		cols[i] = h.Col
	}
	return cols
}

// PlacesOf returns the places without their columns.
func PlacesOf(held []Held) []int {
	places := make([]int, len(held))
	for i, h := range held {
		places[i] = h.Place
	}
	return places
}

// WithOperands returns a copy of e in which each operand is what change makes of it.
func WithOperands(e Expr, change func(Expr) Expr) Expr {
	copied := reflect.New(reflect.TypeOf(e).Elem())
	copied.Elem().Set(reflect.ValueOf(e).Elem())
	switch e = copied.Interface().(Expr); e := e.(type) {
	case *In:
		e.List = slices.Clone(e.List)
	case *And:
		e.Args = slices.Clone(e.Args)
	case *Or:
		e.Args = slices.Clone(e.Args)
	case *Case:
		e.Whens = slices.Clone(e.Whens)
	case *Call:
		e.Args = slices.Clone(e.Args)
	case *AggregateCall:
		e.Args, e.Order = slices.Clone(e.Args), slices.Clone(e.Order)
	case *WindowCall:
		e.Args, e.Partition, e.Order = slices.Clone(e.Args), slices.Clone(e.Partition), slices.Clone(e.Order)
		if e.Frame != nil {
			e.Frame = new(*e.Frame)
		}
	}
	for _, operand := range Operands(e) {
		*operand = change(*operand)
	}
	return e
}

// KeyExpr returns the query's expression for the probe's key.
func (p *Probe) KeyExpr() Expr {
	if computed, ok := p.Rows.(*Extend); ok && computed.Bindings[0].Col == p.Key {
		return computed.Bindings[0].Expr
	}
	return &ColumnRef{Col: p.Key}
}
