package service

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/period"
)

// witnessCount is how many files vouch for a table without a log.
const witnessCount = 16

// OptionNames lists the options of all actions and triggers, sorted.
func OptionNames() []string {
	names := []string{period.KeyOption}
	for _, a := range Actions {
		if !a.Once {
			names = append(names, a.Options...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Prepare checks a rule that is being made or altered, and ties it to its table as that now is. It returns what the trigger will count from.
func (s *Service) Prepare(ctx context.Context, state *catalog.State, rule *catalog.Rule, t *catalog.Table, notice func(string)) (catalog.Baseline, error) {
	var none catalog.Baseline
	a, err := actionOf(rule)
	if err != nil {
		return none, err
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Options)) {
		if !slices.Contains(a.Options, name) && (name != period.KeyOption || !rule.Trigger.NewPartition) {
			return none, types.Errorf(types.InvalidParameterValue, `action "%s" does not take the argument "%s"`, a.Name, name).
				WithHint("It takes " + strings.Join(a.Options, ", ") + ".")
		}
	}
	table, err := s.open(ctx, state, state.RightsOf(rule.Owner), t)
	if err != nil {
		return none, err
	}
	if !a.Once {
		err = a.Check(ctx, action.Target{Tools: s.cfg.Tools, Table: table, Options: rule.Options, Notice: notice})
	}
	switch {
	case err != nil:
		return none, err
	case rule.Trigger.Commits > 0 && !table.Tally.Counted:
		return none, types.Errorf(types.FeatureNotSupported, `the commits of table "%s" cannot be counted: its format is %s`, t.Name, table.Format).
			WithHint("Those of Delta and Iceberg tables can.")
	case rule.Trigger.NewPartition && !a.ByPartition:
		return none, wholeTableOnly(a)
	}
	rule.Location, rule.Incarnation = table.Location, incarnationOf(table)
	_, now, err := s.cfg.Catalog.Progress(ctx, rule.ID)
	if err != nil {
		return none, err
	}
	d, err := weigh(rule, table, catalog.Baseline{}, now)
	return d.next, err
}

// Sequel returns the rule that goes on with an order whose action returned ErrLater. The same order yields the same name.
func (s *Service) Sequel(order Order) *catalog.Rule {
	h := fnv.New32a()
	_, _ = fmt.Fprintf(h, "%q", order.Partitions) // A hash takes all that is written.
	return &catalog.Rule{
		Database: s.cfg.Database, Name: fmt.Sprintf("%s_%d_%08x", order.Action.Name, order.Table.ID, h.Sum32()), Once: true,
		Action: order.Action.Name, Options: order.Options, Partitions: order.Partitions, Trigger: catalog.RuleTrigger{Interval: lingering * s.cfg.Settle},
	}
}

// dropSequel drops a rule whose work is done, unless that has been asked for again meanwhile.
func (s *Service) dropSequel(ctx context.Context, rule *catalog.Rule) error {
	return s.cfg.Catalog.Change(ctx, catalog.Actor{Role: rule.Owner, Door: catalog.RuleDoor}, func(tx *catalog.Tx) error {
		if tx.ByID(rule.ID) != rule {
			return nil
		}
		return tx.Remove(rule)
	})
}

func wholeTableOnly(a action.Action) error {
	return types.Errorf(types.FeatureNotSupported, `action "%s" works on the whole table, and not on a partition`, a.Name)
}

func incarnationOf(table *lake.Snapshot) string {
	return strings.TrimSpace(table.Format + " " + table.Tally.Table)
}

// open returns the present version of a table, if rights suffice to have its files changed.
func (s *Service) open(ctx context.Context, state *catalog.State, rights catalog.Rights, t *catalog.Table) (*lake.Snapshot, error) {
	if err := rights.RequireKeeper(t); err != nil {
		return nil, err
	}
	table, err := lake.EvenArchived(s.cfg.Lake.Latest(ctx, lake.TableName(t.FullName())))
	if err != nil {
		return nil, err
	}
	return table, s.checkGround(ctx, state, rights, t, table)
}

// openFor is open for a rule, which must not pass to another table that has taken the name or the place of its own.
func (s *Service) openFor(ctx context.Context, state *catalog.State, rule *catalog.Rule, b catalog.Baseline) (*lake.Snapshot, error) {
	t := state.TableOf(rule)
	if err := requireMaker(state, rule); err != nil {
		return nil, err
	}
	table, err := s.open(ctx, state, state.RightsOf(rule.Owner), t)
	if err != nil {
		return nil, err
	}
	vouches := func(f *lake.File) bool { return slices.Contains(b.Witnesses, hashOf(f)) }
	if table.Location != rule.Location || incarnationOf(table) != rule.Incarnation ||
		t.Found && len(b.Witnesses) > 0 && !slices.ContainsFunc(table.Files, vouches) {
		return nil, types.Errorf(types.ObjectNotInPrerequisiteState, `table "%s" is no longer the one that rule "%s" was made for`, t.Name, rule.Name).
			WithHint("CALL dowser.alter_rule ties the rule to the table as it is now.")
	}
	return table, nil
}

func requireMaker(state *catalog.State, rule *catalog.Rule) error {
	if t := state.TableOf(rule); state.RightsOf(rule.Owner).RequireKeeper(t) != nil {
		return types.Errorf(types.InsufficientPrivilege, `rule "%s" runs as role "%s", which no longer owns table "%s"`, rule.Name, rule.Owner, t.Name).
			WithHint("The table's owner takes the rule over with CALL dowser.alter_rule.")
	}
	return nil
}

// witnessesOf picks files from the first to the last, unless the table has an ID.
func witnessesOf(table *lake.Snapshot) (hashes []uint64) {
	count := min(witnessCount, len(table.Files))
	for i := 0; i < count && table.Tally.Table == ""; i++ {
		hashes = append(hashes, hashOf(table.Files[i*(len(table.Files)-1)/max(count-1, 1)]))
	}
	return hashes
}

func hashOf(f *lake.File) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintln(h, f.Path, f.Size, f.Stamp) // A hash takes all that is written.
	return h.Sum64()
}
