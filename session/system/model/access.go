package model

import "github.com/dowser/dowser/catalog"

// objectOf returns the record of a relation, or the one that it starts with.
func (m *Model) objectOf(r *Relation) catalog.Object {
	name := catalog.Name{Schema: r.Schema.Name, Name: r.Name}
	if r.Index != nil {
		return m.State.IndexOrFound(m.Database, name, r.Index.ID)
	}
	if view := m.State.View(m.Database, name); view != nil {
		return view
	}
	return m.State.TableOrFound(m.Database, name)
}
