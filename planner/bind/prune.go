package bind

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

// pruner removes what a query computes and never uses. It visits each reader
// of a column before the node that makes the column.
type pruner struct {
	used  map[*plan.Column]bool
	scans map[*plan.CTE][]*plan.CTEScan
}

func prune(root plan.Node) plan.Node {
	p := &pruner{used: map[*plan.Column]bool{}, scans: map[*plan.CTE][]*plan.CTEScan{}}
	return p.whole(root)
}

// whole prunes a node all of whose columns are used.
func (p *pruner) whole(n plan.Node) plan.Node {
	p.mark(n.Columns())
	return p.node(n)
}

func (p *pruner) node(n plan.Node) plan.Node {
	p.dropUnused(n)
	for _, e := range plan.Exprs(n) {
		plan.WalkExpr(e, p.visit)
	}
	switch n := n.(type) {
	case *plan.Product:
		for i := range slices.Backward(n.Inputs) {
			n.Inputs[i] = p.node(n.Inputs[i])
		}
		return product(n.Inputs...)
	case *plan.Filter:
		return filter(p.node(n.Input), n.Conds)
	case *plan.OuterJoin:
		n.Right = p.node(n.Right)
		n.Left = p.node(n.Left)
	case *plan.Project:
		n.Input = p.node(n.Input)
	case *plan.Extend:
		return extend(p.node(n.Input), n.Bindings)
	case *plan.Aggregate:
		p.mark(n.Keys)
		n.Input = p.node(n.Input)
	case *plan.Window:
		if n.Input = p.node(n.Input); len(n.Calls) == 0 {
			return n.Input
		}
	case *plan.Sort:
		n.Input = p.node(n.Input)
	case *plan.Limit:
		n.Input = p.node(n.Input)
	case *plan.Distinct:
		if p.mark(n.On); n.On == nil {
			p.mark(n.Columns())
		}
		n.Input = p.node(n.Input)
	case *plan.SetOp:
		p.setOp(n)
	case *plan.With:
		return p.with(n)
	case *plan.CTEScan:
		p.scans[n.CTE] = append(p.scans[n.CTE], n)
	}
	return n
}

func (p *pruner) dropUnused(n plan.Node) {
	unused := func(b plan.Binding) bool { return !p.used[b.Col] }
	switch n := n.(type) {
	case *plan.Scan:
		keep := p.usedAmong(n.Cols)
		n.Cols, n.Ordinals = kept(n.Cols, keep), kept(n.Ordinals, keep)
	case *plan.SystemScan:
		keep := p.usedAmong(n.Cols)
		n.Cols, n.Ordinals = kept(n.Cols, keep), kept(n.Ordinals, keep)
	case *plan.Project:
		n.Bindings = slices.DeleteFunc(n.Bindings, unused)
	case *plan.Extend:
		n.Bindings = slices.DeleteFunc(n.Bindings, unused)
	case *plan.Aggregate:
		n.Aggregates = slices.DeleteFunc(n.Aggregates, unused)
	case *plan.Window:
		n.Calls = slices.DeleteFunc(n.Calls, unused)
	}
}

func (p *pruner) visit(e plan.Expr) {
	switch e := e.(type) {
	case *plan.ColumnRef:
		p.used[e.Col] = true
	case *plan.Subquery:
		if e.Kind != plan.Exists {
			p.mark(e.Root.Columns())
		}
		e.Root = p.node(e.Root)
	}
}

// setOp keeps every column but under UNION ALL, since the others compare whole rows.
func (p *pruner) setOp(n *plan.SetOp) {
	if !isUnionAll(n) {
		p.mark(n.Cols)
	}
	keep := p.usedAmong(n.Cols)
	p.mark(kept(n.Left.Columns(), keep))
	p.mark(kept(n.Right.Columns(), keep))
	n.Cols = kept(n.Cols, keep)
	n.Left, n.Right = p.node(n.Left), p.node(n.Right)
}

func (p *pruner) with(n *plan.With) plan.Node {
	n.Input = p.node(n.Input)
	for i, cte := range slices.Backward(n.CTEs) {
		scans := p.scans[cte]
		switch {
		case len(scans) == 0:
			n.CTEs = slices.Delete(n.CTEs, i, i+1)
		case cte.Recursive:
			cte.Body = p.whole(cte.Body)
		default:
			keep := make([]bool, len(scans[0].Cols))
			for _, scan := range scans {
				for c, used := range p.usedAmong(scan.Cols) {
					keep[c] = keep[c] || used
				}
			}
			for _, scan := range scans {
				scan.Cols = kept(scan.Cols, keep)
			}
			p.mark(kept(cte.Body.Columns(), keep))
			cte.Body = p.node(cte.Body)
		}
	}
	if len(n.CTEs) == 0 {
		return n.Input
	}
	return n
}

func (p *pruner) mark(cols []*plan.Column) {
	for _, col := range cols {
		p.used[col] = true
	}
}

func (p *pruner) usedAmong(cols []*plan.Column) []bool {
	keep := make([]bool, len(cols))
	for i, col := range cols {
		keep[i] = p.used[col]
	}
	return keep
}

func kept[T *plan.Column | int](all []T, keep []bool) []T {
	var rest []T
	for i, v := range all {
		if keep[i] {
			rest = append(rest, v)
		}
	}
	return rest
}
