package explain

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/ddl"
)

// showExpressions adds what an index's name does not tell: its computed keys and its condition.
func (n *node) showExpressions(def index.Definition) {
	if slices.ContainsFunc(def.Keys, index.Column.Computed) {
		n.IndexKeys = ddl.Columns(def.Keys)
	}
	if def.Where != nil {
		n.IndexPredicate = bind.Spell(def.Where)
	}
}
