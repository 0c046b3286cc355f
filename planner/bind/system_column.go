package bind

import (
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// frozenXID is the transaction that made the rows which every transaction sees.
const frozenXID = 2

// withSystemColumns gives the item of a catalog relation those system columns that mean something here.
func (b *binder) withSystemColumns(node plan.Node, it *item, rel Relation) plan.Node {
	if rel.System == nil || rel.Schema != "pg_catalog" {
		return node
	}
	bindings := []plan.Binding{
		b.newBinding("tableoid", constant(types.NewInt(types.OID, int64(rel.OID)))),
		b.newBinding("xmin", constant(types.NewInt(types.XID, frozenXID))),
		b.newBinding("xmax", constant(types.NewInt(types.XID, 0))),
	}
	it.system = namesOf(plan.Bound(bindings))
	return extend(node, bindings)
}

// systemColumns returns those of the items, which a name finds but * does not.
func systemColumns(items []*item) (cols []named) {
	for _, it := range items {
		cols = append(cols, it.system...)
	}
	return cols
}
