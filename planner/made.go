package planner

import (
	"math"
	"slices"

	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Work estimates the cost of running the plan: its scans, their joins, and
// the rows that no table holds, which cross joins and series make.
func (d *Decision) Work() float64 {
	m := madeRows{decision: d, ctes: map[*plan.CTE]float64{}}
	m.yield(d.Plan.Query.Root)
	work := m.made * probeCost
	for _, c := range d.Choices {
		work += c.Chosen.Cost.Total()
	}
	return work
}

// unknownSeries is the length taken for a series whose ends are not constant.
const unknownSeries = 100

// madeRows counts the rows that a query makes beyond those that it reads.
type madeRows struct {
	decision *Decision
	ctes     map[*plan.CTE]float64
	made     float64
}

// yield estimates how many rows n has.
func (m *madeRows) yield(n plan.Node) float64 {
	for _, sub := range plan.Subqueries(n) {
		m.yield(sub.Root)
	}
	switch n := n.(type) {
	case *plan.Scan:
		return m.decision.Choice(n).Rows
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Unnest:
		rows := 1.0
		for _, array := range n.Arrays {
			rows = max(rows, m.length(array.Expr))
		}
		m.made += rows
		return rows
	case *plan.CTEScan:
		return m.ctes[n.CTE]
	case *plan.With:
		for _, cte := range n.CTEs {
			m.ctes[cte] = m.yield(cte.Body)
		}
		return m.yield(n.Input)
	case *plan.Product:
		return m.join(n.Inputs, nil)
	case *plan.OuterJoin:
		return m.join(plan.Inputs(n), n.Conds)
	case *plan.Filter:
		if product, ok := n.Input.(*plan.Product); ok {
			return m.join(product.Inputs, n.Conds)
		}
	}
	var rows float64
	for _, input := range plan.Inputs(n) {
		rows += m.yield(input)
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return 1
		}
		return math.Sqrt(rows)
	case *plan.Limit:
		if count, known := m.number(n.Count); known {
			return min(rows, count)
		}
	}
	return rows
}

// join takes inputs that equalities link to yield as many rows as the largest of them, and multiplies the others.
func (m *madeRows) join(inputs []plan.Node, conds []plan.Expr) float64 {
	group, owner := make([]int, len(inputs)), map[*plan.Column]int{}
	for i, input := range inputs {
		group[i] = i
		for _, col := range input.Columns() {
			owner[col] = i
		}
	}
	link := func(reader plan.Expr, with int) {
		plan.WalkExpr(reader, func(e plan.Expr) {
			ref, _ := e.(*plan.ColumnRef)
			if ref == nil {
				return
			}
			if i, ok := owner[ref.Col]; ok && with < 0 {
				with = group[i]
			} else if ok {
				old := group[i]
				for j := range group {
					if group[j] == old {
						group[j] = with
					}
				}
			}
		})
	}
	for _, cond := range conds {
		plan.WalkExpr(cond, func(e plan.Expr) {
			if isEquality(e) {
				link(e, -1)
			}
		})
	}
	for i, input := range inputs { // A lateral subquery has its equalities inside it.
		if _, isSet := input.(*plan.Unnest); !isSet {
			plan.Walk(input, func(n plan.Node) {
				if filter, ok := n.(*plan.Filter); ok {
					for _, cond := range slices.DeleteFunc(slices.Clone(filter.Conds), func(e plan.Expr) bool { return !isEquality(e) }) {
						link(cond, group[i])
					}
				}
			})
		}
	}
	largest := map[int]float64{}
	for i, input := range inputs {
		largest[group[i]] = max(largest[group[i]], m.yield(input), 1)
	}
	rows, most := 1.0, 1.0
	for _, size := range largest {
		rows, most = min(rows*size, math.MaxInt64), max(most, size)
	}
	m.made += max(rows-most, 0)
	return rows
}

func isEquality(e plan.Expr) bool {
	compare, ok := e.(*plan.Compare)
	return ok && (compare.Op == plan.Eq || compare.Op == plan.NotDistinct)
}

// length estimates how many rows a set-returning call has. Only a series is taken to have many.
func (m *madeRows) length(array plan.Expr) float64 {
	call, ok := array.(*plan.Call)
	if !ok || call.Name != "generate_series" {
		return 1
	}
	bounds := []float64{0, 0, 1}
	for i, arg := range call.Args[:min(len(call.Args), len(bounds))] {
		if bounds[i], ok = m.number(arg); !ok || i == 2 && bounds[i] == 0 {
			return unknownSeries
		}
	}
	return min(max((bounds[1]-bounds[0])/bounds[2], 0)+1, math.MaxInt64)
}

// number returns a constant's value, with times and intervals in microseconds.
func (m *madeRows) number(e plan.Expr) (float64, bool) {
	v, known := eval.Value(e, m.decision.Plan.Params)
	if cast, ok := e.(*plan.Cast); ok && !known { // Rounding or a time zone matters little here.
		return m.number(cast.Arg)
	}
	switch k := v.Kind(); {
	case k.IsExact():
		unscaled, scale := v.Numeric()
		whole, _ := unscaled.Big().Float64()
		return whole / math.Pow10(scale), true
	case k == types.Date:
		return float64(v.Int()) * types.MicrosPerDay, true
	case k == types.Timestamp, k == types.TimestampTZ:
		return float64(v.Int()), true
	case k == types.Interval:
		span := v.Interval()
		return (float64(span.Months)*30+float64(span.Days))*types.MicrosPerDay + float64(span.Micros), true
	}
	return 0, false
}
