package define

import (
	"cmp"
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Functions lists the functions that users have defined and the actor may see, in one schema or, with none, in all.
func (e Editor) Functions(ctx context.Context, schema string) ([]*catalog.Function, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	rights := state.Rights(e.Actor)
	return slices.DeleteFunc(state.Functions(e.Database), func(f *catalog.Function) bool {
		return f.Builtin || schema != "" && f.Schema != schema || !rights.Sees(f)
	}), nil
}

// CreateFunction adds a function, which the actor owns and every role may call. With replace, it may take
// the place of one with the same argument types, whose owner, comment and grants stay.
func (e Editor) CreateFunction(ctx context.Context, f *catalog.Function, replace bool) error {
	f = catalog.Clone(f)
	f.ID, f.Database, f.Builtin = 0, e.Database, false
	f.Owner, f.Grants = e.Actor.Role, []catalog.Grant{{Grantee: catalog.Public, Privilege: catalog.Execute}}
	found, err := e.Lake.Tables(ctx)
	if err != nil {
		return err
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := cmp.Or(checkFunction(f), checkFunctionSchema(tx.State, rights, f, found), tx.CheckCalls(f.Calls)); err != nil {
			return err
		}
		if old, _ := tx.Object(f.Key()).(*catalog.Function); old != nil && replace {
			if err := cmp.Or(rights.RequireOwner(old), checkNewDefinition(old, f)); err != nil {
				return err
			}
			f.Meta = old.Meta
		}
		return tx.Put(f)
	})
}

func checkFunction(f *catalog.Function) error {
	switch {
	case f.Name == "":
		return types.Errorf(types.InvalidName, "a function needs a name")
	case f.Language != catalog.SQL && f.Language != catalog.Java:
		return types.Errorf(types.UndefinedObject, `language "%s" does not exist`, f.Language).WithHint("The languages are sql and java.")
	case f.Body == "":
		return types.Errorf(types.InvalidFunctionDefinition, "no function body specified")
	}
	return nil
}

// checkFunctionSchema checks that the actor may put a function in its schema. That may be known only by the tables found in it.
func checkFunctionSchema(state *catalog.State, rights catalog.Rights, f *catalog.Function, found []lake.TableName) error {
	schema := state.SchemaOrFound(f.Database, f.Schema)
	exists := schema.ID != 0 || slices.ContainsFunc(found, func(t lake.TableName) bool { return t.Schema == f.Schema })
	switch {
	case slices.Contains([]string{"dowser", "pg_catalog", "information_schema"}, f.Schema):
		return catalog.Denied(schema.Key())
	case !exists || !rights.Sees(schema):
		return types.Errorf(types.InvalidSchemaName, `schema "%s" does not exist`, f.Schema)
	}
	return rights.Require(catalog.Create, schema)
}

// checkNewDefinition refuses a replacement that would break the calls that have been written.
func checkNewDefinition(old, f *catalog.Function) error {
	refuse := func(format string, args ...any) error {
		return types.Errorf(types.InvalidFunctionDefinition, format, args...).WithHint("Use DROP FUNCTION " + old.Signature() + " first.")
	}
	if old.Result != f.Result {
		return refuse("cannot change return type of existing function")
	}
	for i, p := range old.Parameters {
		if p.Name != "" && p.Name != f.Parameters[i].Name {
			return refuse(`cannot change name of input parameter "%s"`, p.Name)
		}
	}
	if len(f.Defaults) < len(old.Defaults) {
		return refuse("cannot remove parameter defaults from existing function")
	}
	return nil
}

func (e Editor) ownFunction(state *catalog.State, rights catalog.Rights, key catalog.Key) (*catalog.Function, error) {
	key.Kind, key.Database = catalog.FunctionKind, e.Database
	f, _ := state.Object(key).(*catalog.Function)
	if f == nil || f.Builtin || !rights.Sees(f) {
		return nil, types.Errorf(types.UndefinedFunction, "function %s(%s) does not exist", key.Name, key.Variant)
	}
	return f, rights.RequireOwner(f)
}

// AlterFunction changes a copy of a function, and stores it. Of the key, only Schema, Name and Variant count.
func (e Editor) AlterFunction(ctx context.Context, key catalog.Key, change func(*catalog.Function) error) error {
	found, err := e.Lake.Tables(ctx)
	if err != nil {
		return err
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		old, err := e.ownFunction(tx.State, rights, key)
		if err != nil {
			return err
		}
		f := catalog.Clone(old)
		if err := change(f); err != nil {
			return err
		}
		f.ID, f.Database, f.Builtin, f.Grants = old.ID, old.Database, false, old.Grants
		if err = checkFunction(f); err == nil && f.Key() != old.Key() {
			err = checkFunctionSchema(tx.State, rights, f, found)
		}
		if err == nil && f.Owner != old.Owner {
			err = e.checkHeir(tx.State, rights, f.Owner)
		}
		if err != nil {
			return err
		}
		return tx.Put(f)
	})
}

// DropFunctions removes functions, and with cascade the views and functions that depend on them.
func (e Editor) DropFunctions(ctx context.Context, keys []catalog.Key, cascade bool) error {
	var dependents []catalog.Object
	err := e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) (err error) {
		functions := make([]*catalog.Function, len(keys))
		for i, key := range keys {
			if functions[i], err = e.ownFunction(tx.State, rights, key); err != nil {
				return err
			}
		}
		dependents, err = tx.DropFunctions(functions, cascade)
		dependents = slices.DeleteFunc(dependents, func(o catalog.Object) bool { return !rights.Sees(o) })
		return err
	})
	if err != nil {
		return err
	}
	for _, o := range dependents {
		e.Notify(types.Errorf(types.Success, "drop cascades to %s %s", o.Key().Kind, o.Key().Name))
	}
	return nil
}
