package define

import (
	"context"
	"errors"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/build"
	"github.com/dowser/dowser/upkeep/jobs"
)

// Indexes lie in the lake, so no transaction covers them and the catalog. That costs no answer: a query uses
// an index only at the location where it was built, and only for the files and columns that it has seen.

func (e Editor) liveIndexes(ctx context.Context) ([]index.Status, error) {
	all, err := e.Indexes.ListAll(ctx)
	return slices.DeleteFunc(all, func(ix index.Status) bool { return !ix.HoldsName }), err
}

func indexesOf(indexes []index.Status, table catalog.Name) []index.Status {
	return slices.DeleteFunc(slices.Clone(indexes), func(ix index.Status) bool { return catalog.Name(ix.Table) != table })
}

func nameOf(ix index.Status) catalog.Name {
	return catalog.Name{Schema: ix.Table.Schema, Name: ix.Name}
}

func describeIndex(ix index.Status) string {
	if ix.Kind == index.View {
		return "materialized view " + shortName(nameOf(ix))
	}
	return "index " + shortName(nameOf(ix))
}

// workOn has background work on an index give way to an action.
func (e Editor) workOn(ctx context.Context, ix index.Status, action jobs.Action, work func(ctx context.Context, user string) error) error {
	return e.RunJob(ctx, jobs.Command{
		Task: jobs.Task{Action: action}, Index: ix, User: e.Actor.Role, Progress: func(string) {},
		Work: func(ctx context.Context, _ index.Status, job build.Job) error { return work(ctx, job.User) },
	})
}

// dropIndexes gives the notice, which has a place for its name, for each that is no materialized view.
func (e Editor) dropIndexes(ctx context.Context, indexes []index.Status, notice string) error {
	for _, ix := range indexes {
		if err := e.workOn(ctx, ix, jobs.Drop, func(ctx context.Context, user string) error { return e.Indexes.Drop(ctx, ix.ID, user) }); err != nil {
			return err
		}
		if ix.Kind != index.View {
			e.notice(notice, ix.Name)
		}
	}
	return nil
}

// dropStrays keeps the indexes of a table that is gone from a namesake, unless that lies in its place.
func (e Editor) dropStrays(ctx context.Context, claim nameClaim, location string) error {
	return e.dropIndexes(ctx, slices.DeleteFunc(slices.Clone(claim.strays), func(ix index.Status) bool {
		return location == "" || e.Lake.PlaceOf(ix.Location) == e.Lake.PlaceOf(location)
	}), `index "%s" is dropped, since its table is gone`)
}

// indexMove gives an index the new name of its table.
type indexMove struct {
	index index.Status
	table catalog.Name
}

// changeAndMove is Change for work that renames tables. Their indexes go first, since a busy one can refuse, and come back after a failure.
func (e Editor) changeAndMove(ctx context.Context, moves []indexMove, work func(*catalog.Tx, catalog.Rights) error) (err error) {
	move := func(ctx context.Context, ix index.Status, table lake.TableName) error {
		return e.workOn(ctx, ix, jobs.Alter, func(ctx context.Context, user string) error { return e.Indexes.Move(ctx, ix.ID, user, table) })
	}
	moved := 0
	defer func() {
		for i := 0; err != nil && i < moved; i++ {
			if stuck := move(context.WithoutCancel(ctx), moves[i].index, moves[i].index.Table); stuck != nil {
				err = errors.Join(err, stuck)
			}
		}
	}()
	for ; moved < len(moves); moved++ {
		if err := move(ctx, moves[moved].index, lake.TableName(moves[moved].table)); err != nil {
			return err
		}
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := work(tx, rights); err != nil {
			return err
		}
		for _, m := range moves {
			from, to := nameOf(m.index), catalog.Name{Schema: m.table.Schema, Name: m.index.Name}
			if record := tx.Index(e.Database, from, m.index.ID); record != nil {
				record = catalog.Clone(record)
				record.Schema = to.Schema
				if err := tx.Put(record); err != nil {
					return err
				}
			}
			if err := tx.Repoint(e.Database, from, to, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
