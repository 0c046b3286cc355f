package bind

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

// Spell returns an index's expression as people would write it, with its inputs' names.
func Spell(stored *index.Expression) string {
	text, _ := spellStored(stored)
	return text
}

// SpellOperand is Spell, in parentheses unless the expression is a column or a function's call.
func SpellOperand(stored *index.Expression) string {
	text, bare := spellStored(stored)
	if bare {
		return text
	}
	return "(" + text + ")"
}

func spellStored(stored *index.Expression) (text string, bare bool) {
	var err error
	defer catch(&err)
	text = stored.SQL // It stays if it cannot be parsed.
	named := replaceSyntax(parseStored(stored), func(n *pg.Node) *pg.Node {
		if at := int(n.GetParamRef().GetNumber()) - 1; at >= 0 && at < len(stored.Inputs) {
			return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(stored.Inputs[at].Name)}, -1)
		}
		return nil
	})
	switch n := named.Node.(type) {
	case *pg.Node_ColumnRef, *pg.Node_CoalesceExpr, *pg.Node_MinMaxExpr:
		bare = true
	case *pg.Node_FuncCall:
		bare = n.FuncCall.Funcformat != pg.CoercionForm_COERCE_SQL_SYNTAX
	}
	return printSyntax(named), bare
}

// Respell returns a list of expressions without the parentheses around each, or as it is if it is no such list.
func Respell(list string) (text string) {
	var err error
	defer func() {
		if err != nil {
			text = list
		}
	}()
	defer catch(&err)
	var items []string
	for _, e := range parseList(list) {
		items = append(items, printSyntax(e))
	}
	return strings.Join(items, ", ")
}

func parseList(list string) (exprs []*pg.Node) {
	parsed, err := parser.Parse("SELECT " + list)
	if err != nil {
		panic(types.AsError(err))
	}
	for _, statement := range parsed {
		for _, target := range statement.Tree.GetSelectStmt().GetTargetList() {
			exprs = append(exprs, target.GetResTarget().Val)
		}
	}
	return exprs
}

// printSyntax prints an expression. The grammar's printer drops some parentheses that
// matter, as in (a OR b) IS NULL. Then each operation within gets a pair.
func printSyntax(e *pg.Node) string {
	text := deparse(e)
	if readsAs(text, e) {
		return text
	}
	// Each operand is printed apart, with a parameter in its place whose number is nowhere in the text.
	var pairs []string
	number, outermost := int32(maxParams), true
	outline := replaceSyntax(e, func(n *pg.Node) *pg.Node {
		if outermost || !isOperation(n) {
			outermost = false
			return nil
		}
		for number++; strings.Contains(text, strconv.Itoa(int(number))); {
			number++
		}
		pairs = append(pairs, "$"+strconv.Itoa(int(number)), "("+printSyntax(n)+")")
		return pg.MakeParamRefNode(number, -1)
	})
	return strings.NewReplacer(pairs...).Replace(deparse(outline))
}

func isOperation(n *pg.Node) bool {
	switch n := n.Node.(type) {
	case *pg.Node_BoolExpr, *pg.Node_NullTest, *pg.Node_BooleanTest, *pg.Node_AExpr, *pg.Node_CollateClause, *pg.Node_JsonIsPredicate:
		return true
	case *pg.Node_FuncCall:
		return n.FuncCall.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX
	}
	return false
}

func readsAs(text string, e *pg.Node) bool {
	var err error
	defer catch(&err)
	read := parseList(text)
	return len(read) == 1 && sameSyntax(read[0], e)
}

func deparse(e *pg.Node) string {
	text, err := parser.Print(&pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(e, -1)}, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE,
	})
	if err != nil {
		panic(types.AsError(err))
	}
	return strings.TrimPrefix(text, "SELECT ")
}
