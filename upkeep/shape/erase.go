package shape

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// Some constants say what a query computes, and not which rows it wants. An index on an expression cannot do without them.
var (
	// unitCalls start with the name of a unit of time.
	unitCalls = []string{"date_trunc", "date_part", "extract"}
	// placeCalls go on with places in a string or a number.
	placeCalls = []string{"substr", "substring", "left", "right", "round", "trunc"}
	// fieldOperators end with the name of a field.
	fieldOperators = []string{"->", "->>"}
	arithmetic     = []string{"+", "-", "*", "/"}
)

// eraser takes the values out of a syntax tree. It goes from the top, so a node can spare its children.
type eraser struct {
	params []types.Type
	spared map[*pg.Node]bool
	// casts has a typed NULL for each type that was needed.
	casts map[string]*pg.Node
}

// erase prints a query with a NULL of the same type in place of each value and parameter.
func erase(stmt *pg.SelectStmt, params []types.Type) (string, error) {
	root := proto.CloneOf(stmt)
	e := eraser{params: params, spared: map[*pg.Node]bool{}, casts: map[string]*pg.Node{}}
	Walk(root, e.visit)
	return parser.Print(root)
}

// Walk calls visit on each message of a syntax tree, and goes below those for which it returns true.
func Walk(root proto.Message, visit func(proto.Message) bool) {
	if !visit(root) {
		return
	}
	root.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

func (e *eraser) visit(m proto.Message) bool {
	switch m := m.(type) {
	case *pg.TypeName:
		return false
	case *pg.SelectStmt:
		e.spare(isInteger, slices.Concat(m.GroupClause, m.DistinctClause)...)
		for _, term := range m.SortClause {
			e.spare(isInteger, term.GetSortBy().GetNode())
		}
		e.roundUp(m.LimitCount, m.LimitOffset)
	case *pg.GroupingSet:
		e.spare(isInteger, m.Content...)
	case *pg.WindowDef:
		e.roundUp(m.StartOffset, m.EndOffset)
	case *pg.FuncCall:
		switch name := lastName(m.Funcname); {
		case len(m.Args) == 0:
		case slices.Contains(unitCalls, name):
			if field := m.Args[0].GetAConst().GetSval(); field != nil {
				field.Sval, e.spared[m.Args[0]] = Unit(field.Sval), true
			}
		case name == "timezone" && len(m.Args) == 2:
			e.spare(isZone, m.Args[0])
		case slices.Contains(placeCalls, name):
			e.spare(isPlace, m.Args[1:]...)
		case name == "count" || name == "sum":
			e.spare(isUnit, m.Args...)
		}
	case *pg.A_Expr:
		e.operator(m)
	case *pg.CoalesceExpr:
		e.spare(isUnit, m.Args...)
	case *pg.CaseExpr:
		e.spare(isUnit, m.Defresult)
	case *pg.CaseWhen:
		e.spare(isUnit, m.Result)
	case *pg.A_ArrayExpr:
		m.Elements = shortened(m.Elements)
	case *pg.Node:
		return !e.replace(m)
	}
	return true
}

func (e *eraser) operator(m *pg.A_Expr) {
	switch name := lastName(m.Name); {
	case m.Kind == pg.A_Expr_Kind_AEXPR_IN && m.Rexpr.GetList() != nil:
		m.Rexpr.GetList().Items = shortened(m.Rexpr.GetList().Items)
	case slices.Contains(fieldOperators, name):
		e.spare(isAny, m.Rexpr)
	case slices.Contains(arithmetic, name):
		e.spare(isUnit, m.Lexpr, m.Rexpr)
	}
}

// shortened keeps only the start of a long list of values.
func shortened(items []*pg.Node) []*pg.Node {
	if slices.ContainsFunc(items, func(n *pg.Node) bool { return n.GetAConst() == nil && n.GetParamRef() == nil }) {
		return items
	}
	const longest = 20
	return items[:min(len(items), longest)]
}

// Unit returns the name of a unit of time in lower case. Any other text could be somebody's value, and gives a question mark.
func Unit(written string) string {
	if calendar.Unit(written) == "" {
		return "?"
	}
	return strings.ToLower(written)
}

func isZone(c *pg.A_Const) bool {
	_, err := eval.ArgumentZone(c.GetSval().GetSval())
	return err == nil
}

func isAny(*pg.A_Const) bool       { return true }
func isInteger(c *pg.A_Const) bool { return c.GetIval() != nil }
func isPlace(c *pg.A_Const) bool {
	return isInteger(c) && max(c.GetIval().Ival, -c.GetIval().Ival) < 100
}
func isUnit(c *pg.A_Const) bool {
	return isInteger(c) && (c.GetIval().Ival == 0 || c.GetIval().Ival == 1)
}

func (e *eraser) spare(test func(*pg.A_Const) bool, nodes ...*pg.Node) {
	for _, n := range nodes {
		if c := n.GetAConst(); c != nil && test(c) {
			e.spared[n] = true
		}
	}
}

// roundUp leaves only the order of magnitude of counts of rows. A parameter is taken for a page of them.
func (e *eraser) roundUp(counts ...*pg.Node) {
	const page, most = 100, 1e9
	for _, n := range counts {
		count := int64(page)
		if given := n.GetAConst().GetIval(); given != nil {
			for count = 1; count < min(int64(given.Ival), most); {
				count *= 10
			}
		} else if n.GetParamRef() == nil {
			continue
		}
		n.Node, e.spared[n] = pg.MakeAConstIntNode(count, -1).Node, true
	}
}

// replace erases n if it is a value, and reports whether it is.
func (e *eraser) replace(n *pg.Node) bool {
	c := n.GetAConst()
	switch number := int(n.GetParamRef().GetNumber()); {
	case number > 0 && number <= len(e.params):
		n.Node = e.null(e.params[number-1].String()).Node
	case c == nil:
		return false
	case e.spared[n] || c.Isnull:
	case c.GetBoolval() != nil:
		n.Node = e.null("boolean").Node
	case c.GetIval() != nil:
		n.Node = e.null("integer").Node
	case c.GetFval() != nil:
		n.Node = e.null(numberType(c.GetFval().Fval)).Node
	default: // A quoted literal has no type of its own, and nor has NULL.
		n.Node = e.null("").Node
	}
	return true
}

func numberType(text string) string {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return "bigint"
	}
	_, fraction, _ := strings.Cut(text, ".")
	return "numeric(18, " + strconv.Itoa(min(len(fraction), 9)) + ")"
}

func (e *eraser) null(typeName string) *pg.Node {
	if e.casts[typeName] == nil {
		e.casts[typeName] = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}
		if parsed, err := parser.Parse("SELECT NULL::" + typeName); err == nil {
			e.casts[typeName] = parsed[0].Tree.GetSelectStmt().TargetList[0].GetResTarget().Val
		}
	}
	return e.casts[typeName]
}

func lastName(path []*pg.Node) string {
	if len(path) == 0 {
		return ""
	}
	return path[len(path)-1].GetString_().GetSval()
}
