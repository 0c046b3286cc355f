package rollup

import (
	"reflect"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// ownIDs is where the IDs of a rollup's own columns start: above those of any query.
const ownIDs = 1 << 28

// Matcher compares the expressions of a query with those of an index. A planner.Demand is one.
type Matcher interface {
	// Same reports whether e has the value of a column, or the one that it summarizes.
	Same(e plan.Expr, stored index.Column) bool
	// Ensures reports whether cond is true wherever an index's condition is.
	Ensures(where *index.Expression, cond plan.Expr) bool
}

// Lack is something that a grouping needs and a view does not have.
type Lack struct {
	// Value is a key, or what Summary sums up.
	Value   plan.Expr
	Summary string
	// Aggregate is set instead if no view could give it.
	Aggregate *plan.AggregateCall
}

// IsKey reports whether it is a key that is lacking.
func (l Lack) IsKey() bool { return l.Summary == "" && l.Aggregate == nil }

// answer is a rollup in the making.
type answer struct {
	*Grouping
	Matcher
	where *index.Expression
	// columns are the view's.
	columns []index.Column
	rollup  *plan.Rollup
	lacks   []Lack
	lastID  int
}

// Answer returns the way to compute the grouping from a view that has all the rows which it needs, or else what the view lacks.
func (g *Grouping) Answer(view *index.Definition, m Matcher) (*plan.Rollup, []Lack) {
	r := &plan.Rollup{
		Replaces: g.node, Groups: &plan.ViewScan{Scan: g.Scan},
		Stored: &plan.Project{}, Appended: &plan.Project{Input: g.shape.Input},
		Merge: plan.Aggregate{Keys: g.shape.Keys, Sets: g.shape.Sets},
	}
	a := &answer{Grouping: g, Matcher: m, where: view.Where, columns: view.Columns(), rollup: r, lastID: ownIDs}
	for _, key := range g.shape.Keys {
		a.yield(key, a.onKeys(g.inline(ref(key))), ref(key))
	}
	r.Stored.Input = r.Groups
	for place, n := range slices.Backward(g.path) {
		r.Stored.Input = a.rebuild(n, g.below(place), r.Stored.Input)
	}
	for _, b := range g.shape.Aggregates {
		if original, ok := b.Expr.(*plan.AggregateCall); ok {
			b.Expr = a.aggregate(original)
		} else {
			b.Expr = a.merged(b.Expr)
		}
		r.Results = append(r.Results, b)
	}
	if len(a.lacks) > 0 {
		return nil, a.lacks
	}
	if len(r.Groups.Cols) == 0 {
		a.rows() // Something has to be read.
	}
	return r, nil
}

// rebuild returns a node of the path with groups in place of the rows of one input.
func (a *answer) rebuild(n, rows, groups plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		if conds := a.conditions(n.Conds); len(conds) > 0 {
			return &plan.Filter{Input: groups, Conds: conds}
		}
	case *plan.OuterJoin:
		a.supply(n.Right)
		return &plan.OuterJoin{Left: groups, Right: n.Right, Conds: a.conditions(n.Conds)}
	case *plan.Product:
		inputs := slices.Clone(n.Inputs)
		for i, input := range inputs {
			if input == rows {
				inputs[i] = groups
			} else {
				a.supply(input)
			}
		}
		return &plan.Product{Inputs: inputs}
	}
	return groups
}

// conditions returns conds on the view's keys, less those that the view has applied.
func (a *answer) conditions(conds []plan.Expr) (left []plan.Expr) {
	for _, cond := range conds {
		if inlined := a.inline(cond); !a.Ensures(a.where, cond) && !a.Ensures(a.where, inlined) {
			left = append(left, a.onKeys(inlined))
		}
	}
	return left
}

// onKeys returns e, which has been inlined, with the view's keys in place of the scan's columns.
func (a *answer) onKeys(e plan.Expr) plan.Expr {
	if place := a.find("", e); place >= 0 {
		return cast(a.read(place), e.Type())
	}
	switch e := e.(type) {
	case *plan.ColumnRef:
		if slices.Contains(a.Scan.Cols, e.Col) {
			return a.lack(Lack{Value: e}, e)
		}
	case *plan.Subquery:
		a.supply(e.Root)
	}
	if coarser := a.onBucket(e); coarser != nil {
		return coarser
	}
	return plan.WithOperands(e, a.onKeys)
}

// supply has the groups yield those of the scan's columns that a subquery or another input refers to.
func (a *answer) supply(n plan.Node) {
	for _, col := range columnsIn(n) {
		if a.bound[col] != nil {
			a.lack(Lack{Value: ref(col)}, nil)
		} else if slices.Contains(a.Scan.Cols, col) {
			a.onKeys(ref(col))
		}
	}
}

// find returns the place of a summary of e, or with none of the key that is e, or -1.
func (a *answer) find(summary string, e plan.Expr) int {
	return slices.IndexFunc(a.columns, func(c index.Column) bool { return c.Summary == summary && a.Same(e, c) })
}

// read returns a column of the view. A key that copies one of the scan's columns is that column.
func (a *answer) read(place int) plan.Expr {
	groups, stored := a.rollup.Groups, a.columns[place]
	if at := slices.Index(groups.Places, place); at >= 0 {
		return ref(groups.Cols[at])
	}
	col := a.newColumn(stored.Name, stored.Type)
	if at := slices.Index(a.Scan.Ordinals, stored.Ordinal(a.Scan.Table)); at >= 0 && !stored.Computed() {
		col = a.Scan.Cols[at]
	}
	groups.Cols, groups.Places = append(groups.Cols, col), append(groups.Places, place)
	return ref(col)
}

// rows returns how many rows a group has.
func (a *answer) rows() plan.Expr {
	if place := slices.IndexFunc(a.columns, RowCount.Same); place >= 0 {
		return a.read(place)
	}
	return a.lack(Lack{Summary: Count}, number(1))
}

// lack notes what is missing, and returns standIn so that the search can go on.
func (a *answer) lack(missing Lack, standIn plan.Expr) plan.Expr {
	a.lacks = append(a.lacks, missing)
	return standIn
}

// attempt returns what try does, and whether it lacked nothing. If not, it leaves no trace.
func (a *answer) attempt(try func() plan.Expr) (plan.Expr, bool) {
	lacks, groups := len(a.lacks), *a.rollup.Groups
	e := try()
	if len(a.lacks) == lacks {
		return e, true
	}
	a.lacks, *a.rollup.Groups = a.lacks[:lacks], groups
	return nil, false
}

// term returns a column that has one value for a group of the view, and another for a row of an appended file.
func (a *answer) term(stored, appended plan.Expr) plan.Expr {
	for i, b := range a.rollup.Stored.Bindings {
		if b.Col.ID > ownIDs && reflect.DeepEqual(b.Expr, stored) && reflect.DeepEqual(a.rollup.Appended.Bindings[i].Expr, appended) {
			return ref(b.Col)
		}
	}
	col := a.newColumn("term", stored.Type())
	a.yield(col, stored, appended)
	return ref(col)
}

func (a *answer) yield(col *plan.Column, stored, appended plan.Expr) {
	r := a.rollup
	r.Stored.Bindings = append(r.Stored.Bindings, plan.Binding{Col: col, Expr: stored})
	r.Appended.Bindings = append(r.Appended.Bindings, plan.Binding{Col: col, Expr: appended})
}

// merged adds an aggregate of terms to the merge, and returns its result.
func (a *answer) merged(aggregate plan.Expr) plan.Expr {
	col := a.newColumn("merged", aggregate.Type())
	a.rollup.Merge.Aggregates = append(a.rollup.Merge.Aggregates, plan.Binding{Col: col, Expr: aggregate})
	return ref(col)
}

func (a *answer) newColumn(name string, t types.Type) *plan.Column {
	a.lastID++
	return &plan.Column{ID: a.lastID, Name: name, Type: t}
}
