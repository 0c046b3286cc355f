package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
)

// computed gives a column to each expression of a query that some index stores, or tests in its
// condition. The planner then treats lower(email) as one more column of the scan that email comes from.
//
// Such a column is in no node's Columns. It goes wherever the scan's rows go, until they are
// grouped or merged. An outer join makes it NULL as it does the others, so above one it stands
// only for an expression that is then NULL too, which coalesce(a, 0) is not.
type computed struct {
	predicate.Terms
	zone string
	// patterns are what is looked for over each scan, and terms what was found.
	patterns map[*plan.Scan][]*bind.Pattern
	terms    map[*plan.Scan][]*term
	// origins has the scans' columns and their copies, while the query is walked.
	origins map[*plan.Column]origin
}

// term is an expression over one scan.
type term struct {
	col *plan.Column
	// patterns are those that it matches, and uses the places where the query has it.
	patterns []*bind.Pattern
	uses     []plan.Expr
}

// origin is the scan's column that a column is a copy of.
type origin struct {
	scan *plan.Scan
	// at is its place in the scan's Cols.
	at int
	// padded is set above an outer join that may have made it NULL.
	padded bool
}

// termIDs is where the IDs of terms' columns start: above those of any query.
const termIDs = 1 << 29

// findComputed does no work unless an index has an expression or a condition.
func findComputed(q *plan.Query, in *Inputs) *computed {
	c := &computed{Terms: predicate.Terms{Params: in.Params}, zone: q.Zone}
	if in.Mode == Off || len(in.Past) == 0 && !slices.ContainsFunc(in.Indexes, hasExpressions) {
		return c
	}
	c.Columns, c.Watched = eval.Columns{}, map[*plan.Column]bool{}
	c.patterns, c.terms, c.origins = map[*plan.Scan][]*bind.Pattern{}, map[*plan.Scan][]*term{}, map[*plan.Column]origin{}
	var partial []func()
	plan.Walk(q.Root, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		if !ok || c.patterns[scan] != nil {
			return
		}
		for _, ix := range in.indexesFor(scan.Table) {
			if ix.Location != scan.Table.Location {
				continue
			}
			c.patterns[scan] = append(c.patterns[scan], patternsOf(ix)...)
			if ix.Where != nil {
				partial = append(partial, func() { c.watch(scan, ix.Where) })
			}
		}
	})
	c.walk(q.Root)
	for _, watch := range partial {
		watch()
	}
	return c
}

func hasExpressions(ix *index.Snapshot) bool {
	return ix.Where != nil || slices.ContainsFunc(ix.Keys, index.Column.Computed) || slices.ContainsFunc(ix.Included, index.Column.Computed)
}

// patternsOf returns the expressions that an index stores, and then those that its condition tests.
func patternsOf(ix *index.Snapshot) (all []*bind.Pattern) {
	for _, col := range ix.Columns() {
		if col.Expr != nil {
			all = append(all, bind.Patterns(col.Expr)...)
		}
	}
	if ix.Where != nil {
		for _, cond := range bind.Patterns(ix.Where) {
			all = append(all, testedBy(cond, cond.Expr)...)
		}
	}
	return slices.DeleteFunc(all, func(p *bind.Pattern) bool {
		_, plain := p.Expr.(*plan.ColumnRef)
		return plain
	})
}

// walk visits the nodes in the order in which rows pass through them.
func (c *computed) walk(n plan.Node) {
	for _, input := range plan.Inputs(n) {
		c.walk(input)
	}
	for _, e := range plan.Exprs(n) {
		plan.WalkExpr(e, c.visit)
	}
	switch n := n.(type) {
	case *plan.Scan:
		for i, col := range n.Cols {
			c.origins[col] = origin{scan: n, at: i}
		}
	case *plan.Project:
		c.copy(n.Bindings, n.Input)
	case *plan.Extend:
		c.copy(n.Bindings, n.Input)
	case *plan.OuterJoin:
		if c.pad(n.Right); n.Full {
			c.pad(n.Left)
		}
	case *plan.Aggregate, *plan.Distinct:
		for _, col := range n.Columns() {
			delete(c.origins, col)
		}
	}
}

func (c *computed) copy(bindings []plan.Binding, input plan.Node) {
	cols := input.Columns() // A copy of an enclosing query's column can be NULL where that is not.
	for _, b := range bindings {
		if ref, ok := b.Expr.(*plan.ColumnRef); ok && c.origins[ref.Col].scan != nil && slices.Contains(cols, ref.Col) {
			c.origins[b.Col] = c.origins[ref.Col]
		}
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

// visit gives e a column if it matches a pattern.
func (c *computed) visit(e plan.Expr) {
	switch e := e.(type) {
	case *plan.Subquery:
		c.walk(e.Root)
		return
	case *plan.ColumnRef, *plan.Const, *plan.Param:
		return
	}
	var found *term
	if from := c.firstOrigin(e); from.scan != nil && (!from.padded || c.nullWhenPadded(e)) {
		found = c.termOf(e, from.scan)
	}
	switch before, seen := c.Columns[e]; {
	case seen && (found == nil || found.col != before): // One node is used in two places, with different meanings.
		c.Columns[e] = nil
	case seen:
	case found != nil:
		c.Columns[e], found.uses = found.col, append(found.uses, e)
	default:
		c.Columns[e] = nil
	}
}

func (c *computed) firstOrigin(e plan.Expr) origin {
	if ref, ok := e.(*plan.ColumnRef); ok {
		return c.origins[ref.Col]
	}
	for _, operand := range plan.Operands(e) {
		if from := c.firstOrigin(*operand); from.scan != nil {
			return from
		}
	}
	return origin{}
}

func (c *computed) nullWhenPadded(e plan.Expr) bool {
	return slices.ContainsFunc(eval.Strict(e), func(part plan.Expr) bool {
		ref, ok := part.(*plan.ColumnRef)
		return ok && c.origins[ref.Col].padded
	})
}

// termOf returns the term that e is a use of, or nil if it matches no pattern.
func (c *computed) termOf(e plan.Expr, scan *plan.Scan) *term {
	var matched []*bind.Pattern
	for _, p := range c.patterns[scan] {
		if p.Matches(e, c.site(scan)) {
			matched = append(matched, p)
		}
	}
	if len(matched) == 0 {
		return nil
	}
	if i := slices.IndexFunc(c.terms[scan], func(t *term) bool { return slices.Equal(t.patterns, matched) }); i >= 0 {
		return c.terms[scan][i]
	}
	t := &term{col: &plan.Column{ID: termIDs + len(c.Columns), Name: "expr", Type: matched[0].Expr.Type()}, patterns: matched}
	c.terms[scan] = append(c.terms[scan], t)
	return t
}

func (c *computed) site(scan *plan.Scan) bind.Site {
	return bind.Site{Params: c.Params, Zone: c.zone, Source: func(col *plan.Column) *lake.Column {
		if from := c.origins[col]; from.scan == scan {
			return &scan.Table.Columns[scan.Ordinals[from.at]]
		}
		return nil
	}}
}

// carried returns the columns of the terms whose scans' rows n yields.
func (c *computed) carried(n plan.Node) (cols []*plan.Column) {
	if len(c.terms) == 0 {
		return nil
	}
	switch n := n.(type) {
	case *plan.Scan:
		for _, t := range c.terms[n] {
			cols = append(cols, t.col)
		}
	case *plan.With:
		return c.carried(n.Input)
	case *plan.Aggregate, *plan.Distinct, *plan.SetOp:
	default:
		for _, input := range plan.Inputs(n) {
			cols = append(cols, c.carried(input)...)
		}
	}
	return cols
}

// columns returns n's columns, and then those that it carries.
func (c *computed) columns(n plan.Node) []*plan.Column {
	return append(slices.Clip(n.Columns()), c.carried(n)...)
}

// column returns the column of a scan or of one of its terms that has a pattern's value, or nil.
func (c *computed) column(scan *plan.Scan, p *bind.Pattern, e plan.Expr) *plan.Column {
	if ref, ok := e.(*plan.ColumnRef); ok {
		input, _ := p.Input(ref.Col)
		return copyIn(scan, input)
	}
	for _, t := range c.terms[scan] {
		if slices.ContainsFunc(t.patterns, func(p *bind.Pattern) bool { return p.Expr == e }) {
			return t.col
		}
	}
	return nil
}

// copyIn returns the scan's column that a column of an index copies, or nil.
func copyIn(scan *plan.Scan, col index.Column) *plan.Column {
	for i, ordinal := range scan.Ordinals {
		if source := &scan.Table.Columns[ordinal]; source.ID == col.ID && source.Type.Equal(col.Type) {
			return scan.Cols[i]
		}
	}
	return nil
}

// Columns returns the scan's columns, and then one for each expression over them that an index stores or tests.
func (d *Demand) Columns() []*plan.Column { return d.computed.columns(d.Scan) }

// Column returns the one of Columns that has the values of an index's column, or those that it
// summarizes. It returns nil if the query has no use for them, or if their inputs have changed.
func (d *Demand) Column(stored index.Column) *plan.Column {
	if !stored.Computed() {
		return copyIn(d.Scan, stored)
	}
	if stored.Expr != nil {
		for _, p := range bind.Patterns(stored.Expr) {
			if col := d.computed.column(d.Scan, p, p.Expr); col != nil && col.Type.Equal(p.Expr.Type()) {
				return col
			}
		}
	}
	return nil
}

// Same reports whether an expression, over the scan's columns or copies of them, has the value
// of an index's column, or the one that it summarizes. The precision of a decimal may be lower.
func (d *Demand) Same(e plan.Expr, stored index.Column) bool {
	site := d.computed.site(d.Scan)
	own := site.Source
	site.Source = func(col *plan.Column) *lake.Column {
		if at := slices.Index(d.Scan.Cols, col); at >= 0 {
			return &d.Scan.Table.Columns[d.Scan.Ordinals[at]]
		}
		return own(col)
	}
	if !stored.Computed() {
		ref, ok := e.(*plan.ColumnRef)
		return ok && site.Source(ref.Col) != nil && index.CopyOf(*site.Source(ref.Col)).Same(stored)
	}
	return stored.Expr != nil && slices.ContainsFunc(bind.Patterns(stored.Expr), func(p *bind.Pattern) bool { return p.Matches(e, site) })
}
