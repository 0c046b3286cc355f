package catalog

import (
	"cmp"
	"slices"

	"github.com/dowser/dowser/types"
)

// View is a query with a name.
type View struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Meta
	// Definition is the text of the query.
	Definition string   `json:"definition"`
	Columns    []string `json:"columns"`
	Sources    []Source `json:"sources"`
	// Calls are the functions of the catalog that the query calls.
	Calls          []Call            `json:"calls,omitempty"`
	ColumnComments map[string]string `json:"column_comments,omitempty"`
	// Partition is set if the view is the name that SQL gave to a partition of its one source. It has the partition's values.
	Partition []string `json:"partition,omitempty"`
	// Materialized is set for one that an index defines, and that is in no Store.
	Materialized bool `json:"-"`
}

// Key implements Object.
func (v *View) Key() Key {
	return Key{Kind: ViewKind, Database: v.Database, Schema: v.Schema, Name: v.Name}
}

// FullName returns the view's schema and name.
func (v *View) FullName() Name { return Name{Schema: v.Schema, Name: v.Name} }

// ColumnComment implements Relation.
func (v *View) ColumnComment(column string) string { return v.ColumnComments[column] }

// SetColumnComment implements Relation.
func (v *View) SetColumnComment(column, comment string) {
	v.ColumnComments = withEntry(v.ColumnComments, column, comment)
}

// HasColumnComments implements Relation.
func (v *View) HasColumnComments() bool { return len(v.ColumnComments) > 0 }

// Source fixes what a name in a view's query meant when the view was created.
type Source struct {
	// Written has no schema if the query gives none.
	Written Name `json:"written"`
	Meant   Name `json:"meant"`
	IsView  bool `json:"is_view,omitempty"`
	// Past is set if the name has AS OF.
	Past bool `json:"past,omitempty"`
	// Columns are those that the relation had. The view sees no others.
	Columns []string `json:"columns"`
	// IDs has the table's own identity of each of Columns. Only a materialized view knows those.
	IDs []string `json:"-"`
	// Renamed has the present name of each of Columns that has got another.
	Renamed map[string]string `json:"renamed,omitempty"`
}

// Present returns what the relation now calls one of Columns.
func (s Source) Present(column string) string { return cmp.Or(s.Renamed[column], column) }

// View returns the view of exactly this name, or nil.
func (s *State) View(database string, name Name) *View {
	o, _ := s.Object(Key{Kind: ViewKind, Database: database, Schema: name.Schema, Name: name.Name}).(*View)
	return o
}

// Views lists a database's views, by schema and name.
func (s *State) Views(database string) []*View { return list[*View](s, database) }

// PutView is Put for a view, whose sources it checks.
func (tx *Tx) PutView(v *View) error {
	above := append(tx.Dependents(v.Database, []Name{v.FullName()}), v.FullName())
	for _, source := range v.Sources {
		switch {
		case !source.IsView:
		case tx.View(v.Database, source.Meant) == nil:
			return types.Errorf(types.UndefinedTable, `relation "%s" does not exist`, source.Meant.Name)
		case slices.Contains(above, source.Meant):
			return types.Errorf(types.InvalidObjectDefinition, `view "%s" would depend on itself`, v.Name)
		}
	}
	if err := tx.CheckCalls(v.Calls); err != nil {
		return err
	}
	return tx.Put(v)
}
