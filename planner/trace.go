package planner

import (
	"slices"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
)

// origin is the scan's column that a column is a copy of.
type origin struct {
	scan *plan.Scan
	// at is its place in the scan's Cols.
	at int
	// through are the projections that have copied it.
	through []*plan.Project
	// padded is set above an outer join that may have made it NULL.
	padded bool
	// merged is set once its rows have been grouped. Equal values, such as 0 and -0, then count as one.
	merged bool
}

// read is a place where a query needs a column's value. It lists the expressions around it, innermost first.
type read []plan.Expr

// walk traces columns to their scans, and finds the terms. It visits the nodes in the order in which rows pass through them.
func (c *computed) walk(n plan.Node) {
	with, _ := n.(*plan.With)
	for _, input := range plan.Inputs(n) {
		if c.walk(input); with != nil && input != with.Input {
			c.leave(input)
		}
	}
	switch n := n.(type) {
	case *plan.Scan:
		for i, col := range n.Cols {
			c.origins[col] = origin{scan: n, at: i}
		}
	case *plan.Project:
		c.bind(n.Bindings, n.Input, n)
	case *plan.Extend:
		c.bind(n.Bindings, n.Input)
	case *plan.Filter:
		c.conditions(n.Conds)
	case *plan.OuterJoin:
		c.conditions(n.Conds)
		if c.pad(n.Right); n.Full {
			c.pad(n.Left)
		}
	case *plan.Sort:
		for _, key := range n.Keys {
			if from, ok := c.origins[eval.Column(key.Expr)]; ok {
				c.noteRead(from, nil)
			}
		}
	default:
		for _, e := range plan.Exprs(n) {
			c.visit(e, nil)
		}
		switch n := n.(type) {
		case *plan.Aggregate:
			c.merge(n.Keys)
		case *plan.Distinct:
			c.leave(n.Input)
		case *plan.SetOp:
			c.leave(n.Left)
			c.leave(n.Right)
		}
	}
}

func (c *computed) bind(bindings []plan.Binding, input plan.Node, through ...*plan.Project) {
	cols := input.Columns() // A copy of an enclosing query's column can be NULL where that is not.
	for _, b := range bindings {
		ref, ok := b.Expr.(*plan.ColumnRef)
		if !ok || c.origins[ref.Col].scan == nil || !slices.Contains(cols, ref.Col) {
			c.visit(b.Expr, nil)
			continue
		}
		from := c.origins[ref.Col]
		from.through = slices.Concat(from.through, through)
		c.origins[b.Col] = from
	}
}

func (c *computed) pad(side plan.Node) {
	for _, col := range side.Columns() {
		if from, ok := c.origins[col]; ok {
			from.padded = true
			c.origins[col] = from
		}
	}
}

// leave ends the tracing of n's columns, all of which are read.
func (c *computed) leave(n plan.Node) {
	c.merge(n.Columns())
	c.expose(n)
}

func (c *computed) merge(cols []*plan.Column) {
	for _, col := range cols {
		if from, ok := c.origins[col]; ok {
			c.noteRead(from, nil)
			from.merged = true
			c.origins[col] = from
		}
	}
}

func (c *computed) expose(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		c.scans[n].exposed = true
	case *plan.Project:
	default:
		for _, input := range rowSources(n) {
			c.expose(input)
		}
	}
}

func (c *computed) noteRead(from origin, within read) {
	reads := &c.scans[from.scan].reads[from.at]
	*reads = append(*reads, within)
}

// conditions visits those of a join or a filter. If one equates a term with an expression over
// another scan, that becomes a term too, so that lower(a.email) = lower(b.email) is a join on columns.
func (c *computed) conditions(conds []plan.Expr) {
	for _, cond := range conds {
		c.visit(cond, nil)
		equal, ok := cond.(*plan.Compare)
		if !ok || equal.Op != plan.Eq {
			continue
		}
		left, right := c.sites[equal.Left].scan, c.sites[equal.Right].scan
		if left == nil || right == nil || left == right || c.Columns[equal.Left] == nil && c.Columns[equal.Right] == nil {
			continue
		}
		for _, side := range []plan.Expr{equal.Left, equal.Right} {
			scan := c.sites[side].scan
			if c.Columns.Of(side) == nil {
				c.scans[scan].terms = append(c.scans[scan].terms, &term{col: c.newColumn(side.Type()), uses: []plan.Expr{side}})
				c.Columns[side] = c.scans[scan].terms[len(c.scans[scan].terms)-1].col
			}
			if t := c.termFor(scan, c.Columns[side]); t != nil {
				t.joined = side
			}
		}
	}
}

// visit notes the columns that e reads, inside the given expressions, and gives it a column if it matches a pattern.
func (c *computed) visit(e plan.Expr, within read) {
	switch e := e.(type) {
	case *plan.Const, *plan.Param:
		return
	case *plan.Subquery:
		if c.walk(e.Root); e.Kind != plan.Exists {
			c.leave(e.Root)
		}
	}
	within = slices.Concat(read{e}, within)
	for _, operand := range plan.Operands(e) {
		c.visit(*operand, within)
	}
	from, col := c.siteOf(e), (*plan.Column)(nil)
	if ref, ok := e.(*plan.ColumnRef); ok && c.origins[ref.Col].scan != nil {
		c.noteRead(c.origins[ref.Col], within)
	}
	if before, seen := c.sites[e]; seen {
		// One node is in two places, and may mean one thing in each.
		if before.scan != from.scan || before.padded != from.padded || !slices.Equal(before.through, from.through) {
			c.sites[e] = origin{}
			delete(c.Columns, e)
			delete(c.own, e)
		}
		return
	}
	if c.sites[e] = from; from.scan == nil {
		return
	}
	if _, plain := e.(*plan.ColumnRef); plain {
		col = from.scan.Cols[from.at]
	} else if t := c.match(e, from.scan); t != nil {
		col, t.uses, c.Columns[e] = t.col, append(t.uses, e), t.col
	}
	if col != nil {
		c.own[e] = col
	}
}

// siteOf returns the origin of one of e's columns, if e is a value of that scan's rows alone.
func (c *computed) siteOf(e plan.Expr) (site origin) {
	var cols []*plan.Column
	pure := true
	plan.WalkExpr(e, func(e plan.Expr) {
		switch e := e.(type) {
		case *plan.ColumnRef:
			if from := c.origins[e.Col]; from.scan != nil && !from.merged && (site.scan == nil || site.scan == from.scan) {
				site, cols = from, append(cols, e.Col)
			}
		case *plan.Let:
			cols = append(cols, e.Col)
		case *plan.AggregateCall, *plan.WindowCall, *plan.Grouping:
			pure = false
		}
	})
	if site.scan == nil || !pure || !repeatable(e, cols) || site.padded && !nullWithColumns(e, c.origins) {
		return origin{}
	}
	return site
}

// nullWithColumns reports whether e is NULL when all the traced columns in it are.
func nullWithColumns(e plan.Expr, traced map[*plan.Column]origin) bool {
	return slices.ContainsFunc(append(eval.Strict(e), e), func(part plan.Expr) bool {
		ref, ok := part.(*plan.ColumnRef)
		return ok && traced[ref.Col].scan != nil
	})
}

// through returns the projections that stand between a scan and some expressions over it.
func (c *computed) through(uses map[plan.Expr]*plan.Column) (all []*plan.Project) {
	for use := range uses {
		for _, project := range c.sites[use].through {
			if !slices.Contains(all, project) {
				all = append(all, project)
			}
		}
	}
	return all
}
