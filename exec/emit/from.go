package emit

import (
	"cmp"
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

// product prints its inputs as one FROM list, so that the engine is free to order the joins.
func (p *printer) product(n *plan.Product) *block {
	b := &block{}
	add := func(table string, cols []*plan.Column) {
		if b = b.upTo(fromStage); b.from != "" {
			b.from += ", "
		}
		b.from, b.outputs = b.from+table, append(b.outputs, passing(cols)...)
	}
	pairs := p.plan.BucketJoins[n]
	printed := make([]bool, len(pairs))
	for _, input := range n.Inputs {
		pair := slices.IndexFunc(pairs, func(j *plan.BucketJoin) bool { return input == j.Left || input == j.Right })
		rows, isUnnest := input.(*plan.Unnest)
		switch {
		case isUnnest && len(b.outputs) > 0 && !isConstant(rows):
			b = p.unnest(b, rows)
		case pair < 0:
			inner := p.node(input)
			add(inner.table(), p.supplies.columns(input, inner))
		case !printed[pair]:
			printed[pair] = true
			add("("+p.bucketJoinSQL(pairs[pair])+")", slices.Concat(pairs[pair].Left.Cols, pairs[pair].Right.Cols))
		}
	}
	return b
}

func (p *printer) outerJoin(n *plan.OuterJoin) *block {
	keyword := " LEFT JOIN "
	if n.Full {
		keyword = " FULL JOIN "
	}
	var sides []*block
	side := func(side plan.Node) string {
		b := p.node(side)
		sides = append(sides, b)
		if _, isList := side.(*plan.Product); isList {
			return "(" + b.String() + ")"
		}
		return b.table()
	}
	from := "(" + side(n.Left) + keyword + side(n.Right) + " ON " + cmp.Or(p.conditions(n.Conds), "true") + ")"
	return reading(from, p.supplies.columns(n, sides...))
}

// unnest adds the arrays' elements to each row of b. Done in the select list,
// this keeps their order and needs no join.
func (p *printer) unnest(b *block, n *plan.Unnest) *block {
	if call, ok := n.Arrays[0].Expr.(*plan.Call); ok && call.Name == "generate_series" && p.isNativeSeries(call) && isConstant(n) && len(n.Columns()) == 1 {
		// As a table function the series is never held in memory.
		col := n.Arrays[0].Col
		series := output{col: col, sql: castTo("generate_series", col.Type)}
		return &block{stage: selectStage, outputs: []output{series}, from: "generate_series(" + p.seriesArgs(call) + ")"}
	}
	b = b.upTo(whereStage)
	b.stage = selectStage
	for _, array := range n.Arrays {
		b.outputs = append(b.outputs, output{col: array.Col, sql: "unnest(" + p.expr(array.Expr) + ")"})
	}
	if n.Ordinality != nil {
		longest := "greatest(" + join(n.Arrays, ", ", func(array plan.Binding) string { return "len(" + p.expr(array.Expr) + ")" }) + ")"
		b.outputs = append(b.outputs, output{col: n.Ordinality, sql: "unnest(generate_series(1, " + longest + "))"})
	}
	return closed(b.String(), columnsOf(b.outputs))
}

func columnsOf(outputs []output) []*plan.Column {
	cols := make([]*plan.Column, len(outputs))
	for i, o := range outputs {
		cols[i] = o.col
	}
	return cols
}

// isConstant reports whether the arrays read no column and no table.
func isConstant(n *plan.Unnest) bool {
	constant := true
	for _, array := range n.Arrays {
		plan.WalkExpr(array.Expr, func(e plan.Expr) {
			switch e.(type) {
			case *plan.ColumnRef, *plan.Subquery:
				constant = false
			}
		})
	}
	return constant
}

func (p *printer) values(n *plan.Values) *block {
	rows := join(n.Rows, ", ", func(row []plan.Expr) string { return "(" + p.exprs(row, ", ") + ")" })
	return reading(aliased("(VALUES "+rows+")", n.Cols), n.Cols)
}
