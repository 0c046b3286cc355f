package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/dowser/dowser/types"
)

// Name names a relation.
type Name struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

// View is a query with a name. One that a Store returns must not be changed.
type View struct {
	Schema, Name, Owner string
	// Definition is the text of the query.
	Definition string
	Columns    []string
	Sources    []Source
	// Materialized is set for one that an index defines, and that is in no Store.
	Materialized bool
}

// FullName returns the view's schema and name.
func (v *View) FullName() Name { return Name{Schema: v.Schema, Name: v.Name} }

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
}

// Views lists all views, by schema and name.
func (s *Store) Views(ctx context.Context) ([]*View, error) {
	c, err := s.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Clone(c.views), nil
}

// View returns the view of exactly this name, or nil. A name that is no view's is
// answered from memory, so it may miss what another process created in the last second.
func (s *Store) View(ctx context.Context, name Name) (*View, error) {
	c := s.latest.Load()
	if c.byName[name] == nil && time.Since(c.checked) < trustFor {
		return nil, nil
	}
	c, err := s.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return c.byName[name], nil
}

// CreateView adds a view. If there is one of that name, it is replaced when replace is set.
func (s *Store) CreateView(ctx context.Context, v *View, replace bool) error {
	columns, _ := json.Marshal(v.Columns) // Both hold only text.
	sources, _ := json.Marshal(v.Sources)
	return s.change(ctx, func(tx *sql.Tx, c *contents) error {
		if c.byName[v.FullName()] != nil && !replace || c.table(v.FullName()) != nil {
			return taken(v.FullName())
		}
		above := append(c.dependents([]Name{v.FullName()}), v.FullName())
		for _, source := range v.Sources {
			switch {
			case !source.IsView:
			case c.byName[source.Meant] == nil:
				return types.Errorf(types.UndefinedTable, `relation "%s" does not exist`, source.Meant.Name)
			case slices.Contains(above, source.Meant):
				return types.Errorf(types.InvalidObjectDefinition, `view "%s" would depend on itself`, v.Name)
			}
		}
		_, err := tx.Exec(`INSERT INTO views (schema_name, name, owner, definition, columns, sources) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (schema_name, name) DO UPDATE SET definition = excluded.definition, columns = excluded.columns, sources = excluded.sources`,
			v.Schema, v.Name, v.Owner, v.Definition, string(columns), string(sources))
		return err
	})
}

// DropViews removes all of the views or none. With cascade it also removes,
// and returns, those that depend on them; without, they are an error.
func (s *Store) DropViews(ctx context.Context, names []Name, cascade bool) (dependents []Name, err error) {
	return s.drop(ctx, "view", names, cascade)
}
