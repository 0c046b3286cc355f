package session

import (
	"context"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/service"
)

// stepColumns are those of the procedures that work on a table's files.
var stepColumns = []types.Field{
	{Name: "partition", Type: types.Of(types.Text)}, {Name: "step", Type: types.Of(types.Text)},
	{Name: "files", Type: types.Of(types.Int8)}, {Name: "bytes", Type: types.Of(types.Int8)}, {Name: "detail", Type: types.Of(types.Text)},
}

func init() {
	name := procedureParameter{name: "name"}
	// What create_rule and alter_rule share, in the order in which applyToRule reads it.
	terms := []procedureParameter{
		{name: "every_commits", kind: types.Int8, optional: true}, {name: "on_new_partition", kind: types.Bool, optional: true}, {name: "every", optional: true},
	}
	for _, option := range service.OptionNames() {
		terms = append(terms, procedureParameter{name: option, optional: true})
	}
	paused := procedureParameter{name: "paused", kind: types.Bool, fallback: "false"}
	procedures["create_rule"] = procedure{
		parameters: slices.Concat([]procedureParameter{name, {name: "table_name"}, {name: "action"}}, terms, []procedureParameter{paused}),
		run:        (*Session).createRule,
	}
	procedures["alter_rule"] = procedure{parameters: append([]procedureParameter{name}, terms...), run: (*Session).alterRule}
	for verb, pauses := range map[string]bool{"pause_rule": true, "resume_rule": false} {
		procedures[verb] = procedure{parameters: []procedureParameter{name}, run: func(s *Session, ctx context.Context, args []types.Value) error {
			return s.editor().PauseRule(ctx, args[0].Str(), pauses)
		}}
	}
	procedures["drop_rule"] = procedure{parameters: []procedureParameter{name, {name: "if_exists", kind: types.Bool, fallback: "false"}}, run: (*Session).dropRule}
	procedures["run_rule"] = procedure{
		parameters: []procedureParameter{name, {name: "dry_run", kind: types.Bool, fallback: "false"}, {name: "partition", optional: true}},
		columns:    stepColumns, rows: (*Session).runRule, local: true,
	}
	procedures["cancel_job"] = procedure{parameters: []procedureParameter{{name: "id", kind: types.Int8}}, run: func(s *Session, ctx context.Context, args []types.Value) error {
		return s.editor().CancelJob(ctx, args[0].Int())
	}}
}

func (s *Session) createRule(ctx context.Context, args []types.Value) error {
	t, err := s.tableNamed(ctx, args[1].Str())
	if err != nil {
		return err
	}
	rule := &catalog.Rule{Name: args[0].Str(), Action: strings.ToLower(args[2].Str()), Paused: args[len(args)-1].Bool()}
	if err := applyToRule(rule, args[3:]); err != nil {
		return err
	}
	return s.editor().CreateRule(ctx, t.FullName(), rule)
}

func (s *Session) alterRule(ctx context.Context, args []types.Value) error {
	return s.editor().AlterRule(ctx, args[0].Str(), func(rule *catalog.Rule) error { return applyToRule(rule, args[1:]) })
}

// applyToRule gives a rule the trigger and the options that are not NULL. An empty option is removed.
func applyToRule(rule *catalog.Rule, args []types.Value) (err error) {
	if commits, partition, every := args[0], args[1], args[2]; !commits.IsNull() || !partition.IsNull() || !every.IsNull() {
		if rule.Trigger, err = triggerOf(commits.Int(), partition.Bool(), every.Str()); err != nil {
			return err
		}
	}
	if rule.Options == nil {
		rule.Options = map[string]string{}
	}
	for i, name := range service.OptionNames() {
		if value := args[3+i]; value.Str() != "" {
			rule.Options[name] = value.Str()
		} else if !value.IsNull() {
			delete(rule.Options, name)
		}
	}
	return nil
}

func triggerOf(commits int64, newPartition bool, every string) (t catalog.RuleTrigger, err error) {
	t = catalog.RuleTrigger{Commits: commits, NewPartition: newPartition}
	if every != "" {
		t.Interval, err = action.Options{"every": every}.Duration("every", 0)
	}
	switch {
	case commits < 0:
		return t, types.Errorf(types.InvalidParameterValue, `argument "every_commits" must not be negative`)
	case commits > 0 && newPartition || t.Interval > 0 && (commits > 0 || newPartition):
		return t, types.Errorf(types.InvalidParameterValue, "a rule has only one of every_commits, on_new_partition and every").
			WithHint("Make a rule for each trigger.")
	}
	return t, err
}

func (s *Session) dropRule(ctx context.Context, args []types.Value) error {
	err := s.editor().DropRule(ctx, args[0].Str())
	if args[1].Bool() && types.CodeOf(err) == types.UndefinedObject {
		s.notice("%s, skipping", err)
		return nil
	}
	return err
}

func (s *Session) runRule(ctx context.Context, args []types.Value) (types.Table, error) {
	dryRun := args[1].Bool()
	if !dryRun {
		if err := s.beginChange("CALL dowser.run_rule"); err != nil {
			return nil, err
		}
	}
	var partitions []string
	if !args[2].IsNull() {
		partitions = []string{args[2].Str()}
	}
	return stepRows(s.editor().RunRule(ctx, args[0].Str(), partitions, dryRun))
}

// runOnce is for a local procedure that has an action done to a table without a rule. It returns rows of stepColumns.
func (s *Session) runOnce(ctx context.Context, table string, a action.Action, options action.Options, partitions []string, dryRun bool) (types.Table, error) {
	if !dryRun {
		if err := s.beginChange(a.Name); err != nil {
			return nil, err
		}
	}
	t, err := s.tableNamed(ctx, table)
	if err != nil {
		return nil, err
	}
	return stepRows(s.editor().RunOnce(ctx, t.FullName(), service.Order{Action: a, Options: options, Partitions: partitions, DryRun: dryRun}))
}

func stepRows(steps []action.Step, err error) (rows types.Table, _ error) {
	text := func(text string) types.Value {
		if text == "" {
			return types.Null
		}
		return types.NewText(text)
	}
	for _, step := range steps {
		rows = append(rows, []types.Value{
			text(step.Partition), text(step.What), types.NewInt(types.Int8, step.Files), types.NewInt(types.Int8, step.Bytes), text(step.Detail),
		})
	}
	return rows, err
}
