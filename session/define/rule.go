package define

import (
	"context"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/access"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/service"
)

// maxRuleName is in bytes, as for Postgres's names.
const maxRuleName = 63

// CreateRule makes a rule for a table that the actor owns. It will run as the actor.
func (e Editor) CreateRule(ctx context.Context, table catalog.Name, asked *catalog.Rule) error {
	if asked.Name == "" || len(asked.Name) > maxRuleName {
		return types.Errorf(types.InvalidName, "the name of a rule must have 1 to %d bytes", maxRuleName)
	}
	return e.persist(ctx, func(state *catalog.State) error {
		t, err := e.table(ctx, state, table)
		if err != nil {
			return err
		}
		rule := catalog.Clone(asked)
		rule.Database, rule.ID = e.Database, 0
		return e.putRule(ctx, state, t, nil, rule)
	})
}

// AlterRule lets change alter the options and the trigger of a rule's clone. The rule then runs as the actor,
// on the table as it now is, and its trigger counts from now.
func (e Editor) AlterRule(ctx context.Context, name string, change func(*catalog.Rule) error) error {
	return e.persist(ctx, func(state *catalog.State) error {
		old, err := e.ownRule(state, name)
		if err != nil {
			return err
		}
		rule := catalog.Clone(old)
		if err := change(rule); err != nil {
			return err
		}
		return e.putRule(ctx, state, state.TableOf(old), old, rule)
	})
}

func (e Editor) putRule(ctx context.Context, state *catalog.State, t *catalog.Table, old, rule *catalog.Rule) error {
	rights := state.Rights(e.Actor)
	if err := rights.RequireKeeper(t); err != nil {
		return err
	}
	rule.Owner = rights.Role()
	var notices []string
	baseline, err := e.Service.Prepare(ctx, state, rule, t, func(message string) { notices = append(notices, message) })
	if err != nil {
		return err
	}
	err = e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) (err error) {
		if old != nil && unchanged(tx, old) != nil || rights.Role() != rule.Owner {
			return errOvertaken
		}
		if rule.TableID, err = keep(tx, rights, t); err != nil {
			return err
		}
		if err := tx.Put(rule); err != nil {
			return err
		}
		return tx.Rebase(rule, baseline)
	})
	for i := 0; err == nil && i < len(notices); i++ {
		e.notice("%s", notices[i])
	}
	return err
}

// keep returns the ID of a table whose files the actor may have changed. A found one gets its record.
func keep(tx *catalog.Tx, rights catalog.Rights, t *catalog.Table) (int64, error) {
	if err := orElse(unchanged(tx, t), rights.RequireKeeper(t)); err != nil || t.ID != 0 {
		return t.ID, err
	}
	err := tx.Put(t)
	return t.ID, err
}

// PauseRule keeps a rule's trigger from firing, or lets it again. What the trigger has counted stays.
func (e Editor) PauseRule(ctx context.Context, name string, paused bool) error {
	return e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error {
		rule, err := e.ownRule(tx.State, name)
		if err != nil {
			return err
		}
		rule = catalog.Clone(rule)
		rule.Paused = paused
		return tx.Put(rule)
	})
}

// DropRule drops a rule. A job that it has begun stops before its next change.
func (e Editor) DropRule(ctx context.Context, name string) error {
	return e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error {
		rule, err := e.ownRule(tx.State, name)
		if err != nil {
			return err
		}
		return tx.Remove(rule)
	})
}

// ownRule returns a rule whose table the actor owns.
func (e Editor) ownRule(state *catalog.State, name string) (*catalog.Rule, error) {
	rule := state.Rule(e.Database, name)
	if rule == nil || !e.knowsUpkeep(state, state.TableOf(rule)) {
		return nil, types.Errorf(types.UndefinedObject, `rule "%s" does not exist`, name)
	}
	return rule, state.Rights(e.Actor).RequireKeeper(state.TableOf(rule))
}

// knowsUpkeep reports whether the actor may know of a table's rules and jobs, which can name any of its columns and partitions.
func (e Editor) knowsUpkeep(state *catalog.State, t *catalog.Table) bool {
	return access.Guard{State: state, Rights: state.Rights(e.Actor), Database: e.Database}.Reads(t)
}

// Rules lists by name those that the actor may know of.
func (e Editor) Rules(ctx context.Context) (all []service.Status, _ error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	for _, rule := range state.Rules(e.Database) {
		if e.knowsUpkeep(state, state.TableOf(rule)) {
			status, err := e.Service.Status(ctx, state, rule)
			if err != nil {
				return nil, err
			}
			all = append(all, status)
		}
	}
	return all, nil
}

// RunRule runs a rule now, whatever its trigger, on some partitions or on all if those are nil.
func (e Editor) RunRule(ctx context.Context, name string, partitions []string, dryRun bool) ([]action.Step, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	rule, err := e.ownRule(state, name)
	if err != nil {
		return nil, err
	}
	return e.runOrder(ctx, service.Order{Rule: rule, Partitions: partitions, DryRun: dryRun})
}
