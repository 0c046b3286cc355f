package plan

import "slices"

// Bound returns the columns that the bindings compute.
func Bound(bindings []Binding) []*Column {
	cols := make([]*Column, len(bindings))
	for i, b := range bindings {
		cols[i] = b.Col
	}
	return cols
}

// Columns implements Node.
func (n *Scan) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *SystemScan) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *Values) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *Unnest) Columns() []*Column {
	if n.Ordinality == nil {
		return Bound(n.Arrays)
	}
	return append(Bound(n.Arrays), n.Ordinality)
}

// Columns implements Node.
func (n *Product) Columns() []*Column {
	var cols []*Column
	for _, input := range n.Inputs {
		cols = append(cols, input.Columns()...)
	}
	return cols
}

// Columns implements Node.
func (n *Filter) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *OuterJoin) Columns() []*Column { return slices.Concat(n.Left.Columns(), n.Right.Columns()) }

// Columns implements Node.
func (n *Project) Columns() []*Column { return Bound(n.Bindings) }

// Columns implements Node.
func (n *Extend) Columns() []*Column { return slices.Concat(n.Input.Columns(), Bound(n.Bindings)) }

// Columns implements Node.
func (n *Aggregate) Columns() []*Column { return slices.Concat(n.Keys, Bound(n.Aggregates)) }

// Columns implements Node.
func (n *Window) Columns() []*Column { return slices.Concat(n.Input.Columns(), Bound(n.Calls)) }

// Columns implements Node.
func (n *Sort) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Distinct) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Limit) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *SetOp) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *With) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *CTEScan) Columns() []*Column { return n.Cols }
