package rollup

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/plan"
)

// Wanted returns a view that answers the grouping whatever constants its conditions have, if there can be one.
// The keys of its conditions come first, so that they prune.
func (g *Grouping) Wanted(m Matcher) (index.Definition, bool) {
	view := index.Definition{Kind: index.View, Table: g.Scan.Table.Table, Included: []index.Column{RowCount}}
	for _, n := range slices.Backward(g.path) {
		if filter, ok := n.(*plan.Filter); ok {
			for _, cond := range filter.Conds {
				g.addKeys(&view, g.inline(cond), true)
			}
		}
	}
	for _, key := range g.shape.Keys {
		g.addKeys(&view, g.inline(ref(key)), false)
	}
	_, lacks := g.Answer(&view, m)
	for _, lack := range lacks {
		if lack.IsKey() {
			g.addKeys(&view, lack.Value, false)
		} else if lack.Value != nil {
			g.addPartial(&view, lack.Summary, lack.Value)
		}
	}
	answer, _ := g.Answer(&view, m)
	return view, answer != nil
}

// Completed returns a view with those summaries added that the grouping needs and that it can store.
func (g *Grouping) Completed(view index.Definition, m Matcher) index.Definition {
	view.Included = slices.Clone(view.Included)
	_, lacks := g.Answer(&view, m)
	for _, lack := range lacks {
		if !lack.IsKey() && lack.Value != nil {
			g.addSummary(&view, lack.Summary, lack.Value)
		}
	}
	return view
}

// addKeys adds e as a key, or else its largest parts that can be. The constants of a test are left out.
func (g *Grouping) addKeys(view *index.Definition, e plan.Expr, tested bool) {
	e = unwidened(e)
	var scanned, constants bool
	plan.WalkExpr(e, func(e plan.Expr) {
		r, isColumn := e.(*plan.ColumnRef)
		_, isConstant := e.(*plan.Const)
		scanned, constants = scanned || isColumn && slices.Contains(g.Scan.Cols, r.Col), constants || isConstant
	})
	if !scanned {
		return
	}
	var whole bool
	switch e := e.(type) {
	case *plan.And, *plan.Or, *plan.Not:
	case *plan.Compare, *plan.In, *plan.Like, *plan.Quantified:
		whole, tested = !tested || !constants, false
	case *plan.Cast: // A date stays one, though it is compared with timestamps.
		whole = !isTime(e) || !isTime(e.Arg) || e.T.Kind < e.Arg.Type().Kind
	default:
		whole = true
	}
	if whole {
		if key, ok := bind.Unbind(e, g.Scan, g.zone); ok && !key.Type.Kind.IsNested() {
			view.Keys = With(view.Keys, key)
			return
		}
	}
	for _, operand := range plan.Operands(e) {
		g.addKeys(view, *operand, tested)
	}
}

// addPartial adds a summary of e, or else keys for the conditions of a CASE and summaries of its arms.
func (g *Grouping) addPartial(view *index.Definition, summary string, e plan.Expr) {
	if g.addSummary(view, summary, unwidened(e)) {
		return
	}
	if choice, ok := unwidened(e).(*plan.Case); ok {
		for _, when := range choice.Whens {
			g.addKeys(view, when.Cond, true)
			g.addPartial(view, summary, when.Result)
		}
		g.addPartial(view, summary, choice.Else)
	}
}

func (g *Grouping) addSummary(view *index.Definition, summary string, e plan.Expr) bool {
	values, ok := bind.Unbind(e, g.Scan, g.zone)
	if !ok || len(values.Inputs()) == 0 {
		return false
	}
	for _, summary := range Summaries(summary) {
		c := values.Summarized(summary)
		if c.Type, ok = SummaryType(summary, c.Type); ok {
			view.Included = With(view.Included, c)
		}
	}
	return ok
}

// With returns columns, which it may change, followed by those of more that are not among them.
func With(columns []index.Column, more ...index.Column) []index.Column {
	for _, c := range more {
		if !slices.ContainsFunc(columns, c.Same) {
			columns = append(columns, c)
		}
	}
	return columns
}
