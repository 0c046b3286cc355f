package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Tables lists by name the tables of a schema that the actor may know of, each as Table returns it.
func (e Editor) Tables(ctx context.Context, schema string) ([]*catalog.Table, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := e.schema(ctx, state, schema); err != nil {
		return nil, err
	}
	names, err := e.Lake.Tables(ctx)
	rights := state.Rights(e.Actor)
	var tables []*catalog.Table
	for _, name := range names {
		if name.Schema != schema || state.View(e.Database, catalog.Name(name)) != nil {
			continue
		}
		if t := state.TableOrFound(e.Database, catalog.Name(name)); rights.Sees(t) {
			tables = append(tables, t)
		}
	}
	return tables, err
}

// Table returns a table's record, which must not be changed. It fails with UndefinedTable if the actor may know of none.
// The record is whole: whoever shows it must leave out the columns that the actor may not read.
func (e Editor) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	return e.table(ctx, state, name)
}

func (e Editor) table(ctx context.Context, state *catalog.State, name catalog.Name) (*catalog.Table, error) {
	t := state.TableOrFound(e.Database, name)
	if !state.Rights(e.Actor).Sees(t) || state.View(e.Database, name) != nil {
		return nil, noRelation(name)
	}
	if t.Found {
		if exists, err := e.inLake(ctx, name); err != nil || !exists {
			return nil, orElse(err, noRelation(name))
		}
	}
	return t, nil
}

func (e Editor) inLake(ctx context.Context, name catalog.Name) (bool, error) {
	names, err := e.Lake.Tables(ctx)
	return slices.Contains(names, lake.TableName(name)), err
}

func noRelation(name catalog.Name) error {
	return types.Errorf(types.UndefinedTable, `relation "%s.%s" does not exist`, name.Schema, name.Name)
}

// CreateTable declares a table. The actor owns it unless it names another owner. It may take the place of one that is found.
func (e Editor) CreateTable(ctx context.Context, asked *catalog.Table, options ...Option) error {
	return e.persist(ctx, func(state *catalog.State) error {
		table := catalog.Clone(asked)
		table.Database, table.ID, table.Found = e.Database, 0, false
		if err := checkColumns(table); err != nil {
			return err
		}
		claim, err := e.claimName(ctx, state, table.FullName())
		if err != nil {
			return err
		}
		rights := state.Rights(e.Actor)
		if err := adopt(rights, table); err != nil {
			return err
		}
		if err := e.CheckLocation(ctx, state, table.FullName(), locationsOf(table)...); err != nil {
			return err
		}
		if claim.found != nil {
			inPlace, err := e.takesPlace(ctx, claim.found, table)
			if err != nil || !rights.Owns(claim.found) && (!inPlace || !e.isOwnOutput(rights, claim, table)) {
				return orElse(err, catalog.Taken(table.Key()))
			}
			if inPlace && claim.found.ID != 0 {
				inherit(table, claim.found)
			}
		}
		if e.reads(options) {
			if _, err := e.tryTable(ctx, state, table); err != nil {
				return err
			}
		}
		if err := e.dropStrays(ctx, claim, table.Options["location"]); err != nil {
			return err
		}
		return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
			if err := claim.take(tx, rights); err != nil {
				return err
			}
			return tx.Put(table)
		})
	})
}

// inherit keeps what was said of a found table. Grants on columns go, since a declaration can give their names to other data.
func inherit(table, found *catalog.Table) {
	if table.Comment == "" {
		table.Comment = found.Comment
	}
	if len(table.Properties) == 0 {
		table.Properties = found.Properties
	}
	for _, g := range found.Grants {
		if g.Column == "" && g.Grantor == "" && g.Grantee != table.Owner {
			table.Grants = catalog.AddGrant(table.Grants, g)
		}
	}
	for column, comment := range found.ColumnComments {
		if table.ColumnComment(column) == "" && (len(table.Columns) == 0 || table.Column(column) != nil) {
			table.SetColumnComment(column, comment)
		}
	}
}

// takesPlace reports whether a declared table lies where the found one of its name does.
func (e Editor) takesPlace(ctx context.Context, found, table *catalog.Table) (bool, error) {
	places, err := e.Lake.FoundPlaces(ctx)
	location := table.Options["location"]
	return location != "" && slices.Contains(places[lake.TableName(found.FullName())], e.Lake.PlaceOf(location)), err
}

// checkReplaces fails unless a table lies where the found one of its name does, and that is the actor's to replace.
func (e Editor) checkReplaces(ctx context.Context, rights catalog.Rights, claim nameClaim, table *catalog.Table) error {
	if inPlace, err := e.takesPlace(ctx, claim.found, table); err != nil || !inPlace || !rights.Owns(claim.found) && !e.isOwnOutput(rights, claim, table) {
		return orElse(err, catalog.Taken(table.Key()))
	}
	return nil
}

// isOwnOutput reports whether the found table in a table's place is only what the actor's engine has written before registering it:
// nothing has been said of it, and it lies in the location of the actor's schema. To read a table is no right to replace it.
func (e Editor) isOwnOutput(rights catalog.Rights, claim nameClaim, table *catalog.Table) bool {
	return claim.found.ID == 0 && rights.Has(claim.schema.Owner) && claim.schema.Location != "" &&
		e.Lake.PlaceOf(table.Options["location"]).Within(e.Lake.PlaceOf(claim.schema.Location))
}

func checkColumns(t *catalog.Table) error {
	seen := make(map[string]bool, len(t.Columns))
	for _, c := range t.Columns {
		if seen[c.Name] {
			return types.Errorf(types.DuplicateColumn, `column "%s" specified more than once`, c.Name)
		}
		seen[c.Name] = true
	}
	for i, name := range t.PartitionBy {
		if !seen[name] {
			return types.Errorf(types.UndefinedColumn, `column "%s" named in partition key does not exist`, name)
		}
		if slices.Contains(t.PartitionBy[:i], name) {
			return types.Errorf(types.InvalidObjectDefinition, `column "%s" appears more than once in partition key`, name)
		}
	}
	return nil
}

// tryTable reads a table as it would be, and passes on its warnings.
func (e Editor) tryTable(ctx context.Context, state *catalog.State, table *catalog.Table) (*lake.Snapshot, error) {
	declaration, err := DeclarationOf(table)
	if err != nil {
		return nil, err
	}
	snapshot, err := e.Lake.Check(ctx, declaration)
	if err != nil {
		return nil, err
	}
	if err := e.CheckFiles(ctx, state, table, snapshot); err != nil {
		return nil, err
	}
	for _, warning := range snapshot.Warnings {
		e.Notify(warning)
	}
	if bypass := e.Lake.Bypass(ctx, snapshot); bypass != nil {
		e.Notify(bypass)
	}
	return snapshot, nil
}

// nameClaim is a relation's name that was free, but for a table that is found.
type nameClaim struct {
	name   catalog.Name
	schema *catalog.Schema
	// found is the table that the lake's folders give the name, if there is one.
	found *catalog.Table
	// strays are the indexes of a table that once had the name.
	strays []index.Status
}

// claimName checks that the actor may give a name to a relation.
func (e Editor) claimName(ctx context.Context, state *catalog.State, name catalog.Name) (nameClaim, error) {
	claim, record := nameClaim{name: name}, state.TableOrFound(e.Database, name)
	if name.Name == "" {
		return claim, types.Errorf(types.InvalidName, "a relation needs a name")
	}
	var err error
	if claim.schema, err = e.creationSchema(ctx, state, name); err != nil {
		return claim, err
	}
	indexes, err := e.liveIndexes(ctx)
	if err != nil {
		return claim, err
	}
	if !record.Found || state.View(e.Database, name) != nil || slices.ContainsFunc(indexes, func(ix index.Status) bool { return nameOf(ix) == name }) {
		return claim, catalog.Taken(record.Key())
	}
	exists, err := e.inLake(ctx, name)
	if exists {
		claim.found = record
	} else {
		claim.strays = indexesOf(indexes, name)
	}
	return claim, err
}

// creationSchema returns the schema of a name, if the actor may create there.
func (e Editor) creationSchema(ctx context.Context, state *catalog.State, name catalog.Name) (*catalog.Schema, error) {
	if catalog.IsSystemSchema(name.Schema) {
		return nil, types.Errorf(types.InsufficientPrivilege, `permission denied to create "%s.%s"`, name.Schema, name.Name)
	}
	schema, err := e.schema(ctx, state, name.Schema)
	if err != nil {
		return nil, err
	}
	return schema, state.Rights(e.Actor).Require(catalog.Create, schema)
}

// take checks a claim again under the lock, and removes what was said of a found table of its name.
func (c nameClaim) take(tx *catalog.Tx, rights catalog.Rights) error {
	if err := unchanged(tx, c.schema); err != nil {
		return err
	}
	if err := rights.Require(catalog.Create, c.schema); err != nil {
		return err
	}
	if c.found != nil {
		if err := unchanged(tx, c.found); err != nil {
			return err
		}
	}
	if old := tx.Table(c.schema.Database, c.name); old != nil && old.Found {
		return tx.Remove(old)
	}
	return nil
}
