package pgcatalog

import (
	"strings"

	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// indexExpressions lists the columns of an index that are none of its table's.
func indexExpressions(r relation) value {
	var texts []string
	named := r.Index.NamedAs(r.Table.Snapshot())
	for _, c := range named.Columns() {
		if c.Expr != nil {
			texts = append(texts, bind.SpellOperand(c.Expr))
		}
	}
	if texts == nil {
		return types.Null
	}
	return model.Text(strings.Join(texts, ", "))
}

func indexPredicate(r relation) value {
	if where := r.Index.NamedAs(r.Table.Snapshot()).Where; where != nil {
		return model.Text(bind.SpellOperand(where))
	}
	return types.Null
}

// spellTree is pg_get_expr. A pg_node_tree holds SQL here, or <> for none.
func spellTree(_ *model.Model, args []value) value {
	switch tree := args[0].Str(); {
	case tree == "<>":
		return types.Null
	case len(args) > 2 && args[2].Bool():
		return model.Text(bind.Respell(tree))
	default:
		return model.Text(tree)
	}
}
