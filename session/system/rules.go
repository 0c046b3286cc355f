package system

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// rulesView lists the rules of the tables that the role wholly reads.
var rulesView = view{
	fields: []types.Field{
		field("name", types.Text), field("schema_name", types.Text), field("table_name", types.Text), field("action", types.Text),
		field("options", types.JSONB), field("trigger", types.Text), field("owner", types.Text), field("state", types.Text),
		field("problem", types.Text), field("created", types.TimestampTZ), field("last_run", types.TimestampTZ), field("last_state", types.Text),
		field("last_error", types.Text), field("failures", types.Int8), field("next_run", types.TimestampTZ), field("waits_for", types.Text),
	},
	rows: func(ctx context.Context, from model.Sources) (types.Table, error) {
		rules, err := from.Editor.Rules(ctx)
		var rows types.Table
		for _, r := range rules {
			state, problem, options := "active", "", json.RawMessage("{}")
			if r.Problem != nil {
				state, problem = "blocked", r.Problem.Message
			}
			if r.Paused {
				state = "paused"
			}
			if len(r.Options) > 0 {
				options, _ = json.Marshal(r.Options) // It holds only text.
			}
			p := r.Progress
			rows = append(rows, []types.Value{
				model.Text(r.Name), model.Text(r.Table.Schema), model.Text(r.Table.Name), model.Text(r.Action),
				jsonb(options), model.Text(spellTrigger(r.Trigger)), model.Text(r.Owner), model.Text(state),
				textOrNull(problem), model.Time(r.Created), model.Time(p.LastRun), textOrNull(string(p.LastState)),
				textOrNull(p.LastError), bigint(p.Failures), model.Time(r.Next), textOrNull(r.Awaited),
			})
		}
		return rows, err
	},
}

func spellTrigger(t catalog.RuleTrigger) string {
	every := func(count int64, unit string) string {
		if count == 1 {
			return "every " + unit
		}
		return fmt.Sprintf("every %d %ss", count, unit)
	}
	switch {
	case t.Commits > 0:
		return every(t.Commits, "commit")
	case t.NewPartition:
		return "on a new partition"
	case t.Interval == 0:
		return "on demand"
	}
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if t.Interval%unit.length == 0 {
			return every(int64(t.Interval/unit.length), unit.name)
		}
	}
	return "every " + t.Interval.String()
}
