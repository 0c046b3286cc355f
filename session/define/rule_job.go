package define

import (
	"context"
	"errors"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/service"
)

// RunOnce carries out an order that no rule describes, on a table that the actor owns.
// Work that must go on later is left to a rule, which drops itself.
func (e Editor) RunOnce(ctx context.Context, table catalog.Name, order service.Order) ([]action.Step, error) {
	err := e.persist(ctx, func(state *catalog.State) (err error) {
		if order.Table, err = e.table(ctx, state, table); err != nil {
			return err
		}
		return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
			_, err := keep(tx, rights, order.Table)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	steps, err := e.runOrder(ctx, order)
	if !errors.Is(err, action.ErrLater) {
		return steps, err
	}
	return steps, e.persist(ctx, func(state *catalog.State) error {
		t, exists := state.ByID(order.Table.ID).(*catalog.Table)
		if !exists {
			return noRelation(table)
		}
		rule := e.Service.Sequel(order)
		old := state.Rule(e.Database, rule.Name)
		if old != nil && old.Once {
			rule.Meta = old.Meta
		}
		return e.putRule(ctx, state, t, old, rule)
	})
}

func (e Editor) runOrder(ctx context.Context, order service.Order) ([]action.Step, error) {
	order.Actor, order.Notice = e.Actor, func(message string) { e.notice("%s", message) }
	return e.Service.Run(ctx, order)
}

// TableJobs lists the jobs on tables' files, of every server, that the actor may know of. Each has its table's present name.
func (e Editor) TableJobs(ctx context.Context) ([]*catalog.Job, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	d := state.Database(e.Database)
	if d == nil {
		return nil, NoDatabase(e.Database)
	}
	jobs, err := e.Catalog.Jobs(ctx, d.ID)
	return slices.DeleteFunc(jobs, func(j *catalog.Job) bool {
		t, exists := state.ByID(j.TableID).(*catalog.Table)
		if !exists {
			return !state.Rights(e.Actor).Superuser()
		}
		j.Table = t.Key()
		return !e.knowsUpkeep(state, t)
	}), err
}

// CancelJob asks a job on a table that the actor owns to stop.
func (e Editor) CancelJob(ctx context.Context, id int64) error {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return err
	}
	return e.Service.Cancel(ctx, id, e.Actor.Role, func(j *catalog.Job) error {
		if j != nil {
			if t, exists := state.ByID(j.TableID).(*catalog.Table); exists && t.Database == e.Database && e.knowsUpkeep(state, t) {
				return state.Rights(e.Actor).RequireKeeper(t)
			}
		}
		return types.Errorf(types.UndefinedObject, "no job on a table's files with the ID %d is running", id).
			WithHint("CALL dowser.cancel_index stops the work on an index.")
	})
}
