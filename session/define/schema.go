package define

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Schemas lists by name the schemas that the actor may know of. They must not be changed.
func (e Editor) Schemas(ctx context.Context) ([]*catalog.Schema, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	names, err := e.schemaNames(ctx, state)
	rights := state.Rights(e.Actor)
	var schemas []*catalog.Schema
	for _, name := range names {
		if schema := state.SchemaOrFound(e.Database, name); rights.Sees(schema) {
			schemas = append(schemas, schema)
		}
	}
	return schemas, err
}

// schemaNames returns those with a record, and those that only hold something.
func (e Editor) schemaNames(ctx context.Context, state *catalog.State) ([]string, error) {
	tables, err := e.Lake.Tables(ctx)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{lake.DefaultSchema: true}
	for _, table := range tables {
		names[table.Schema] = true
	}
	for _, o := range state.Objects(e.Database) {
		if key := o.Key(); key.Schema != "" && (key.Kind == catalog.SchemaKind || isDefined(o)) {
			names[key.Schema] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), catalog.IsSystemSchema), nil
}

// isDefined reports whether a record makes a member of a schema, and does not just speak of one.
func isDefined(o catalog.Object) bool {
	switch o := o.(type) {
	case *catalog.Table:
		return !o.Found
	case *catalog.Function:
		return !o.Builtin
	}
	return o.Key().Kind == catalog.ViewKind
}

// Schema returns a schema, which must not be changed. It fails with InvalidSchemaName if the actor may know of none.
func (e Editor) Schema(ctx context.Context, name string) (*catalog.Schema, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	return e.schema(ctx, state, name)
}

func (e Editor) schema(ctx context.Context, state *catalog.State, name string) (*catalog.Schema, error) {
	schema := state.SchemaOrFound(e.Database, name)
	exists := schema.ID != 0 || name == lake.DefaultSchema
	if !exists {
		names, err := e.schemaNames(ctx, state)
		if err != nil {
			return nil, err
		}
		exists = slices.Contains(names, name)
	}
	if !exists || catalog.IsSystemSchema(name) || !state.Rights(e.Actor).Sees(schema) {
		return nil, types.Errorf(types.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	return schema, nil
}

// ownSchema returns a schema that the actor may alter.
func (e Editor) ownSchema(ctx context.Context, state *catalog.State, name string) (*catalog.Schema, error) {
	if catalog.IsSystemSchema(name) {
		return nil, types.Errorf(types.InsufficientPrivilege, `permission denied: "%s" is a system schema`, name)
	}
	schema, err := e.schema(ctx, state, name)
	if err != nil {
		return nil, err
	}
	return schema, state.Rights(e.Actor).RequireOwner(schema)
}

// CreateSchema makes a schema. The actor owns it unless it names another owner.
func (e Editor) CreateSchema(ctx context.Context, asked *catalog.Schema) error {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return err
	}
	schema := catalog.Clone(asked)
	schema.Database, schema.ID = e.Database, 0
	if err := e.checkSchemaName(ctx, state, schema); err != nil {
		return err
	}
	if err := e.CheckLocation(ctx, state, catalog.Name{Schema: schema.Name}, schema.Location); err != nil {
		return err
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := rights.Require(catalog.Create, tx.Database(e.Database)); err != nil {
			return err
		}
		if err := adopt(rights, schema); err != nil {
			return err
		}
		return tx.Put(schema)
	})
}

// checkSchemaName fails unless the actor may give a schema its name.
func (e Editor) checkSchemaName(ctx context.Context, state *catalog.State, schema *catalog.Schema) error {
	if d := state.Database(e.Database); d != nil && !state.Rights(e.Actor).Can(catalog.Create, d) {
		return catalog.Denied(d.Key())
	}
	names, err := e.schemaNames(ctx, state)
	switch {
	case err != nil:
		return err
	case schema.Name == "":
		return types.Errorf(types.InvalidName, "a schema needs a name")
	case strings.HasPrefix(schema.Name, "pg_"):
		return types.Errorf(types.ReservedName, `unacceptable schema name "%s"`, schema.Name).
			WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	case slices.Contains(names, schema.Name) || catalog.IsSystemSchema(schema.Name):
		return catalog.Taken(schema.Key())
	}
	return nil
}

// AlterSchema lets change alter a clone of a schema, and keeps that. A new name takes along all that the schema holds.
func (e Editor) AlterSchema(ctx context.Context, name string, change func(*catalog.Schema) error) error {
	return e.persist(ctx, func(state *catalog.State) error {
		old, err := e.ownSchema(ctx, state, name)
		if err != nil {
			return err
		}
		schema := catalog.Clone(old)
		if err := change(schema); err != nil {
			return err
		}
		schema.Database, schema.ID = old.Database, old.ID
		if schema.Location != old.Location {
			if err := e.CheckLocation(ctx, state, catalog.Name{Schema: name}, schema.Location); err != nil {
				return err
			}
		}
		var moves []indexMove
		if schema.Name != name {
			if moves, err = e.prepareSchemaRename(ctx, state, name, schema); err != nil {
				return err
			}
		}
		return e.changeAndMove(ctx, moves, func(tx *catalog.Tx, rights catalog.Rights) error {
			if err := requireOwnerOf(tx, rights, old); err != nil {
				return err
			}
			if err := handOver(rights, old, schema); err != nil {
				return err
			}
			if err := tx.Put(schema); err != nil || schema.Name == name {
				return err
			}
			return tx.MoveMembers(e.Database, name, schema.Name)
		})
	})
}

// requireOwnerOf checks again, under the lock, what held when a change was prepared.
func requireOwnerOf(tx *catalog.Tx, rights catalog.Rights, old catalog.Object) error {
	if err := unchanged(tx, old); err != nil {
		return err
	}
	return rights.RequireOwner(old)
}

func (e Editor) prepareSchemaRename(ctx context.Context, state *catalog.State, old string, schema *catalog.Schema) ([]indexMove, error) {
	if old == lake.DefaultSchema {
		return nil, types.Errorf(types.FeatureNotSupported, `schema "%s" cannot be renamed`, old)
	}
	if err := e.checkSchemaName(ctx, state, schema); err != nil {
		return nil, err
	}
	if found, err := e.holdsFound(ctx, state, old); err != nil || found {
		return nil, orElse(err, folderSchema("rename", old))
	}
	indexes, err := e.liveIndexes(ctx)
	var moves []indexMove
	for _, ix := range indexes {
		if ix.Table.Schema == old {
			moves = append(moves, indexMove{ix, catalog.Name{Schema: schema.Name, Name: ix.Table.Name}})
		}
	}
	return moves, err
}

// holdsFound reports whether the lake's folders put a table in a schema.
func (e Editor) holdsFound(ctx context.Context, state *catalog.State, schema string) (bool, error) {
	tables, err := e.Lake.Tables(ctx)
	return slices.ContainsFunc(tables, func(t lake.TableName) bool {
		return t.Schema == schema && state.TableOrFound(e.Database, catalog.Name(t)).Found
	}), err
}

func folderSchema(verb, name string) error {
	return types.Errorf(types.DependentObjectsStillExist, "cannot %s schema %s because it holds tables that are found in the lake", verb, name).
		WithHint("The schema is a folder, and Dowser never moves or removes one.")
}

// orElse returns err, or the refusal if there is none.
func orElse(err, refusal error) error {
	if err != nil {
		return err
	}
	return refusal
}

// DropSchemas drops all of some schemas or none. With cascade it drops what they hold, and what depends on that. No file is removed.
func (e Editor) DropSchemas(ctx context.Context, names []string, cascade bool) error {
	return e.persist(ctx, func(state *catalog.State) error {
		d := drop{cascade: cascade}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			schema, err := e.ownSchema(ctx, state, name)
			if err != nil {
				return err
			}
			if name == lake.DefaultSchema {
				return types.Errorf(types.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", name)
			}
			// The files that an engine has put at the schema's location outlast its tables, and are then found.
			if found, err := e.holdsFound(ctx, state, name); err != nil || found && (schema.Location == "" || !cascade) {
				return orElse(err, folderSchema("drop", name))
			}
			d.asked = append(d.asked, schema)
		}
		return e.drop(ctx, state, d)
	})
}
