package session

import (
	"maps"
	"slices"

	"github.com/dowser/dowser/session/system/model"
)

// listCursors lists the open cursors and named portals, by name.
func (s *Session) listCursors() []model.Cursor {
	var all []model.Cursor
	for _, name := range slices.Sorted(maps.Keys(s.portals)) {
		if p := s.portals[name]; name != "" {
			all = append(all, model.Cursor{
				Name: name, Statement: p.Statement.syntax.Text, Holdable: p.holdable, Binary: p.binaryCursor, Scrollable: p.scroll != nil, Created: p.created,
			})
		}
	}
	return all
}

// listStatements lists the named prepared statements, by name.
func (s *Session) listStatements() []model.Statement {
	var all []model.Statement
	for _, name := range slices.Sorted(maps.Keys(s.statements)) {
		if st := s.statements[name]; name != "" {
			all = append(all, model.Statement{
				Name: name, Text: redact(st.Source), Params: st.Params, Results: fieldsOf(st.Columns), FromSQL: st.fromSQL, Prepared: st.created,
			})
		}
	}
	return all
}
