package parser

import (
	"slices"
	"strconv"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"
)

// maxLiterals bounds the literals that one template stands for.
const maxLiterals = 100

// Template is a query in which parameters stand for some literals, so that queries
// which differ only in those have one text:
//
//	SELECT a, 1 FROM t WHERE k = 42 AND s IN ('x', 'y') LIMIT 5
//	SELECT a, 1 FROM t WHERE k =  $1 AND s IN ( $2,  $3) LIMIT 5
//
// Only a literal that the outermost WHERE compares with a column, a field or a function's call is replaced.
// It can name no result column, match no grouping key, and give no type to anything else.
type Template struct {
	SQL string
	// Literals are what $1, $2 and so on stand for.
	Literals []Literal
	// Text is the query's Statement.Text.
	Text string
}

// Literal is a number with its sign, or the contents of a quoted string.
type Literal struct {
	Text   string
	Quoted bool
}

// Abstract makes a template from the tokens of a query, in a fraction of the time that Parse takes.
// It is a guess until the template has been parsed and Fits. There is none for text with
// parameters, backslashes or several statements, or without a literal to replace.
func Abstract(sql string) (Template, bool) {
	if len(sql) > MaxLength || strings.ContainsAny(sql, `$\`) || checkEncoding(sql) != nil {
		return Template{}, false
	}
	tokens, ok := appendTokens(make([]token, 0, 48), sql)
	if !ok || len(tokens) == 0 || !tokens[0].is("select", "with") {
		return Template{}, false
	}
	end := len(sql)
	if last := tokens[len(tokens)-1]; last.text == ";" {
		tokens, end = tokens[:len(tokens)-1], last.at
	}
	if slices.ContainsFunc(tokens, func(t token) bool { return t.text == ";" }) {
		return Template{}, false
	}
	t := Template{Text: strings.Trim(sql[:end], space)}
	text, copied := make([]byte, 0, 256), 0
	for _, literal := range comparedLiterals(whereClause(tokens)) {
		t.Literals = append(t.Literals, literal.literal())
		text = append(append(text, sql[copied:literal.at]...), " $"...)
		text, copied = strconv.AppendInt(text, int64(len(t.Literals)), 10), literal.at+len(literal.text)
	}
	if len(t.Literals) == 0 || len(t.Literals) > maxLiterals {
		return Template{}, false
	}
	t.SQL = string(append(text, sql[copied:]...))
	return t, true
}

// whereClause returns the tokens of the outermost WHERE's condition.
func whereClause(tokens []token) []token {
	for i := 0; i < len(tokens); i = skip(tokens, i) {
		if !tokens[i].is("where") {
			continue
		}
		for end := i + 1; end < len(tokens); end = skip(tokens, end) {
			if tokens[end].is("union", "intersect", "except") {
				return nil
			}
			if tokens[end].is("group", "having", "window", "order", "limit", "offset", "fetch") {
				return tokens[i+1 : end]
			}
		}
		return tokens[i+1:]
	}
	return nil
}

// skip returns the place after a token, or after all that it opens.
func skip(tokens []token, i int) int {
	for depth := 0; i < len(tokens); {
		if tokens[i].text == "(" || tokens[i].is("case") {
			depth++
		} else if tokens[i].text == ")" || tokens[i].is("end") {
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// comparedLiterals returns the literals of those terms of a condition that compare one value with nothing else.
func comparedLiterals(condition []token) (literals []token) {
	for len(condition) > 0 {
		end, between := 0, false
		for ; end < len(condition) && (between || !condition[end].is("and", "or")); end = skip(condition, end) {
			between = condition[end].is("between") || between && !condition[end].is("and")
		}
		literals = append(literals, termLiterals(condition[:end])...)
		condition = condition[min(end+1, len(condition)):]
	}
	return literals
}

func termLiterals(term []token) []token {
	if len(term) < 3 {
		return nil
	}
	if term[0].text == "(" && skip(term, 0) == len(term) && !term[1].is("select", "with", "values") && term[1].text != "(" {
		return comparedLiterals(term[1 : len(term)-1])
	}
	subject := term[0].kind == word
	if end := skip(term, 1); subject && !term[0].is("not") && term[1].text == "(" && end+2 <= len(term) { // As in lower(a) = 'x'.
		term = term[end-1:]
	} else if end := skip(term, 0); term[0].text == "(" && end+4 <= len(term) && term[end].text == "." { // As in (a).b = 1.
		term, subject = term[end+1:], true
	}
	for len(term) > 3 && term[0].kind == word && term[1].text == "." {
		term = term[2:]
	}
	switch {
	case !subject:
	case len(term) == 3 && term[1].is(comparisons...) && term[2].isLiteral():
		return term[2:]
	case len(term) == 5 && term[1].is("between") && term[2].isLiteral() && term[3].is("and") && term[4].isLiteral():
		return []token{term[2], term[4]}
	case term[1].is("in") && term[2].text == "(" && term[len(term)-1].text == ")" && len(term)%2 == 1:
		var items []token
		for i := 3; i < len(term); i += 2 {
			if !term[i].isLiteral() || term[i+1].text != "," && i+2 < len(term) {
				return nil
			}
			items = append(items, term[i])
		}
		return items
	}
	return nil
}

var comparisons = []string{"=", "<", ">", "<=", ">=", "<>", "!="}

// Fits reports whether the grammar, which made tree of the template's SQL, has found every parameter where it may stand.
func (t Template) Fits(tree *pg_query.Node) bool {
	return comparedParams(tree.GetSelectStmt().GetWhereClause()) == len(t.Literals)
}

func comparedParams(condition *pg_query.Node) (count int) {
	for _, arg := range condition.GetBoolExpr().GetArgs() {
		count += comparedParams(arg)
	}
	e := condition.GetAExpr()
	if !isSubject(e.GetLexpr()) {
		return count
	}
	operands := e.Rexpr.GetList().GetItems()
	switch e.Kind {
	case pg_query.A_Expr_Kind_AEXPR_IN, pg_query.A_Expr_Kind_AEXPR_BETWEEN:
	case pg_query.A_Expr_Kind_AEXPR_OP:
		if slices.Contains(comparisons, e.Name[0].GetString_().GetSval()) {
			operands = []*pg_query.Node{e.Rexpr}
		}
	default:
		return 0
	}
	if slices.ContainsFunc(operands, func(n *pg_query.Node) bool { return n.GetParamRef() == nil }) {
		return 0
	}
	return len(operands)
}

// isSubject reports whether a node is a column, a field, or written as a call, and is no row.
func isSubject(n *pg_query.Node) bool {
	switch n.GetNode().(type) {
	case *pg_query.Node_ColumnRef, *pg_query.Node_AIndirection, *pg_query.Node_FuncCall,
		*pg_query.Node_CoalesceExpr, *pg_query.Node_MinMaxExpr, *pg_query.Node_TypeCast:
		return true
	}
	return n.GetAExpr().GetKind() == pg_query.A_Expr_Kind_AEXPR_NULLIF
}
