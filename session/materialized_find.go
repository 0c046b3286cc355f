package session

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/access"
)

// materialized looks for a materialized view of exactly this name among the indexes that are in use, if that takes no request.
func (r *resolver) materialized(g access.Guard, schemas []string, name string) (bind.Relation, bool) {
	if indexes := r.session.services.Indexes; !indexes.Remote() {
		active, _, _ := indexes.Active(r.ctx)
		for _, schema := range schemas {
			if i := slices.IndexFunc(active, func(ix *index.Snapshot) bool { return isView(&ix.Definition, schema, name) }); i >= 0 {
				if record := g.Index(active[i].ID, &active[i].Definition); g.Rights.Sees(record) {
					return r.viewFor(g, asPlainView(&active[i].Definition), record), true
				}
			}
		}
	}
	return bind.Relation{}, false
}

func isView(def *index.Definition, schema, name string) bool {
	return def.Name == name && def.Table.Schema == schema && def.Query != nil
}

// anyMaterialized also finds one that is out of use, and so is read from its table.
func (r *resolver) anyMaterialized(g access.Guard, schemas []string, name string) (bind.Relation, bool) {
	indexes, _ := r.session.liveIndexes(r.ctx) // A name that is no view's must not fail for the indexes' sake.
	for _, schema := range schemas {
		if i := slices.IndexFunc(indexes, func(ix index.Status) bool { return isView(&ix.Definition, schema, name) }); i >= 0 {
			if record := g.Index(indexes[i].ID, &indexes[i].Definition); g.Rights.Sees(record) {
				return r.viewFor(g, asPlainView(&indexes[i].Definition), record), true
			}
		}
	}
	return bind.Relation{}, false
}

// plainViews has the result of asPlainView for as long as each query is in memory. Plans are cached while it stays the same.
var plainViews sync.Map

// asPlainView returns a materialized view as queries read it. Its query is expanded, and then rewritten like any other.
func asPlainView(def *index.Definition) *catalog.View {
	key := weak.Make(def.Query)
	if known, ok := plainViews.Load(key); ok {
		return known.(*catalog.View)
	}
	view := &catalog.View{Schema: def.Table.Schema, Name: def.Name, Definition: def.Query.SQL, Columns: def.Query.Columns, Materialized: true}
	var ids []string
	for _, input := range def.Inputs() {
		ids = append(ids, input.ID)
	}
	if parsed, err := parser.Parse(def.Query.SQL); err == nil && len(parsed) == 1 {
		for _, from := range parsed[0].Tree.GetSelectStmt().GetFromClause() {
			written := catalog.Name{Schema: from.GetRangeVar().GetSchemaname(), Name: from.GetRangeVar().GetRelname()}
			view.Sources = append(view.Sources, catalog.Source{Written: written, Meant: catalog.Name(def.Table), Columns: def.Query.Reads, IDs: ids})
		}
	}
	known, raced := plainViews.LoadOrStore(key, view)
	if !raced {
		runtime.AddCleanup(def.Query, func(key weak.Pointer[index.Query]) { plainViews.Delete(key) }, key)
	}
	return known.(*catalog.View)
}
