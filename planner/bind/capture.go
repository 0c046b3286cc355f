package bind

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Over turns expressions that are written over a table into the form that an index stores.
type Over struct {
	Table  *lake.Snapshot
	Limits Limits
	// Alias is what they call the table, or empty.
	Alias string
	// Zone is the session's; nil is UTC.
	Zone *time.Location
	// Zoned lets a value depend on that zone, and so serve only the sessions that have it.
	Zoned bool
	// Routines may be nil. It only tells a function that is not immutable from an unknown one.
	Routines Routines
	// Functions may be nil too. A call of one is refused.
	Functions Functions
}

// Column returns the column of an index that holds a value of each row. It fails unless the value is immutable.
func (o Over) Column(node *pg.Node) (column index.Column, err error) {
	defer catch(&err)
	b, s := o.binder("index expressions")
	e := b.settle(b.expr(s, node))
	if r, plain := e.(*plan.ColumnRef); plain && b.origins[r.Col].table != nil {
		return index.CopyOf(o.Table.Columns[b.origins[r.Col].ordinal]), nil
	}
	if column = (index.Column{Name: columnName(node), Expr: o.capture(b, s, node, e)}); column.Name == "?column?" {
		column.Name = "expr"
	}
	column.Type, err = StoredType(column.Expr)
	return column, err
}

// Condition is Column for the WHERE of an index.
func (o Over) Condition(node *pg.Node) (_ *index.Expression, err error) {
	defer catch(&err)
	b, s := o.binder("index predicates")
	if b.condition(s, node, "WHERE"); b.expr(s, node).Type().Kind != types.Bool { // It is NULL, or a quoted literal.
		name := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("bool")}, Typemod: -1}
		node = &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: node, TypeName: name}}}
	}
	return o.capture(b, s, node, b.settle(b.expr(s, node))), nil
}

func (o Over) binder(place string) (*binder, *scope) {
	b := newBinder(Env{Zone: o.Zone, Routines: o.Routines, Functions: o.Functions})
	b.storing = true
	table := &item{schema: o.Table.Table.Schema, name: o.Table.Table.Name}
	rel := Relation{Name: table.name, Table: o.Table, Limits: o.Limits}
	table.cols, table.denial = b.shown(rel, b.scan(rel, ""))
	if o.Alias != "" {
		table.schema, table.name = "", o.Alias
	}
	return b, b.rowScope(place).seeing(namespace{items: []*item{table}, cols: table.cols, denial: table.denial})
}

// capture returns the stored form of node, which was bound as e.
func (o Over) capture(b *binder, s *scope, node *pg.Node, e plan.Expr) *index.Expression {
	o.requireImmutable(b, e)
	stored := &index.Expression{}
	if hasInstant(e) {
		stored.Zone = b.env.Zone.String()
	}
	var inputs []*plan.Column
	numbered := replaceSyntax(node, func(n *pg.Node) *pg.Node {
		if n.GetColumnRef() == nil {
			return nil
		}
		col, fields := b.meaningOf(s, n.GetColumnRef())
		if !slices.Contains(inputs, col) {
			inputs, stored.Inputs = append(inputs, col), append(stored.Inputs, index.CopyOf(o.Table.Columns[b.origins[col].ordinal]))
		}
		return withFields(pg.MakeParamRefNode(int32(slices.Index(inputs, col)+1), -1), fields)
	})
	// The printed text counts only if it means the same.
	stored.SQL = printSyntax(numbered)
	b.inputs = inputs
	if printed := parseStored(stored); !sameSyntax(printed, numbered) && !b.equal(b.settle(b.expr(s, printed)), e) {
		panic(b.unsupported("this way of writing an index's expression"))
	}
	return stored
}

// meaningOf returns the column that a dotted name starts with, and the names of the fields that follow.
func (b *binder) meaningOf(s *scope, n *pg.ColumnRef) (*plan.Column, []*pg.Node) {
	var fields []*pg.Node
	for e := b.columnRef(s, n); ; {
		switch part := e.(type) {
		case *plan.ColumnRef:
			return part.Col, fields
		case *plan.Field:
			e, fields = part.Arg, slices.Insert(fields, 0, pg.MakeStrNode(part.Arg.Type().Fields[part.Index].Name))
		default:
			panic(b.unsupported("a whole row in an index"))
		}
	}
}

func withFields(value *pg.Node, fields []*pg.Node) *pg.Node {
	if len(fields) == 0 {
		return value
	}
	return &pg.Node{Node: &pg.Node_AIndirection{AIndirection: &pg.A_Indirection{Arg: value, Indirection: fields}}}
}

func (o Over) requireImmutable(b *binder, e plan.Expr) {
	var changing string
	plan.WalkExpr(e, func(e plan.Expr) {
		switch e := e.(type) {
		case *plan.Subquery:
			panic(b.unsupported("a subquery in an index"))
		case *plan.Param:
			panic(b.errorf(types.UndefinedParameter, "there is no parameter $%d", e.Index+1))
		case *plan.Call:
			if e.Routine != nil || builtin.IsVolatile(e) {
				changing = e.Name
			}
		}
	})
	mutable := b.errorf(types.InvalidObjectDefinition, "functions in an index or a materialized view must be immutable")
	switch {
	case changing != "":
		panic(mutable.WithDetail(changing + " is not."))
	case b.transient:
		panic(mutable.WithDetail("The value depends on the present time, or on the session."))
	case !o.Zoned && Zoned(e):
		panic(mutable.WithDetail("The value depends on the session's time zone.").WithHint("Name a zone, as in ts AT TIME ZONE 'UTC'."))
	}
}
