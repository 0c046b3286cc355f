package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// DefaultsChange is an ALTER DEFAULT PRIVILEGES.
type DefaultsChange struct {
	// Roles are those whose new objects are meant. Schemas, which the actor sees, is empty for the whole database.
	Roles, Schemas []string
	Kind           catalog.Kind
	GrantChange
}

// ChangeDefaults sets what later objects are granted. What appears in the lake counts as made by the Administrator.
func (e Editor) ChangeDefaults(ctx context.Context, c DefaultsChange) error {
	var found []lake.TableName
	if slices.Contains(c.Roles, catalog.Administrator) {
		var err error
		if found, err = e.Lake.Tables(ctx); err != nil {
			return err
		}
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := c.checkGrantees(tx.State); err != nil {
			return err
		}
		for _, role := range c.Roles {
			if err := tx.RequireRole(role); err != nil {
				return err
			}
			if !rights.Has(role) {
				return types.Errorf(types.InsufficientPrivilege, "permission denied to change default privileges")
			}
		}
		before := e.foundObjects(tx.State, found, c.Kind)
		if len(c.Schemas) == 0 {
			if err := c.store(tx, tx.Database(e.Database)); err != nil {
				return err
			}
		}
		for _, name := range c.Schemas {
			if err := c.store(tx, tx.SchemaOrFound(e.Database, name)); err != nil {
				return err
			}
		}
		// What is there already gets a record, or the new defaults would reach it too.
		for _, o := range before {
			if !slices.Equal(present(tx.State, o).Common().Grants, o.Common().Grants) {
				if err := tx.Put(o); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// foundObjects returns those of the tables, or of their schemas, that have no record.
func (e Editor) foundObjects(state *catalog.State, tables []lake.TableName, kind catalog.Kind) []catalog.Object {
	var objects []catalog.Object
	seen := map[catalog.Key]bool{}
	for _, name := range tables {
		var o catalog.Object = state.SchemaOrFound(e.Database, name.Schema)
		if kind == catalog.TableKind && state.View(e.Database, catalog.Name(name)) == nil {
			o = state.TableOrFound(e.Database, catalog.Name(name))
		}
		if key := o.Key(); key.Kind == kind && o.Common().ID == 0 && !seen[key] {
			objects, seen[key] = append(objects, o), true
		}
	}
	return objects
}

// baseGrants returns what a database or schema gives a new object without a Default. One that says the same is not kept.
func baseGrants(holder catalog.Object, kind catalog.Kind) []catalog.Grant {
	if holder.Key().Kind == catalog.DatabaseKind {
		return kind.InitialGrants()
	}
	return nil
}

// store changes the defaults that a database or schema holds.
func (c DefaultsChange) store(tx *catalog.Tx, holder catalog.Object) error {
	holder = catalog.Clone(holder)
	meta, initial := holder.Common(), baseGrants(holder, c.Kind)
	for _, role := range c.Roles {
		grants := slices.Clone(initial)
		if i := meta.FindDefault(role, c.Kind); i >= 0 {
			grants = meta.Defaults[i].Grants
			meta.Defaults = slices.Delete(meta.Defaults, i, i+1)
		}
		for _, g := range c.Actions {
			for _, g.Grantee = range c.Grantees {
				if g.Grantee != role {
					grants = c.apply(grants, g)
				}
			}
		}
		if !slices.Equal(grants, initial) {
			meta.Defaults = append(meta.Defaults, catalog.Default{Role: role, Kind: c.Kind, Grants: grants})
		}
	}
	return tx.Put(holder)
}
