package define

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Server is what an Editor needs of the process that serves all the databases.
type Server interface {
	// EditorOf returns an Editor of any database. It checks no privilege.
	EditorOf(ctx context.Context, database string, actor catalog.Actor) (Editor, error)
	// AwaitUnused fails if sessions of this process stay connected to a database.
	AwaitUnused(ctx context.Context, database string) error
	// FollowDatabases opens the databases that have been created, and closes those that have gone.
	FollowDatabases(ctx context.Context) error
}

// In returns the actor's Editor of another database, to which the actor must be allowed to connect.
func (e Editor) In(ctx context.Context, database string) (Editor, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return Editor{}, err
	}
	rights := state.Rights(e.Actor)
	d, err := visibleDatabase(state, rights, database)
	if err != nil {
		return Editor{}, err
	}
	if err := rights.Require(catalog.Connect, d); err != nil {
		return Editor{}, err
	}
	other, err := e.Server.EditorOf(ctx, database, e.Actor)
	other.Notify = e.Notify
	return other, err
}

// Databases lists, by name, the databases that the actor may see.
func (e Editor) Databases(ctx context.Context) ([]*catalog.Database, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	rights := state.Rights(e.Actor)
	return slices.DeleteFunc(state.Databases(), func(d *catalog.Database) bool { return !rights.Sees(d) }), nil
}

// NoDatabase returns the error for a database that does not exist, or that the actor may not see.
func NoDatabase(name string) *types.Error {
	return types.Errorf(types.InvalidCatalogName, `database "%s" does not exist`, name)
}

func visibleDatabase(state *catalog.State, rights catalog.Rights, name string) (*catalog.Database, error) {
	if d := state.Database(name); d != nil && rights.Sees(d) {
		return d, nil
	}
	return nil, NoDatabase(name)
}

func ownDatabase(state *catalog.State, rights catalog.Rights, name string) (*catalog.Database, error) {
	d, err := visibleDatabase(state, rights, name)
	if err != nil {
		return nil, err
	}
	return d, rights.RequireOwner(d)
}

// CreateDatabase adds a database, with a schema public. Every role may connect to it. Its owner is the actor, unless it has one.
func (e Editor) CreateDatabase(ctx context.Context, d *catalog.Database) error {
	d = catalog.Clone(d)
	d.ID, d.UUID = 0, uuid.NewString()
	err := e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if !rights.CanCreateDatabase() || d.Unchecked && !rights.Superuser() {
			return types.Errorf(types.InsufficientPrivilege, "permission denied to create database")
		}
		if err := cmp.Or(checkDatabaseName(d.Name), adopt(rights, d)); err != nil {
			return err
		}
		if err := tx.Put(d); err != nil {
			return err
		}
		usable := []catalog.Grant{{Grantee: catalog.Public, Privilege: catalog.Usage}}
		return tx.Put(&catalog.Schema{Database: d.Name, Name: lake.DefaultSchema, Meta: catalog.Meta{Owner: d.Owner, Grants: usable}})
	})
	if err != nil {
		return err
	}
	return e.Server.FollowDatabases(ctx)
}

func checkDatabaseName(name string) error {
	switch name {
	case "":
		return types.Errorf(types.InvalidName, "a database needs a name")
	case "hive":
		return types.Errorf(types.ReservedName, `database name "hive" is reserved`).
			WithDetail(`It is what Hive's clients call the database "` + catalog.DefaultDatabase + `".`)
	}
	return nil
}

// AlterDatabase changes a database's name, owner, comment, properties or location, or whether it is Unchecked.
// It calls change twice, each time with a copy.
func (e Editor) AlterDatabase(ctx context.Context, name string, change func(*catalog.Database) error) error {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return err
	}
	d, err := e.alteredDatabase(state, name, change)
	if err == nil && d.Name != name {
		err = e.Server.AwaitUnused(ctx, name)
	}
	if err != nil {
		return err
	}
	err = e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error {
		d, err := e.alteredDatabase(tx.State, name, change)
		if err != nil {
			return err
		}
		return tx.PutDatabase(d)
	})
	if err != nil {
		return err
	}
	return e.Server.FollowDatabases(ctx)
}

func (e Editor) alteredDatabase(state *catalog.State, name string, change func(*catalog.Database) error) (*catalog.Database, error) {
	rights := state.Rights(e.Actor)
	old, err := ownDatabase(state, rights, name)
	if err != nil {
		return nil, err
	}
	d := catalog.Clone(old)
	if err := change(d); err != nil {
		return nil, err
	}
	d.ID, d.UUID, d.Grants = old.ID, old.UUID, slices.Clone(old.Grants)
	if d.Unchecked != old.Unchecked && !rights.Superuser() {
		return nil, types.Errorf(types.InsufficientPrivilege, `permission denied to set parameter "dowser.grants"`).
			WithDetail("Only an administrator may switch the checks of grants.")
	}
	if err := handOver(rights, old, d); err != nil {
		return nil, err
	}
	switch {
	case d.Name == name:
		return d, nil
	case name == catalog.DefaultDatabase:
		return nil, keepsLake("renamed")
	case name == e.Database:
		return nil, types.Errorf(types.FeatureNotSupported, "current database cannot be renamed")
	case !rights.CanCreateDatabase():
		return nil, types.Errorf(types.InsufficientPrivilege, "permission denied to rename database")
	case state.Database(d.Name) != nil:
		return nil, catalog.Taken(d.Key())
	}
	return d, checkDatabaseName(d.Name)
}

func keepsLake(fate string) error {
	return types.Errorf(types.FeatureNotSupported, `database "%s" cannot be %s`, catalog.DefaultDatabase, fate).
		WithDetail("It holds the tables that are found in the lake.")
}

// DropDatabaseOptions adjusts DropDatabase.
type DropDatabaseOptions struct {
	// Force ends the sessions that are connected to it.
	Force bool
	// OnlyEmpty keeps a database that holds more than an empty schema public.
	OnlyEmpty bool
}

// DropDatabase removes a database for good, with its definitions and indexes. The files of its tables stay.
func (e Editor) DropDatabase(ctx context.Context, name string, options DropDatabaseOptions) error {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return err
	}
	if _, err = e.droppedDatabase(state, name, options); err == nil && !options.Force {
		err = e.Server.AwaitUnused(ctx, name)
	}
	if err != nil {
		return err
	}
	err = e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error {
		d, err := e.droppedDatabase(tx.State, name, options)
		if err != nil {
			return err
		}
		return tx.RemoveDatabase(d)
	})
	if err != nil {
		return err
	}
	return e.Server.FollowDatabases(ctx)
}

func (e Editor) droppedDatabase(state *catalog.State, name string, options DropDatabaseOptions) (*catalog.Database, error) {
	d, err := ownDatabase(state, state.Rights(e.Actor), name)
	isContent := func(o catalog.Object) bool {
		key := o.Key()
		return key.Name != "" || key.Schema != "" && key.Schema != lake.DefaultSchema
	}
	switch {
	case err != nil:
		return nil, err
	case name == e.Database:
		return nil, types.Errorf(types.ObjectInUse, "cannot drop the currently open database")
	case name == catalog.DefaultDatabase:
		return nil, keepsLake("dropped")
	case options.OnlyEmpty && slices.ContainsFunc(state.Objects(name), isContent):
		return nil, types.Errorf(types.DependentObjectsStillExist, `database "%s" is not empty`, name)
	}
	return d, nil
}
