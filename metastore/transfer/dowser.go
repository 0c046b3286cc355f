package transfer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/metastore"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// Actor is who a transfer is to Dowser. Whoever can open the catalog's files is its administrator.
var Actor = catalog.Actor{Role: catalog.Administrator, Door: catalog.ImportDoor}

// maxProbed is the most partitions of a table whose files Unreadable looks at.
const maxProbed = 1000

// Dowser is one of Dowser's databases as a metastore.
type Dowser struct {
	*metastore.Handler
	editor define.Editor
}

// NewDowser returns the editor's database.
func NewDowser(editor define.Editor) *Dowser {
	return &Dowser{metastore.NewHandler(editor, metastore.Options{}), editor}
}

// AlterTableWithEnvironmentContext registers a table in the place of one that was only found in the lake, and so has no definition to alter.
func (d *Dowser) AlterTableWithEnvironmentContext(ctx context.Context, database, name string, table *hive.Table, env *hive.EnvironmentContext) error {
	if t, err := d.editor.Table(ctx, catalog.Name{Schema: metastore.SchemaOf(database), Name: name}); err == nil && t.Found {
		return d.CreateTable(ctx, table)
	}
	return d.Handler.AlterTableWithEnvironmentContext(ctx, database, name, table, env)
}

// Unreadable says why a query of a table would fail, or "" if it would not. Of a table with many partitions it reads only the first.
func (d *Dowser) Unreadable(ctx context.Context, database, name string) (string, error) {
	state, err := d.editor.Catalog.State(ctx)
	if err != nil {
		return "", err
	}
	t := state.Table(d.editor.Database, catalog.Name{Schema: metastore.SchemaOf(database), Name: name})
	if t == nil || t.Found {
		return "", nil
	}
	var fault error
	if n := state.PartitionCount(t); n > maxProbed && n <= define.MaxReadPartitions {
		fault = d.probeFirstPartition(ctx, t)
	} else {
		_, fault = d.editor.Lake.Snapshot(ctx, lake.TableName(t.FullName()))
	}
	if fault == nil || ctx.Err() != nil {
		return "", ctx.Err()
	}
	e := types.AsError(fault)
	return strings.Join(slices.DeleteFunc([]string{e.Message, e.Detail, e.Hint}, func(s string) bool { return s == "" }), ". "), nil
}

func (d *Dowser) probeFirstPartition(ctx context.Context, t *catalog.Table) error {
	declaration, err := define.DeclarationOf(t)
	if err != nil || declaration.Registry == nil {
		return err
	}
	declaration.Registry.Partitions = func(ctx context.Context) ([]lake.Partition, error) {
		for p, err := range d.editor.Catalog.Partitions(ctx, t, nil) {
			return []lake.Partition{{Values: p.Values, Location: p.Location}}, err
		}
		return nil, nil
	}
	_, err = d.editor.Lake.Check(ctx, declaration)
	return err
}

// Extras implements Source.
func (d *Dowser) Extras(ctx context.Context, wanted func(database, table string) bool, tell func(database, table, what string)) error {
	state, err := d.editor.Catalog.State(ctx)
	if err != nil {
		return err
	}
	say := func(schema, name, what string) {
		if database := metastore.DatabaseName(schema); wanted(database, name) {
			tell(database, name, what)
		}
	}
	grants := func(o catalog.Object) {
		for _, g := range o.Common().Grants {
			// All may use the schema public and run a function, unless that is revoked. So it is in Hive.
			if g.Grantee == catalog.Public && (g.Privilege == catalog.Execute || g.Privilege == catalog.Usage && o.Key().Schema == lake.DefaultSchema) {
				continue
			}
			what := fmt.Sprintf("the privilege %s of role %s", g.Privilege, g.Grantee)
			if g.Column != "" {
				what += " on the column " + g.Column
			}
			say(o.Key().Schema, o.Key().Name, what)
		}
	}
	for _, role := range state.Roles() {
		if role.Name != catalog.Administrator {
			say("", "", "the role "+role.Name)
		}
	}
	for _, schema := range state.Schemas(d.editor.Database) {
		grants(schema)
	}
	for _, t := range state.Tables(d.editor.Database) {
		grants(t)
	}
	for _, v := range state.Views(d.editor.Database) {
		if v.Partition == nil {
			say(v.Schema, v.Name, "the view, which is in PostgreSQL's SQL")
		}
	}
	for _, f := range state.Functions(d.editor.Database) {
		if f.Language == catalog.Java {
			grants(f)
		} else if !f.Builtin {
			say(f.Schema, f.Name, "the function, which is in PostgreSQL's SQL")
		}
	}
	indexes, err := d.editor.Indexes.List(ctx)
	for _, ix := range indexes {
		if ix.HoldsName && ix.Query != nil {
			say(ix.Table.Schema, ix.Name, "the materialized view")
		} else if ix.HoldsName {
			say(ix.Table.Schema, ix.Table.Name, "the index "+ix.Name)
		}
	}
	return err
}
