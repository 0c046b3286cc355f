package session

import (
	"maps"
	"slices"
	"time"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// CursorInfo is a row of pg_cursors. No cursor can scroll.
type CursorInfo struct {
	Name, Statement  string
	Holdable, Binary bool
	Created          time.Time
}

// Cursors lists the open cursors and named portals, by name.
func (s *Session) Cursors() []CursorInfo {
	var all []CursorInfo
	for _, name := range slices.Sorted(maps.Keys(s.portals)) {
		if p := s.portals[name]; name != "" {
			all = append(all, CursorInfo{Name: name, Statement: p.Statement.syntax.Text, Holdable: p.holdable, Binary: p.binaryCursor, Created: p.created})
		}
	}
	return all
}

// PreparedInfo is a row of pg_prepared_statements.
type PreparedInfo struct {
	Name, Statement string
	Params          []types.Type
	// Columns is nil when the statement returns no rows.
	Columns  []plan.Output
	FromSQL  bool
	Prepared time.Time
}

// PreparedStatements lists the named prepared statements, by name.
func (s *Session) PreparedStatements() []PreparedInfo {
	var all []PreparedInfo
	for _, name := range slices.Sorted(maps.Keys(s.statements)) {
		if st := s.statements[name]; name != "" {
			all = append(all, PreparedInfo{Name: name, Statement: st.Source, Params: st.Params, Columns: st.Columns, FromSQL: st.fromSQL, Prepared: st.created})
		}
	}
	return all
}
