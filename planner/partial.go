package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
	"github.com/dowser/dowser/types"
)

// testedBy returns the parts of an index's condition that a query must repeat to imply it: the values
// that it compares with constants, as lower(a) in `lower(a) = 'x'`, and any other test as a whole.
func testedBy(whole *bind.Pattern, cond plan.Expr) (parts []*bind.Pattern) {
	var subjects []plan.Expr
	for _, operand := range plan.Operands(cond) {
		if _, constant := eval.Value(*operand, nil); !constant {
			subjects = append(subjects, *operand)
		}
	}
	switch cond.(type) {
	case *plan.And, *plan.Or, *plan.Not:
		for _, part := range subjects {
			parts = append(parts, testedBy(whole, part)...)
		}
		return parts
	case *plan.Compare, *plan.In, *plan.Quantified, *plan.IsNull:
		if len(subjects) != 1 || subjects[0] != *plan.Operands(cond)[0] && !isComparison(cond) {
			break
		}
		switch kind := subjects[0].Type().Kind; {
		case eval.Column(subjects[0]) != nil && eval.Alike(kind, kind):
			return nil
		case eval.Alike(kind, kind):
			return []*bind.Pattern{whole.Part(subjects[0])}
		}
	}
	return []*bind.Pattern{whole.Part(cond)}
}

func isComparison(e plan.Expr) bool {
	_, ok := e.(*plan.Compare)
	return ok
}

// termsOf returns the terms in which an index's condition speaks of a scan's columns.
func (c *computed) termsOf(scan *plan.Scan, cond *bind.Pattern) predicate.Terms {
	columns := eval.Columns{}
	plan.WalkExpr(cond.Expr, func(e plan.Expr) {
		if col := c.column(scan, cond, e); col != nil {
			columns[e] = col
		}
	})
	return predicate.Terms{Columns: columns, Watched: c.Watched}
}

// watch has the analysis note what keeps a value from being NULL, if an index's condition asks whether it is.
func (c *computed) watch(scan *plan.Scan, where *index.Expression) {
	for _, cond := range bind.Patterns(where) {
		plan.WalkExpr(cond.Expr, func(e plan.Expr) {
			test, ok := e.(*plan.IsNull)
			if !ok {
				return
			}
			col := c.column(scan, cond, test.Arg)
			if col == nil || !eval.Alike(col.Type.Kind, col.Type.Kind) {
				return
			}
			c.Watched[col] = true
			for copied, from := range c.origins {
				if from.scan == scan && !from.merged && scan.Cols[from.at] == col {
					c.Watched[copied] = true
				}
			}
		})
	}
}

// Implies reports whether an index's condition, which may be nil, is sure to be true of every row that bears on the result.
func (d *Demand) Implies(where *index.Expression) bool {
	return where == nil || slices.ContainsFunc(d.computed.guard(d.Scan, where).proofs, d.Predicate.Implies)
}

// Ensures reports whether one of the query's conditions on the scan is sure to be true wherever an index's condition is.
func (d *Demand) Ensures(where *index.Expression, cond plan.Expr) bool {
	return where != nil && d.computed.guard(d.Scan, where).ensures(cond, d.computed.Params)
}

// guard is an index's condition, in terms of one scan.
type guard struct {
	*computed
	scan *plan.Scan
	// proofs has one for each form of the condition, and facts is what it says of the index's rows.
	proofs []predicate.Proof
	facts  predicate.Predicate
}

func (c *computed) guard(scan *plan.Scan, where *index.Expression) guard {
	g := guard{computed: c, scan: scan}
	if !index.Unchanged(where.Inputs, scan.Table) {
		return g
	}
	for _, cond := range bind.Patterns(where) {
		terms := c.termsOf(scan, cond)
		g.proofs, g.facts = append(g.proofs, terms.Proof(cond.Expr)), predicate.And(g.facts, terms.Of(cond.Expr))
	}
	return g
}

func (g guard) ensures(cond plan.Expr, params []types.Value) bool {
	return g.sites[cond].scan == g.scan && cond.Type().Kind == types.Bool && g.facts.Implies(predicate.Terms{Params: params, Columns: g.own}.Proof(cond))
}

// admits reports whether the index has every row that passes some conditions on the scan, and only rows that pass the sure ones.
func (g guard) admits(conds, sure []plan.Expr, params []types.Value) bool {
	passing := predicate.Terms{Params: params, Columns: g.own, Watched: g.Watched}.Of(&plan.And{Args: conds})
	return slices.ContainsFunc(g.proofs, passing.Implies) && every(sure, func(cond plan.Expr) bool { return g.ensures(cond, params) })
}

// matchingIn estimates how many rows of an index satisfy p.
func (d *Demand) matchingIn(ix *index.Snapshot, p predicate.Predicate) float64 {
	matching := d.matching(p)
	if ix.Where == nil {
		return matching
	}
	// The condition may be on other columns than p, or on the same.
	rows := float64(indexRows(ix))
	return min(rows, max(matching*rows/max(d.tableRows, 1), d.Rows))
}
