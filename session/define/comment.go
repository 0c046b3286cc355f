package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// Alter lets the owner of the object with some key change a clone of it, as the Alter of its kind does.
// It serves for what all kinds have: a comment, properties and an owner.
func (e Editor) Alter(ctx context.Context, like catalog.Object, change func(catalog.Object) error) error {
	switch like := like.(type) {
	case *catalog.Database:
		return e.AlterDatabase(ctx, like.Name, func(d *catalog.Database) error { return change(d) })
	case *catalog.Schema:
		return e.AlterSchema(ctx, like.Name, func(s *catalog.Schema) error { return change(s) })
	case *catalog.Table:
		return e.ReshapeTable(ctx, like.FullName(), func(r Reshaping) error { return change(r.Table) })
	case *catalog.View:
		return e.AlterView(ctx, like.FullName(), func(v *catalog.View) error { return change(v) })
	case *catalog.Function:
		return e.AlterFunction(ctx, like.Key(), func(f *catalog.Function) error { return change(f) })
	case *catalog.Index:
		return e.alterIndexRecord(ctx, like.IndexID, change)
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		old, err := storedRole(tx.State, like.Key().Name)
		if err != nil {
			return err
		}
		if err := requireManager(tx.State, rights, "alter", old); err != nil {
			return err
		}
		role := catalog.Clone(old)
		if err := change(role); err != nil {
			return err
		}
		return tx.Put(role)
	})
}

// alterIndexRecord changes what is said of an index, which is its table's owner's, or of a materialized view, which has its own.
func (e Editor) alterIndexRecord(ctx context.Context, id string, change func(catalog.Object) error) error {
	indexes, err := e.liveIndexes(ctx)
	i := slices.IndexFunc(indexes, func(ix index.Status) bool { return ix.ID == id })
	if i < 0 {
		return orElse(err, errOvertaken)
	}
	ix := indexes[i]
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		old := tx.IndexOrFound(e.Database, nameOf(ix), id)
		owned := catalog.Object(old)
		if ix.Kind != index.View {
			owned = tx.TableOrFound(e.Database, catalog.Name(ix.Table))
		}
		if !rights.Owns(owned) {
			return types.Errorf(types.InsufficientPrivilege, "must be owner of %s", describeIndex(ix))
		}
		record := catalog.Clone(old)
		if err := change(record); err != nil {
			return err
		}
		if err := handOver(rights, old, record); err != nil {
			return err
		}
		return tx.Put(record)
	})
}

// WithProperty sets a key of properties that may be nil, or removes it if there is no value.
func WithProperty(properties map[string]string, key string, value *string) map[string]string {
	if value == nil {
		delete(properties, key)
		return properties
	}
	if properties == nil {
		properties = map[string]string{}
	}
	properties[key] = *value
	return properties
}
