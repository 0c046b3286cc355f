package define

import (
	"context"
	"maps"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

// Follow makes a database's foreign tables part of a lake, from now on.
func Follow(ctx context.Context, store *catalog.Store, database string, l *lake.Lake) error {
	return store.Follow(ctx, func(state *catalog.State) {
		var declarations []lake.Declaration
		for _, t := range state.Tables(database) {
			if !t.Found {
				d, _ := DeclarationOf(t) // It has its Fault.
				declarations = append(declarations, d)
			}
		}
		l.Declare(declarations)
	})
}

// DeclarationOf says how the lake reads a table. The error, if there is one, is also the declaration's Fault.
func DeclarationOf(t *catalog.Table) (lake.Declaration, error) {
	d := lake.Declaration{Name: lake.TableName(t.FullName()), Location: t.Options["location"], Format: t.Options["format"], Options: maps.Clone(t.Options)}
	delete(d.Options, "location")
	delete(d.Options, "format")
	d.Columns, d.Fault = fieldsOf(t)
	return d, d.Fault
}

func fieldsOf(t *catalog.Table) ([]types.Field, error) {
	var fields []types.Field
	for _, c := range t.Columns {
		columnType, err := bind.TypeSpelled(c.Type)
		if err != nil {
			return nil, types.Errorf(types.FeatureNotSupported, "table %q cannot be read, because of a column: %w", t.Name, err)
		}
		fields = append(fields, types.Field{Name: c.Name, Type: columnType})
	}
	return fields, nil
}
