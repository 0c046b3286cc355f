package planner

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
)

// analysis finds the demand on each scan by walking down the query with two predicates:
//
//   - needed: rows of the node that fail it do not matter. The result stays the
//     same if such rows vanish, or appear, as they do when an outer join loses a match.
//   - outer: it holds for the columns of enclosing queries whenever the node's
//     rows matter. Those columns are constants here, so no node stops it.
type analysis struct {
	*computed
	demands []*Demand
	// cteNeeds gathers what each scan of a CTE needs, in the columns of its body.
	cteNeeds   map[*plan.CTE][]predicate.Predicate
	conditions map[plan.Expr]predicate.Predicate
	guarantees map[plan.Node]predicate.Predicate
	graph      joinGraph
	// traced is set in the analysis that finds each Driver, and has the columns that could be one.
	traced map[*plan.Column]bool
}

func newAnalysis(c *computed) *analysis {
	return &analysis{
		computed:   c,
		cteNeeds:   map[*plan.CTE][]predicate.Predicate{},
		conditions: map[plan.Expr]predicate.Predicate{},
		guarantees: map[plan.Node]predicate.Predicate{},
	}
}

func analyze(q *plan.Query, c *computed) ([]*Demand, []*Equijoin) {
	a := newAnalysis(c)
	a.push(q.Root, anyRow, anyRow)
	equijoins := a.graph.resolve(q.Root, a.demands, c.Columns)
	for _, d := range a.demands {
		d.estimate()
	}
	return a.demands, equijoins
}

// anyRow is the predicate that says nothing.
var anyRow predicate.Predicate

func (a *analysis) push(n plan.Node, needed, outer predicate.Predicate) {
	switch n := n.(type) {
	case *plan.Scan:
		a.scan(n, needed.Restrict(a.columns(n)))
	case *plan.Filter:
		a.filter(n, needed, outer)
		return
	case *plan.Product:
		var earlier []*plan.Column
		for _, input := range n.Inputs {
			cols := a.columns(input)
			a.push(input, needed.Restrict(cols), predicate.And(outer, needed.Restrict(earlier)))
			earlier = append(earlier, cols...)
		}
	case *plan.OuterJoin:
		a.outerJoin(n, needed, outer)
	case *plan.Project:
		a.push(n.Input, needed.Transfer(a.sources(n.Bindings, a.carried(n))), outer)
	case *plan.Extend:
		a.push(n.Input, needed.Transfer(a.sources(n.Bindings, a.columns(n.Input))), outer)
	case *plan.Aggregate:
		// With grouping sets a row also counts towards totals in which its key is NULL.
		a.push(n.Input, when(n.Sets == nil, needed.Restrict(n.Keys)), outer)
	case *plan.Sort:
		a.push(n.Input, needed, outer)
	case *plan.Distinct:
		a.push(n.Input, when(len(n.On) == 0, needed), outer)
	case *plan.SetOp:
		a.push(n.Left, needed.Transfer(byPlace(n.Cols, n.Left.Columns())), outer)
		a.push(n.Right, needed.Transfer(byPlace(n.Cols, n.Right.Columns())), outer)
	case *plan.With:
		a.push(n.Input, needed, outer)
		for _, cte := range slices.Backward(n.CTEs) { // Only later CTEs can scan this one.
			needs := a.cteNeeds[cte]
			a.push(cte.Body, when(!cte.Recursive && len(needs) > 0, predicate.Or(needs...)), outer)
		}
	case *plan.CTEScan:
		if !n.CTE.Recursive {
			a.cteNeeds[n.CTE] = append(a.cteNeeds[n.CTE], needed.Transfer(byPlace(n.Cols, n.CTE.Body.Columns())))
		}
	default:
		// Below a Limit or a Window, any row may change what becomes of the others.
		for _, input := range plan.Inputs(n) {
			a.push(input, anyRow, outer)
		}
	}
	for _, sub := range plan.Subqueries(n) {
		a.push(sub.Root, anyRow, predicate.And(outer, a.enclosing(n)))
	}
}

func when(legal bool, p predicate.Predicate) predicate.Predicate {
	if legal {
		return p
	}
	return anyRow
}

func (a *analysis) scan(n *plan.Scan, needed predicate.Predicate) {
	// A subquery can be reached twice, as in `(SELECT …) BETWEEN a AND b`.
	if i := slices.IndexFunc(a.demands, func(d *Demand) bool { return d.Scan == n }); i >= 0 {
		a.demands[i].Predicate = predicate.Or(a.demands[i].Predicate, needed)
		return
	}
	a.demands = append(a.demands, &Demand{Scan: n, Predicate: needed, computed: a.computed})
}

func (a *analysis) filter(n *plan.Filter, needed, outer predicate.Predicate) {
	equal, cols := a.equalitiesOf(n.Conds), a.columns(n)
	own := predicate.And(a.allTrue(n.Conds), a.guarantee(n.Input), outer)
	facts := predicate.And(own, needed).Transfer(equal.class)
	a.push(n.Input, facts.Restrict(cols), outer)
	a.graph.addFilter(n, equal, cols)
	for _, cond := range n.Conds {
		if a.conditions[cond].IsTrue() {
			a.graph.opaque = append(a.graph.opaque, cond)
		}
	}

	subqueries := plan.Subqueries(n)
	if len(subqueries) == 0 {
		return
	}
	// What a subquery yields for a row that the filter drops anyway does not matter.
	outer = predicate.And(outer, own.Transfer(equal.class).Restrict(cols))
	for _, sub := range subqueries {
		a.graph.addEqualities(a.equalitiesOf([]plan.Expr{sub}), nil)
		a.push(sub.Root, when(a.isSemijoin(sub, n), facts.Restrict(sub.Root.Columns())), outer)
	}
}

// isSemijoin reports whether sub is `x IN (SELECT …)`, and is used only as a
// whole condition of the filter. Under NOT or OR, or tested for NULL, rows that
// equal no x would still matter.
func (a *analysis) isSemijoin(sub *plan.Subquery, n *plan.Filter) bool {
	if left, _ := a.equality(sub); left == nil {
		return false
	}
	uses := 0
	for _, other := range plan.Subqueries(n) {
		if other == sub {
			uses++
		}
	}
	return uses == 1 && slices.Contains(n.Conds, plan.Expr(sub))
}

// outerJoin keeps every row of a preserved side whatever ON says, so ON never
// prunes that side. And taking a row from a nullable side can put a row of NULLs
// in its place, which `WHERE u.id = 7 OR u.id IS NULL` would let through; so
// what is needed above reaches that side only if it rejects a row of NULLs.
func (a *analysis) outerJoin(n *plan.OuterJoin, needed, outer predicate.Predicate) {
	leftCols, rightCols := a.columns(n.Left), a.columns(n.Right)
	left, right := needed.Restrict(leftCols), needed.Restrict(rightCols)
	equal := a.equalitiesOf(n.Conds)
	if n.Full {
		a.graph.addEqualities(equal, nil)
		a.push(n.Left, when(left.RejectsNulls(), left), outer)
		a.push(n.Right, when(right.RejectsNulls(), right), outer)
		return
	}
	a.graph.addEqualities(equal, rightCols)
	inner := right.RejectsNulls() // Then only rows that have a match matter.
	matched := predicate.And(a.allTrue(n.Conds), a.guarantee(n.Left), outer, left, when(inner, needed)).Transfer(equal.class)
	if inner {
		left = matched.Restrict(leftCols)
	}
	a.push(n.Left, left, outer)
	a.push(n.Right, matched.Restrict(rightCols), predicate.And(outer, left))
}

// allTrue returns what follows from all of conds being true.
func (a *analysis) allTrue(conds []plan.Expr) predicate.Predicate {
	all := make([]predicate.Predicate, len(conds))
	for i, cond := range conds {
		p, ok := a.conditions[cond]
		if !ok {
			p = a.Of(cond)
			if sub, ok := cond.(*plan.Subquery); ok && sub.Kind == plan.Any {
				p = a.guarantee(sub.Root) // It speaks of the row that matched.
			} else if ok && sub.Kind == plan.Exists && a.traced != nil {
				p = a.witnessed(sub.Root)
			}
			a.conditions[cond] = p
		}
		all[i] = p
	}
	return predicate.And(all...)
}

// guarantee returns a predicate on n's columns that all of its rows satisfy, whatever the tables hold.
func (a *analysis) guarantee(n plan.Node) predicate.Predicate {
	p, ok := a.guarantees[n]
	if ok {
		return p
	}
	switch n := n.(type) {
	case *plan.Scan:
		p = a.ownKeys(n)
	case *plan.Filter:
		p = predicate.And(a.allTrue(n.Conds), a.guarantee(n.Input)).Transfer(a.equalitiesOf(n.Conds).class).Restrict(a.columns(n))
	case *plan.Product:
		for _, input := range n.Inputs {
			p = predicate.And(p, a.guarantee(input))
		}
	case *plan.OuterJoin:
		p = when(!n.Full, a.guarantee(n.Left))
	case *plan.Project:
		p = a.guarantee(n.Input).Transfer(a.copies(n.Bindings, a.carried(n)))
	case *plan.Extend:
		p = predicate.And(a.guarantee(n.Input), a.guarantee(n.Input).Transfer(a.copies(n.Bindings, nil)))
	case *plan.Aggregate:
		// Without keys, or with grouping sets, there can be a row even when the input has none.
		p = when(n.Sets == nil && len(n.Keys) > 0, a.guarantee(n.Input).Restrict(n.Keys))
	case *plan.Window, *plan.Sort, *plan.Limit:
		p = a.guarantee(plan.Inputs(n)[0])
	case *plan.Distinct:
		p = a.guarantee(n.Input).Restrict(n.Columns())
	case *plan.With:
		p = a.guarantee(n.Input)
	}
	a.guarantees[n] = p
	return p
}

// columnMap gives, for a column, others that have the same value.
type columnMap = func(*plan.Column) []*plan.Column

// sources maps each bound column to the one that it copies, and each of kept to itself.
func (a *analysis) sources(bindings []plan.Binding, kept []*plan.Column) columnMap {
	return func(col *plan.Column) []*plan.Column {
		if i := slices.IndexFunc(bindings, func(b plan.Binding) bool { return b.Col == col }); i >= 0 {
			if source := a.Columns.Of(bindings[i].Expr); source != nil {
				return []*plan.Column{source}
			}
			return nil
		}
		return byPlace(kept, kept)(col)
	}
}

// copies maps a column to the bound columns that copy it, and each of kept to itself too.
func (a *analysis) copies(bindings []plan.Binding, kept []*plan.Column) columnMap {
	return func(col *plan.Column) (found []*plan.Column) {
		if slices.Contains(kept, col) {
			found = append(found, col)
		}
		for _, b := range bindings {
			if a.Columns.Of(b.Expr) == col {
				found = append(found, b.Col)
			}
		}
		return found
	}
}

// byPlace maps each of from to the column at the same place in to.
func byPlace(from, to []*plan.Column) columnMap {
	return func(col *plan.Column) []*plan.Column {
		if i := slices.Index(from, col); i >= 0 {
			return to[i : i+1]
		}
		return nil
	}
}
