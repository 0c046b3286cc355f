package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// End is the first few rows of a whole table in some order. ORDER BY k LIMIT 10
// needs no others, and max(k) needs only the first by k DESC NULLS LAST.
type End struct {
	// Order has at least one term. A term's Col is nil if it sorts by a computed value, but the first's never is.
	Order []OrderTerm
	Rows  int64
}

// OrderTerm sorts by one of a scan's columns.
type OrderTerm struct {
	Col                    *plan.Column
	Descending, NullsFirst bool
}

// maxEndRows keeps sums of row counts from overflowing.
const maxEndRows = 1 << 40

// findEnds marks the demands that need only a table's ends, or only its number of
// rows. Nothing may stand between the scan and its reader that drops or adds rows,
// but for conditions that a partial index may have applied already.
func findEnds(root plan.Node, params []types.Value, demands []*Demand) {
	demandOf := func(n plan.Node) (*Demand, []plan.Expr) {
		var conds []plan.Expr
		below := belowBindings(n)
		for filter, ok := below.(*plan.Filter); ok; filter, ok = below.(*plan.Filter) {
			conds, below = append(conds, filter.Conds...), belowBindings(filter.Input)
		}
		if i := slices.IndexFunc(demands, func(d *Demand) bool { return d.Scan == below && d.Scan.Sample == nil }); i >= 0 {
			return demands[i], conds
		}
		return nil, nil
	}
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Limit:
			if sort, ok := belowBindings(n.Input).(*plan.Sort); ok {
				if d, conds := demandOf(sort.Input); d != nil {
					d.keepEnds(d.firstRows(n, sort, params), conds)
				}
			}
		case *plan.Aggregate:
			if d, conds := demandOf(n.Input); d != nil && len(n.Keys) == 0 && n.Sets == nil && len(n.Aggregates) > 0 {
				d.keepEnds(d.extremes(n), conds)
				if len(d.Scan.Cols) == 0 && n.Input == d.Scan && !slices.ContainsFunc(n.Aggregates, isNotRowCount) && isCountable(d.Scan.Table) {
					d.counted, d.files = true, nil
				}
			}
		}
	})
}

// isCountable reports whether every file's number of rows is known.
func isCountable(table *lake.Snapshot) bool {
	return !table.Archived || !slices.ContainsFunc(table.Files, func(f *lake.File) bool { return f.Unread })
}

// belowBindings skips the nodes that only compute columns.
func belowBindings(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return belowBindings(n.Input)
	case *plan.Extend:
		return belowBindings(n.Input)
	}
	return n
}

// scanColumn returns the column of the scan below n that e copies, if there is one and its values have an order.
func (d *Demand) scanColumn(e plan.Expr, n plan.Node) *plan.Column {
	col := d.computed.Columns.Of(e)
	if col == nil || !eval.Alike(col.Type.Kind, col.Type.Kind) {
		return nil
	}
	var bindings []plan.Binding
	switch n := n.(type) {
	case *plan.Project:
		bindings = n.Bindings
	case *plan.Extend:
		bindings = n.Bindings
	case *plan.Filter:
	default:
		if !slices.Contains(d.Columns(), col) {
			return nil // It belongs to an enclosing query.
		}
		return col
	}
	if i := slices.IndexFunc(bindings, func(b plan.Binding) bool { return b.Col == col }); i >= 0 {
		e = bindings[i].Expr
	}
	return d.scanColumn(e, plan.Inputs(n)[0])
}

func (d *Demand) firstRows(limit *plan.Limit, sort *plan.Sort, params []types.Value) []End {
	if limit.Count == nil {
		return nil
	}
	var end End
	for _, e := range plan.Exprs(limit) {
		v, ok := eval.Value(e, params)
		if !ok || !v.Kind().IsInteger() || v.Int() < 0 || v.Int() > maxEndRows {
			return nil
		}
		end.Rows += v.Int()
	}
	for _, key := range sort.Keys {
		end.Order = append(end.Order, OrderTerm{d.scanColumn(key.Expr, sort.Input), key.Descending, key.NullsFirst})
	}
	if end.Rows == 0 || end.Order[0].Col == nil {
		return nil
	}
	return []End{end}
}

// extremes returns an End for each aggregate, if all are the min or max of a column.
func (d *Demand) extremes(n *plan.Aggregate) (ends []End) {
	for _, b := range n.Aggregates {
		call, ok := b.Expr.(*plan.AggregateCall)
		if !ok || call.Name != "min" && call.Name != "max" || call.Filter != nil {
			return nil
		}
		col := d.scanColumn(call.Args[0], n.Input)
		if col == nil {
			return nil
		}
		ends = append(ends, End{Order: []OrderTerm{{Col: col, Descending: call.Name == "max"}}, Rows: 1})
	}
	return ends
}

func isNotRowCount(b plan.Binding) bool {
	call, ok := b.Expr.(*plan.AggregateCall)
	return !ok || call.Name != "count" || len(call.Args) > 0 || call.Filter != nil
}

func (d *Demand) keepEnds(ends []End, conds []plan.Expr) {
	if len(conds) > 0 {
		d.filteredEnds, d.endsFilter = ends, conds
		return
	}
	d.Ends = ends
	d.files = d.AtEnds(d.files)
}

// EndsIn returns Ends for the rows of an index. A partial one has them under a filter too, if all its rows pass that.
func (d *Demand) EndsIn(ix *index.Snapshot) []End {
	if len(d.filteredEnds) > 0 && every(d.endsFilter, func(cond plan.Expr) bool { return d.Ensures(ix.Where, cond) }) {
		return d.filteredEnds
	}
	return d.Ends
}

// AtEnds returns those of some of the table's files that may hold a row of one of the demand's Ends.
func (d *Demand) AtEnds(files []*lake.File) []*lake.File {
	if len(d.Ends) == 0 {
		return files
	}
	reaches := make([]func(*lake.File) bool, len(d.Ends))
	for i, end := range d.Ends {
		place, own := d.places[end.Order[0].Col]
		if !own { // The table's files have no statistics for an expression.
			return files
		}
		reaches[i] = end.reach(files, place)
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *lake.File) bool {
		return !slices.ContainsFunc(reaches, func(reach func(*lake.File) bool) bool { return reach(f) })
	})
}

// reach returns a test that fails for a file only if enough rows of other files are
// sure to sort strictly before all of its own. Bounds may be loose or missing.
func (e End) reach(files []*lake.File, place int) func(*lake.File) bool {
	term, sign := e.Order[0], 1
	if term.Descending {
		sign = -1
	}
	bounds := func(f *lake.File) (near, far types.Value) {
		if term.Descending {
			return f.Stats[place].Max, f.Stats[place].Min
		}
		return f.Stats[place].Min, f.Stats[place].Max
	}
	type witness struct {
		far  types.Value
		rows int64
	}
	var witnesses []witness
	for _, f := range files {
		if _, far := bounds(f); f.Stats[place].NoNulls && !far.IsNull() {
			witnesses = append(witnesses, witness{far, f.Live()})
		}
	}
	slices.SortFunc(witnesses, func(a, b witness) int { return sign * types.Compare(a.far, b.far) })
	var rows int64
	for _, w := range witnesses {
		if rows += w.rows; rows >= e.Rows {
			return func(f *lake.File) bool {
				near, _ := bounds(f)
				stats := &f.Stats[place]
				return term.NullsFirst && !stats.NoNulls || !stats.OnlyNulls && (near.IsNull() || sign*types.Compare(near, w.far) <= 0)
			}
		}
	}
	return func(*lake.File) bool { return true }
}
