package emit

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/planner/plan"
)

// supplies are the scans, of those printed so far, whose index has the values of some expressions.
type supplies []supply

type supply struct {
	*plan.Computed
	// mixed is set if the scan also yields rows of the table's files.
	mixed bool
}

// scan prints a scan, with the columns that it yields besides its own.
func (p *printer) scan(n *plan.Scan) *block {
	access := p.plan.Access[n]
	read := access.Index
	if read == nil || read.Computed == nil || access.Found == nil && len(read.Files) == 0 {
		return closed(p.scanSQL(n, access), n.Cols)
	}
	p.supplies = append(p.supplies, supply{read.Computed, len(access.Files) > 0})
	cols, held := slices.Concat(n.Cols, read.Computed.Columns()), plan.ColumnsOf(read.Held(n))
	arm := func(from string, has []*plan.Column, flag string) string {
		return "SELECT " + join(cols, ", ", func(col *plan.Column) string {
			switch {
			case col == read.Computed.Flag:
				return flag + " AS " + ColumnName(col)
			case slices.Contains(has, col):
				return ColumnName(col)
			}
			return castTo("NULL", col.Type) + " AS " + ColumnName(col)
		}) + " FROM " + from
	}
	var arms []string
	if access.Found != nil {
		arms = append(arms, arm(aliased(access.Found.Table, held), held, "true"))
	} else {
		arms = append(arms, arm("("+p.indexSQL(n, access, read.Files)+")", held, "true"))
	}
	if len(access.Files) > 0 {
		if bounds := read.Computed.Bounds; len(bounds) > 0 { // The engine cannot see them through a CASE.
			arms[0] += " WHERE " + p.exprs(bounds, " AND ")
		}
		arms = append(arms, arm("("+p.sourceSQL(n, access.Files)+")", n.Cols, "false"))
	}
	return closed(strings.Join(arms, unionAll), cols)
}

// substitute returns e with the indexes' values in place of the expressions that they stand for.
//
// For a row of the table's files the expression is still worked out where the query has it. Were that
// done in the scan, a / b would fail on a zero that a CASE or an earlier condition keeps from it.
func (s supplies) substitute(e plan.Expr) plan.Expr {
	if !s.within(e) {
		return e
	}
	own := plan.WithOperands(e, s.substitute)
	for _, from := range s {
		if col := from.Uses[e]; col != nil {
			var stored plan.Expr = &plan.ColumnRef{Col: &plan.Column{ID: col.ID, Type: e.Type()}}
			if from.mixed {
				stored = &plan.Case{Typed: plan.Typed{T: e.Type()}, Whens: []plan.When{{Cond: &plan.ColumnRef{Col: from.Flag}, Result: stored}}, Else: own}
			}
			return stored
		}
	}
	return own
}

// replaces reports whether an index's value stands for the whole of e.
func (s supplies) replaces(e plan.Expr) bool {
	return slices.ContainsFunc(s, func(from supply) bool { return from.Uses[e] != nil })
}

// within reports whether e has anything to substitute.
func (s supplies) within(e plan.Expr) bool {
	return len(s) > 0 && (s.replaces(e) || slices.ContainsFunc(plan.Operands(e), func(operand *plan.Expr) bool { return s.within(*operand) }))
}

// columns returns those of a node, and then the supplied ones that some blocks of its inputs yield.
func (s supplies) columns(n plan.Node, inputs ...*block) []*plan.Column {
	cols := slices.Clip(n.Columns())
	for _, from := range s {
		for _, b := range inputs {
			if slices.Contains(columnsOf(b.outputs), from.Flag) && !slices.Contains(cols, from.Flag) {
				cols = append(cols, from.Columns()...)
			}
		}
	}
	return cols
}

// bindings returns those of a projection, and one for each supplied column that is used above it.
func (s supplies) bindings(n *plan.Project) []plan.Binding {
	bindings := slices.Clip(n.Bindings)
	for i, from := range s {
		again := slices.ContainsFunc(s[:i], func(other supply) bool { return other.Computed == from.Computed })
		if slices.Contains(from.Through, n) && !again {
			for _, col := range from.Columns() {
				bindings = append(bindings, plan.Binding{Col: col, Expr: &plan.ColumnRef{Col: col}})
			}
		}
	}
	return bindings
}
