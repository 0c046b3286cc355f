// Package access says what a role may read and know of the lake's tables, and of the views and indexes on them.
// It joins the catalog's grants, which know only names, to snapshots and index definitions.
package access

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
)

// Guard is one role's access to one database, in one State.
type Guard struct {
	State    *catalog.State
	Rights   catalog.Rights
	Database string
}

// Unlimited reports whether nothing in the database is kept from the role.
func (g Guard) Unlimited() bool { return g.Rights.Unlimited(g.Database) }

// Table returns the record of a table, which need not exist.
func (g Guard) Table(name lake.TableName) *catalog.Table {
	return g.State.TableOrFound(g.Database, catalog.Name(name))
}

// Sees reports whether the role may know of a table.
func (g Guard) Sees(name lake.TableName) bool { return g.Unlimited() || g.Rights.Sees(g.Table(name)) }

// ReadsWholly reports whether the role has SELECT on a table itself, and not only on columns.
func (g Guard) ReadsWholly(name lake.TableName) bool { return g.Unlimited() || g.Reads(g.Table(name)) }

// Reads is ReadsWholly for the record of any relation.
func (g Guard) Reads(o catalog.Object) bool {
	return g.Rights.Sees(o) && g.Rights.Can(catalog.Select, o)
}

// Hidden says of each column of a table's present snapshot whether it is kept from the role. It is nil if the role ReadsWholly.
func (g Guard) Hidden(present *lake.Snapshot) []bool {
	if g.ReadsWholly(present.Table) {
		return nil
	}
	hidden, table := slices.Repeat([]bool{true}, len(present.Columns)), g.Table(present.Table)
	if !g.Rights.Sees(table) {
		return hidden
	}
	for _, grant := range table.Grants {
		if grant.Privilege == catalog.Select && g.Rights.Has(grant.Grantee) {
			if i := present.Identified(grant.Column, grant.ColumnID); i >= 0 {
				hidden[i] = false
			}
		}
	}
	return hidden
}

// HiddenIn is Hidden for another version of the table. A column shows only if it is one that shows at present.
// Where just the name says so, the kind of its type must agree too.
func (g Guard) HiddenIn(past, present *lake.Snapshot) []bool {
	now := g.Hidden(present)
	if now == nil {
		return nil
	}
	then := slices.Repeat([]bool{true}, len(past.Columns))
	for i, c := range present.Columns {
		identity := present.Identity(i)
		if at := past.Identified(c.Name, identity); at >= 0 && !now[i] && (identity != "" || past.Columns[at].Type.Kind == c.Type.Kind) {
			then[at] = false
		}
	}
	return then
}

// SeesIndex reports whether the role may know of an index: it reads every column that the index names.
// present is the index's table, or nil if that cannot be read.
func (g Guard) SeesIndex(def *index.Definition, present *lake.Snapshot) bool {
	if g.ReadsWholly(def.Table) {
		return true
	}
	if present == nil || present.Table != def.Table || present.Location != def.Location || len(def.Columns()) == 0 {
		return false
	}
	hidden := g.Hidden(present)
	return slices.Contains(hidden, false) && !slices.ContainsFunc(def.Inputs(), func(c index.Column) bool {
		i := c.Successor(present)
		return i < 0 || hidden[i]
	})
}

// ReadsSources reports whether the role wholly reads each relation that a view names. If not, the view's query is none of its business.
func (g Guard) ReadsSources(view *catalog.View) bool {
	return g.Unlimited() || !slices.ContainsFunc(view.Sources, func(source catalog.Source) bool {
		if inner := g.State.View(g.Database, source.Meant); inner != nil {
			return !g.Reads(inner)
		}
		return !catalog.IsSystemSchema(source.Meant.Schema) && !g.ReadsWholly(lake.TableName(source.Meant))
	})
}

// Indexes returns SeesIndex for many indexes. It reads each table at most once. A dropped index keeps the name
// that its table had, which may since have passed to another, so it shows only while that lies where it was indexed.
func (g Guard) Indexes(ctx context.Context, tables *lake.Lake) func(index.Status) bool {
	read := map[lake.TableName]*lake.Snapshot{}
	return func(ix index.Status) bool {
		if g.Unlimited() || ix.HoldsName && g.ReadsWholly(ix.Table) {
			return true
		}
		present, known := read[ix.Table]
		if !known && g.Sees(ix.Table) {
			present, _ = tables.Snapshot(ctx, ix.Table)
			read[ix.Table] = present
		}
		return present != nil && present.Location == ix.Location && g.SeesIndex(&ix.Definition, present)
	}
}

// Index returns the record of an index or a materialized view.
func (g Guard) Index(id string, def *index.Definition) *catalog.Index {
	return g.State.IndexOrFound(g.Database, catalog.Name{Schema: def.Table.Schema, Name: def.Name}, id)
}
