package define

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// AlterTable lets change alter a clone of a table's record, and keeps that if nobody else has altered it meanwhile.
// Views and indexes follow a new name. A column that goes takes its grants and indexes along.
// Of a table that stays Found, only the Meta and the comments of columns can change.
func (e Editor) AlterTable(ctx context.Context, name catalog.Name, change func(*catalog.Table) error, options ...Option) error {
	return e.alterTable(ctx, name, func(a *alteration) error { return change(a.table) }, options)
}

// alteration is a change to a table that is being prepared.
type alteration struct {
	state      *catalog.State
	old, table *catalog.Table
	// renamed has the new name of a column by its old one.
	renamed map[string]string
	// doomed are the views that go with a column.
	doomed []catalog.Name
	// rewrite, if set, is done to each partition.
	rewrite Rewrite
}

// successor returns the new name of a column, and whether it is kept.
func (a *alteration) successor(column string) (string, bool) {
	if name, ok := a.renamed[column]; ok {
		return name, true
	}
	return column, len(a.table.Columns) == 0 || a.table.Found || a.table.Column(column) != nil
}

// redefines reports whether the table's rows may change.
func (a *alteration) redefines() bool {
	sameColumn := func(x, y catalog.Column) bool { return x.Name == y.Name && x.Type == y.Type }
	return a.old.Found != a.table.Found || !maps.Equal(a.old.Options, a.table.Options) || !slices.Equal(a.old.PartitionBy, a.table.PartitionBy) ||
		!a.table.Found && !slices.EqualFunc(a.old.Columns, a.table.Columns, sameColumn)
}

// newLocations returns those that the table did not have.
func (a *alteration) newLocations() []string {
	had := locationsOf(a.old)
	return slices.DeleteFunc(locationsOf(a.table), func(location string) bool { return slices.Contains(had, location) })
}

func (e Editor) alterTable(ctx context.Context, name catalog.Name, change func(*alteration) error, options []Option) error {
	return e.persist(ctx, func(state *catalog.State) error {
		old, err := e.table(ctx, state, name)
		if err != nil {
			return err
		}
		// Whoever may not alter the table learns nothing from the errors of change.
		a, rights := &alteration{state: state, old: old, table: catalog.Clone(old)}, state.Rights(e.Actor)
		if err := change(a); err != nil {
			return orElse(rights.RequireOwner(old), err)
		}
		a.table.Database, a.table.ID = old.Database, old.ID
		if err := a.permit(rights); err != nil {
			return err
		}
		if a.table.Found && (a.redefines() || a.table.FullName() != name) {
			return notDeclared(old)
		}
		if err := e.CheckLocation(ctx, state, name, a.newLocations()...); err != nil {
			return err
		}
		if a.showsInHive() {
			e.stamp(old.Properties, a.table.Properties)
		}
		var lost []index.Status
		if a.redefines() {
			if lost, err = e.prepareRedefinition(ctx, a, options); err != nil {
				return err
			}
		}
		claim, moves, err := e.prepareMove(ctx, a)
		if err != nil {
			return err
		}
		err = e.changeAndMove(ctx, moves, func(tx *catalog.Tx, rights catalog.Rights) error { return a.apply(tx, rights, claim) })
		if err != nil {
			return err
		}
		e.noticeCascade(rights, state, a.doomed)
		return e.dropIndexes(ctx, lost, `index "%s" is dropped with its column`)
	})
}

func notDeclared(t *catalog.Table) error {
	return types.Errorf(types.WrongObjectType, `"%s" is not a declared table`, t.Name).
		WithDetail("Its name and columns come from the lake's files.").
		WithHint("CREATE FOREIGN TABLE declares a table in its place.")
}

// permit lets an owner do anything, and a writer keep the figures that engines keep with a table's properties.
func (a *alteration) permit(rights catalog.Rights) error {
	if !rights.Owns(a.old) && rights.Can(catalog.Insert, a.old) {
		before, after := catalog.Clone(a.old), catalog.Clone(a.table)
		maps.DeleteFunc(before.Properties, isStatistic)
		maps.DeleteFunc(after.Properties, isStatistic)
		if reflect.DeepEqual(catalog.Clone(before), catalog.Clone(after)) && !maps.Equal(a.old.Properties, a.table.Properties) {
			return nil
		}
	}
	return rights.RequireOwner(a.old)
}

var statistics = []string{"COLUMN_STATS_ACCURATE", "numFiles", "numFilesErasureCoded", "numRows", "rawDataSize", "totalSize", catalog.HiveChangeTime}

func isStatistic(key, _ string) bool {
	return slices.Contains(statistics, key) || strings.HasPrefix(key, "spark.sql.statistics.")
}

// prepareRedefinition checks new columns and options, and returns the indexes that lose a column.
func (e Editor) prepareRedefinition(ctx context.Context, a *alteration, options []Option) ([]index.Status, error) {
	if err := e.checkPartitionKey(a); err != nil {
		return nil, err
	}
	if err := checkColumns(a.table); err != nil {
		return nil, err
	}
	if e.reads(options) {
		if err := e.tryAlteration(ctx, a); err != nil {
			return nil, err
		}
	}
	indexes, err := e.liveIndexes(ctx)
	var lost []index.Status
	for _, ix := range indexesOf(indexes, a.old.FullName()) {
		switch column, renamed := a.loss(ix); {
		case renamed:
			return nil, types.Errorf(types.DependentObjectsStillExist, `cannot rename column "%s" because %s depends on it`, column, describeIndex(ix)).
				WithHint("Drop that, and create it again afterwards.")
		case column != "":
			lost = append(lost, ix)
		case a.old.Options["location"] != a.table.Options["location"] && e.Lake.PlaceOf(ix.Location) != e.Lake.PlaceOf(a.table.Options["location"]):
			e.notice(`%s is out of use until it is built again at the new location`, describeIndex(ix))
		}
	}
	return lost, err
}

// loss returns a column of an index that the alteration renames or drops, if there is one.
func (a *alteration) loss(ix index.Status) (column string, renamed bool) {
	for _, input := range ix.Inputs() {
		if name, kept := a.successor(input.Name); name != input.Name {
			return input.Name, true
		} else if !kept && !slices.ContainsFunc(a.table.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) }) {
			column = name
		}
	}
	return column, false
}

// prepareMove checks a new name, if there is one, and returns what the table's indexes must do to follow.
func (e Editor) prepareMove(ctx context.Context, a *alteration) (*nameClaim, []indexMove, error) {
	from, to := a.old.FullName(), a.table.FullName()
	if from == to {
		return nil, nil, nil
	}
	claim, err := e.claimName(ctx, a.state, to)
	if err != nil {
		return nil, nil, err
	}
	if claim.found != nil {
		if err := e.checkReplaces(ctx, a.state.Rights(e.Actor), claim, a.table); err != nil {
			return nil, nil, err
		}
	}
	indexes, err := e.liveIndexes(ctx)
	if err != nil {
		return nil, nil, err
	}
	var moves []indexMove
	for _, ix := range indexesOf(indexes, from) {
		if to.Schema != from.Schema {
			if c, err := e.claimName(ctx, a.state, catalog.Name{Schema: to.Schema, Name: ix.Name}); err != nil || c.found != nil || ix.Name == to.Name {
				return nil, nil, orElse(err, catalog.Taken(catalog.Key{Name: ix.Name}))
			}
		}
		moves = append(moves, indexMove{ix, to})
	}
	return &claim, moves, e.dropStrays(ctx, claim, a.table.Options["location"])
}

func (a *alteration) apply(tx *catalog.Tx, rights catalog.Rights, claim *nameClaim) error {
	if err := unchanged(tx, a.old); err != nil {
		return err
	}
	if a.redefines() && tx.PartitionsRevision(a.old) != a.state.PartitionsRevision(a.old) {
		return errOvertaken
	}
	if err := a.permit(rights); err != nil {
		return err
	}
	if claim != nil {
		if err := claim.take(tx, rights); err != nil {
			return err
		}
	}
	if err := handOver(rights, a.old, a.table); err != nil {
		return err
	}
	var grants []catalog.Grant
	for _, g := range a.table.Grants {
		kept := true
		if g.Column != "" && a.redefines() {
			g.Column, kept = a.successor(g.Column)
		}
		if kept {
			grants = append(grants, g)
		}
	}
	a.table.Grants = grants
	if err := tx.Put(a.table); err != nil {
		return err
	}
	if a.rewrite != nil {
		if err := tx.RewritePartitions(a.table, a.rewrite); err != nil {
			return err
		}
	}
	for _, name := range a.doomed {
		if view := tx.View(a.old.Database, name); view != nil {
			if err := tx.Remove(view); err != nil {
				return err
			}
		}
	}
	if err := tx.Repoint(a.old.Database, a.old.FullName(), a.table.FullName(), a.renamed); err != nil {
		return err
	}
	return refreshNamedPartitions(tx, a.table, a.renamed)
}

// checkPartitionKey keeps the columns that partitions have values of. Only Hive lets their types change.
func (e Editor) checkPartitionKey(a *alteration) error {
	refuse := func(verb, column string) error {
		return types.Errorf(types.InvalidTableDefinition, `cannot %s column "%s" because it is part of the partition key of relation "%s"`, verb, column, a.old.Name)
	}
	occupied := a.state.PartitionCount(a.old) > 0
	if occupied && len(a.old.PartitionBy) != len(a.table.PartitionBy) {
		return types.Errorf(types.InvalidTableDefinition, `cannot change the partition key of relation "%s" while it has partitions`, a.old.Name)
	}
	for i, column := range a.old.PartitionBy {
		name, _ := a.successor(column)
		switch now := a.table.Column(name); {
		case occupied && a.table.PartitionBy[i] != name:
			return refuse("alter", column)
		case !slices.Contains(a.table.PartitionBy, name):
		case now == nil:
			return refuse("drop", column)
		case e.Actor.Door == catalog.SQLDoor && now.Type != a.old.Column(column).Type:
			return refuse("alter", column)
		}
	}
	return nil
}
