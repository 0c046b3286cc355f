package session

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// filterReader turns a condition in SQL into one that the catalog's indexes answer.
type filterReader struct {
	session *Session
	// columns are the partition columns that may be named, and keys their types.
	columns []string
	keys    []types.Type
}

// partitionFilter reads a condition on those of a table's partition columns that are readable.
func (s *Session) partitionFilter(t *catalog.Table, readable func(column string) bool, text string) (*catalog.PartitionFilter, error) {
	parsed, err := parser.Parse("SELECT WHERE " + text)
	if err != nil {
		cause := types.AsError(err) // Its position is in no text that the client has sent.
		return nil, types.Errorf(cause.Code, "in the filter: %s", cause.Message)
	}
	query := parsed[0].Tree.GetSelectStmt()
	if len(parsed) > 1 || !proto.Equal(query, &pg.SelectStmt{WhereClause: query.WhereClause, LimitOption: query.LimitOption, Op: pg.SetOperation_SETOP_NONE}) {
		return nil, unsupportedFilter()
	}
	r := filterReader{session: s}
	for i, key := range define.KeyTypes(t) {
		if readable(t.PartitionBy[i]) {
			r.columns, r.keys = append(r.columns, t.PartitionBy[i]), append(r.keys, key)
		}
	}
	return r.read(query.WhereClause)
}

func unsupportedFilter() error {
	return types.Errorf(types.FeatureNotSupported, "a filter on partitions can only compare partition columns with constants").
		WithHint("It may have =, <>, <, <=, >, >=, BETWEEN, IN, LIKE, IS NULL, AND, OR and NOT.")
}

func (r filterReader) read(node *pg.Node) (*catalog.PartitionFilter, error) {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		if truth := n.AConst.GetBoolval(); truth != nil {
			return negatedIf(!truth.Boolval, catalog.And()), nil
		}
	case *pg.Node_ColumnRef:
		return r.compare(node, catalog.Equal, &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: true}}}}})
	case *pg.Node_NullTest:
		filter, err := r.compare(n.NullTest.Arg, catalog.IsNull)
		return negatedIf(n.NullTest.Nulltesttype == pg.NullTestType_IS_NOT_NULL, filter), err
	case *pg.Node_BoolExpr:
		return r.connective(n.BoolExpr)
	case *pg.Node_AExpr:
		return r.operator(n.AExpr)
	}
	return nil, unsupportedFilter()
}

func negatedIf(negated bool, filter *catalog.PartitionFilter) *catalog.PartitionFilter {
	if negated {
		return catalog.Not(filter)
	}
	return filter
}

func (r filterReader) connective(n *pg.BoolExpr) (_ *catalog.PartitionFilter, err error) {
	parts := make([]*catalog.PartitionFilter, len(n.Args))
	for i, arg := range n.Args {
		if parts[i], err = r.read(arg); err != nil {
			return nil, err
		}
	}
	if n.Boolop == pg.BoolExprType_OR_EXPR {
		return catalog.Or(parts...), nil
	}
	return negatedIf(n.Boolop == pg.BoolExprType_NOT_EXPR, catalog.And(parts...)), nil
}

// mirrored has each comparison with its sides exchanged.
var mirrored = map[catalog.Operator]catalog.Operator{
	catalog.Equal: catalog.Equal, catalog.NotEqual: catalog.NotEqual, catalog.Less: catalog.Greater, catalog.Greater: catalog.Less,
	catalog.LessOrEqual: catalog.GreaterOrEqual, catalog.GreaterOrEqual: catalog.LessOrEqual,
}

func (r filterReader) operator(n *pg.A_Expr) (*catalog.PartitionFilter, error) {
	name, items := catalog.Operator(constantText(n.Name[0])), n.Rexpr.GetList().GetItems()
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP:
		if mirror, known := mirrored[name]; known && n.Rexpr.GetColumnRef() != nil {
			return r.compare(n.Rexpr, mirror, n.Lexpr)
		} else if known {
			return r.compare(n.Lexpr, name, n.Rexpr)
		}
	case pg.A_Expr_Kind_AEXPR_IN:
		filter, err := r.compare(n.Lexpr, catalog.In, items...)
		return negatedIf(name == catalog.NotEqual, filter), err
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		low, err := r.compare(n.Lexpr, catalog.GreaterOrEqual, items[0])
		if err != nil {
			return nil, err
		}
		high, err := r.compare(n.Lexpr, catalog.LessOrEqual, items[1])
		return negatedIf(n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, catalog.And(low, high)), err
	case pg.A_Expr_Kind_AEXPR_LIKE:
		filter, err := r.compare(n.Lexpr, catalog.Matches, n.Rexpr)
		return negatedIf(name == "!~~", filter), err
	}
	return nil, unsupportedFilter()
}

func (r filterReader) compare(column *pg.Node, operator catalog.Operator, constants ...*pg.Node) (_ *catalog.PartitionFilter, err error) {
	fields := column.GetColumnRef().GetFields()
	if len(fields) != 1 {
		return nil, unsupportedFilter()
	}
	i, found := bind.FindName(constantText(fields[0]), r.columns)
	if !found {
		return nil, types.Errorf(types.UndefinedColumn, `column "%s" is not a partition column`, constantText(fields[0]))
	}
	values := make([]string, len(constants))
	for k, constant := range constants {
		if values[k], err = r.session.partitionConstant(constant, r.keys[i]); err != nil {
			return nil, err
		}
	}
	if operator == catalog.Matches {
		if kind := r.keys[i].Kind; kind != types.Text && kind != types.Varchar {
			return nil, types.Errorf(types.UndefinedFunction, "operator does not exist: %s ~~ unknown", r.keys[i])
		}
		values[0], err = likePattern(values[0])
	}
	return catalog.Compare(r.columns[i], operator, values...), err
}

// likePattern returns the regular expression for a pattern of LIKE.
func likePattern(like string) (string, error) {
	var pattern strings.Builder
	escaped := false
	for _, c := range like {
		switch {
		case !escaped && c == '%':
			pattern.WriteString("(?s:.*)")
		case !escaped && c == '_':
			pattern.WriteString("(?s:.)")
		case escaped || c != '\\':
			pattern.WriteString(regexp.QuoteMeta(string(c)))
		}
		escaped = !escaped && c == '\\'
	}
	if escaped {
		return "", types.Errorf(types.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	}
	return pattern.String(), nil
}
