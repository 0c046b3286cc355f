package define

import (
	"context"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// DropTables drops all of some declared tables or none, with their partitions and indexes.
// With cascade it drops the views that read them. No file is removed.
func (e Editor) DropTables(ctx context.Context, names []catalog.Name, cascade bool) error {
	return e.persist(ctx, func(state *catalog.State) error {
		d := drop{cascade: cascade}
		for _, name := range names {
			if view, err := e.view(state, name); err == nil && view.Partition != nil {
				d.asked = append(d.asked, view)
				continue
			}
			table, err := e.table(ctx, state, name)
			if err != nil {
				return err
			}
			if table.Found {
				return types.Errorf(types.WrongObjectType, `"%s" is not a declared table`, name.Name).
					WithHint("It is found in the lake, and goes when its files do. DROP never removes them.")
			}
			d.asked = append(d.asked, table)
		}
		return e.drop(ctx, state, d)
	})
}

// drop is a request to drop schemas, tables or views.
type drop struct {
	asked   []catalog.Object
	cascade bool
}

// fallout is all that goes in a drop.
type fallout struct {
	records []catalog.Object
	indexes []index.Status
	// cascaded describes what needs cascade, if the actor may know of it. Anything else is an empty string.
	cascaded []string
}

func (e Editor) drop(ctx context.Context, state *catalog.State, d drop) error {
	indexes, err := e.liveIndexes(ctx)
	if err != nil {
		return err
	}
	if indexes, err = e.withoutHeirs(ctx, state, indexes, d.asked); err != nil {
		return err
	}
	var f fallout
	err = e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		for _, o := range d.asked {
			if err := requireOwnerOf(tx, rights, o); err != nil {
				return err
			}
		}
		if f = e.fallout(tx.State, rights, d.asked, indexes); len(f.cascaded) > 0 && !d.cascade {
			return stillNeeded(describe(d.asked[0]), f.cascaded, len(d.asked))
		}
		for _, o := range f.records {
			if err := tx.Remove(o); err != nil {
				return err
			}
		}
		for _, o := range f.records {
			if view, ok := o.(*catalog.View); ok && view.Partition != nil {
				if err := dropNamed(tx, rights, view); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	e.noticeDropped(f.cascaded)
	return e.dropIndexes(ctx, f.indexes, `index "%s" is dropped with its table`)
}

// withoutHeirs leaves out the indexes that a found table will take over, since it has their table's name and place.
func (e Editor) withoutHeirs(ctx context.Context, state *catalog.State, indexes []index.Status, asked []catalog.Object) ([]index.Status, error) {
	if e.Database != catalog.DefaultDatabase || len(indexes) == 0 {
		return indexes, nil
	}
	places, err := e.Lake.FoundPlaces(ctx)
	return slices.DeleteFunc(indexes, func(ix index.Status) bool {
		if isAmong(ix, asked) {
			return false
		}
		return state.TableOrFound(e.Database, catalog.Name(ix.Table)).Found || slices.Contains(places[ix.Table], e.Lake.PlaceOf(ix.Location))
	}), err
}

func isAmong(ix index.Status, objects []catalog.Object) bool {
	return slices.ContainsFunc(objects, func(o catalog.Object) bool { return o.Key().Kind == catalog.IndexKind && o.Key().Variant == ix.ID })
}

func (e Editor) fallout(state *catalog.State, rights catalog.Rights, asked []catalog.Object, indexes []index.Status) (f fallout) {
	var relations []catalog.Name
	taken := map[catalog.Key]bool{}
	take := func(o catalog.Object, cascades bool) {
		key := o.Key()
		if taken[key] {
			return
		}
		if taken[key] = true; o.Common().ID != 0 {
			f.records = append(f.records, o)
		}
		if key.Kind == catalog.TableKind || key.Kind == catalog.ViewKind {
			relations = append(relations, catalog.Name{Schema: key.Schema, Name: key.Name})
		}
		if view, ok := o.(*catalog.View); cascades && (!ok || view.Partition == nil || !slices.Contains(relations, view.Sources[0].Meant)) {
			f.cascaded = append(f.cascaded, describeSeen(rights, o))
		}
	}
	for _, o := range asked {
		take(o, false)
	}
	all := state.Objects(e.Database)
	for _, o := range all {
		if key := o.Key(); key.Name != "" && taken[catalog.Key{Kind: catalog.SchemaKind, Database: key.Database, Schema: key.Schema}] {
			take(o, isDefined(o))
		}
	}
	for _, ix := range indexes {
		named := isAmong(ix, asked)
		if !named && !taken[catalog.Key{Kind: catalog.TableKind, Database: e.Database, Schema: ix.Table.Schema, Name: ix.Table.Name}] {
			continue
		}
		if f.indexes = append(f.indexes, ix); ix.Kind == index.View {
			if relations = append(relations, nameOf(ix)); !named {
				f.cascaded = append(f.cascaded, describeIndex(ix))
			}
		}
		take(state.IndexOrFound(e.Database, nameOf(ix), ix.ID), false)
	}
	readsTaken := func(s catalog.Source) bool { return slices.Contains(relations, s.Meant) }
	callsTaken := func(c catalog.Call) bool { return state.ByID(c.Function) != nil && taken[state.ByID(c.Function).Key()] }
	for count := -1; count < len(taken); {
		count = len(taken)
		for _, o := range all {
			if sources, calls := catalog.Needs(o); slices.ContainsFunc(sources, readsTaken) || slices.ContainsFunc(calls, callsTaken) {
				take(o, true)
			}
		}
	}
	return f
}

// describe names an object as Postgres's messages about dependencies do.
func describe(o catalog.Object) string {
	key := o.Key()
	kind, name := string(key.Kind), shortName(catalog.Name{Schema: key.Schema, Name: key.Name})
	switch o := o.(type) {
	case *catalog.Schema:
		name = o.Name
	case *catalog.Function:
		name += "(" + key.Variant + ")"
	case *catalog.Table:
		if o.PartitionBy == nil {
			kind = "foreign table"
		}
	}
	return kind + " " + name
}

func describeSeen(rights catalog.Rights, o catalog.Object) string {
	if rights.Sees(o) {
		return describe(o)
	}
	return ""
}

func shortName(name catalog.Name) string {
	if name.Schema == lake.DefaultSchema {
		return name.Name
	}
	return name.Schema + "." + name.Name
}

// describeViews is describeSeen for views, of which those without a record are materialized.
func (e Editor) describeViews(rights catalog.Rights, state *catalog.State, names []catalog.Name) []string {
	described := make([]string, len(names))
	for i, name := range names {
		if described[i] = "materialized view " + shortName(name); state.View(e.Database, name) != nil {
			described[i] = describeSeen(rights, state.View(e.Database, name))
		}
	}
	return described
}

// stillNeeded refuses to drop what, which is one of count objects.
func stillNeeded(what string, dependents []string, count int) error {
	err := types.Errorf(types.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", what)
	if count > 1 {
		err.Message, what = "cannot drop desired object(s) because other objects depend on them", "them"
	}
	var lines []string
	for _, dependent := range dependents {
		if dependent != "" {
			lines = append(lines, dependent+" depends on "+what)
		}
	}
	return err.WithDetail(strings.Join(lines, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

func (e Editor) noticeCascade(rights catalog.Rights, state *catalog.State, views []catalog.Name) {
	e.noticeDropped(e.describeViews(rights, state, views))
}

func (e Editor) noticeDropped(described []string) {
	for _, what := range described {
		if what != "" {
			e.notice("drop cascades to %s", what)
		}
	}
}

// DropReaders makes way for the drop of materialized views: it drops the views that read them, which needs cascade.
func (e Editor) DropReaders(ctx context.Context, names []catalog.Name, cascade bool) error {
	var dependents []string
	err := e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		views := tx.Dependents(e.Database, names)
		if dependents = e.describeViews(rights, tx.State, views); len(views) > 0 && !cascade {
			return stillNeeded("materialized view "+shortName(names[0]), dependents, len(names))
		}
		for _, name := range views {
			if err := tx.Remove(tx.View(e.Database, name)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		e.noticeDropped(dependents)
	}
	return err
}
