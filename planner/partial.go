package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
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
	return predicate.Terms{Columns: columns}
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
				if from.scan == scan && scan.Cols[from.at] == col {
					c.Watched[copied] = true
				}
			}
		})
	}
}

// Implies reports whether an index's condition, which may be nil, is sure to be true of every row that bears on the result.
func (d *Demand) Implies(where *index.Expression) bool {
	return where == nil || index.Unchanged(where.Inputs, d.Scan.Table) && slices.ContainsFunc(bind.Patterns(where), func(cond *bind.Pattern) bool {
		return d.Predicate.Implies(d.computed.termsOf(d.Scan, cond).Proof(cond.Expr))
	})
}

// Ensures reports whether one of the query's conditions on the scan is sure to be true wherever an index's condition is.
func (d *Demand) Ensures(where *index.Expression, cond plan.Expr) bool {
	if where == nil {
		return false
	}
	proof := d.computed.Proof(cond)
	return slices.ContainsFunc(bind.Patterns(where), func(p *bind.Pattern) bool {
		return d.computed.termsOf(d.Scan, p).Of(p.Expr).Implies(proof)
	})
}
