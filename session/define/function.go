package define

import (
	"cmp"
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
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

// CreateFunction adds a function, which by default every role may call. With replace, it may take
// the place of one with the same argument types, whose owner, comment and grants stay.
func (e Editor) CreateFunction(ctx context.Context, asked *catalog.Function, replace bool) error {
	f := catalog.Clone(asked)
	f.ID, f.Database, f.Builtin = 0, e.Database, false
	schema, err := e.Schema(ctx, f.Schema)
	if err != nil {
		return err
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := cmp.Or(checkFunction(f), mayCreateIn(tx, rights, schema), tx.CheckCalls(f.Calls), adopt(rights, f)); err != nil {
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

// mayCreateIn checks that a schema is still there, and that the actor may add to it.
func mayCreateIn(tx *catalog.Tx, rights catalog.Rights, schema *catalog.Schema) error {
	now := tx.SchemaOrFound(schema.Database, schema.Name)
	if schema.ID != 0 && now.ID != schema.ID {
		return types.Errorf(types.InvalidSchemaName, `schema "%s" does not exist`, schema.Name)
	}
	return rights.Require(catalog.Create, now)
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
	return e.persist(ctx, func(state *catalog.State) error {
		old, err := e.ownFunction(state, state.Rights(e.Actor), key)
		if err != nil {
			return err
		}
		f := catalog.Clone(old)
		if err := cmp.Or(change(f), checkFunction(f)); err != nil {
			return err
		}
		f.ID, f.Database, f.Builtin, f.Grants = old.ID, old.Database, false, slices.Clone(old.Grants)
		schema, err := e.schema(ctx, state, f.Schema)
		if err != nil {
			return err
		}
		return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
			if err := cmp.Or(unchanged(tx, old), rights.RequireOwner(old), handOver(rights, old, f)); err != nil {
				return err
			}
			if f.Key() != old.Key() {
				if err := mayCreateIn(tx, rights, schema); err != nil {
					return err
				}
			}
			return tx.Put(f)
		})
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
		e.notice("drop cascades to %s", describe(o))
	}
	return nil
}
