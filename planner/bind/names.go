package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// columnName returns what Postgres calls a result column that has no alias.
func columnName(n *pg.Node) string {
	if name, _ := suggestName(n); name != "" {
		return name
	}
	return "?column?"
}

// suggestName also reports whether the name is strong enough to outlast a cast or CASE around it.
func suggestName(node *pg.Node) (name string, strong bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastWord(n.ColumnRef.Fields), true
	case *pg.Node_AIndirection:
		if name := lastWord(n.AIndirection.Indirection); name != "" {
			return name, true
		}
		return suggestName(n.AIndirection.Arg)
	case *pg.Node_FuncCall:
		return lastWord(n.FuncCall.Funcname), true
	case *pg.Node_CollateClause:
		return suggestName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		return strongOr(n.TypeCast.Arg, lastWord(n.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return strongOr(n.CaseExpr.Defresult, "case")
	case *pg.Node_SubLink:
		name = subLinkName(n.SubLink)
	case *pg.Node_SqlvalueFunction:
		name = valueFunctionName(n.SqlvalueFunction)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *pg.Node_MinMaxExpr:
		name = strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_CoalesceExpr:
		name = "coalesce"
	case *pg.Node_GroupingFunc:
		name = groupingName
	case *pg.Node_AArrayExpr:
		name = "array"
	case *pg.Node_RowExpr:
		name = "row"
	}
	return name, name != ""
}

func strongOr(n *pg.Node, weak string) (string, bool) {
	if name, strong := suggestName(n); strong {
		return name, true
	}
	return weak, false
}

func lastWord(nodes []*pg.Node) string {
	for _, word := range slices.Backward(words(nodes)) {
		if word != "" {
			return word
		}
	}
	return ""
}

func subLinkName(n *pg.SubLink) string {
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		stmt := n.Subselect.GetSelectStmt()
		for stmt.Larg != nil {
			stmt = stmt.Larg
		}
		if len(stmt.TargetList) == 0 {
			return "column1"
		}
		first := stmt.TargetList[0].GetResTarget()
		if first.Name != "" {
			return first.Name
		}
		return columnName(first.Val)
	}
	return ""
}

func valueFunctionName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N"))
}
