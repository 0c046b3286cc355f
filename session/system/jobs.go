package system

import (
	"cmp"
	"context"
	"slices"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// jobsView lists running jobs and the latest that ended, oldest first: this server's on indexes, and every server's on tables' files.
var jobsView = view{
	fields: []types.Field{
		field("id", types.Int8), field("index_name", types.Text), field("schema_name", types.Text), field("table_name", types.Text),
		field("action", types.Text), field("mode", types.Text), field("user_name", types.Text), field("reason", types.Text),
		field("state", types.Text), field("progress", types.Text), field("started", types.TimestampTZ), field("ended", types.TimestampTZ),
		field("code", types.Text), field("error", types.Text),
		field("rule_name", types.Text), field("dry_run", types.Bool), field("files", types.Int8), field("bytes", types.Int8), field("server", types.Text),
	},
	rows: func(ctx context.Context, from model.Sources) (types.Table, error) {
		const started = 10
		rows := indexJobRows(from)
		jobs, err := from.Editor.TableJobs(ctx)
		for _, job := range jobs {
			rows = append(rows, []types.Value{
				bigint(job.ID), types.Null, model.Text(job.Table.Schema), model.Text(job.Table.Name),
				model.Text(job.Action), types.Null, model.Text(job.Role), textOrNull(job.Reason),
				model.Text(job.State), textOrNull(job.Progress), model.Time(job.Started), model.Time(job.Ended),
				textOrNull(string(job.Code)), textOrNull(job.Error),
				textOrNull(job.Rule), types.NewBool(job.DryRun), bigint(job.Files), bigint(job.Bytes), model.Text(job.Server),
			})
		}
		slices.SortStableFunc(rows, func(a, b []types.Value) int { return cmp.Compare(a[started].Int(), b[started].Int()) })
		return rows, err
	},
}

func indexJobRows(from model.Sources) (rows types.Table) {
	for _, job := range from.Jobs.Jobs() {
		if !guardOf(from).ReadsWholly(job.Table) {
			continue
		}
		code, message := types.Null, types.Null
		if job.Failure != nil {
			code, message = model.Text(job.Failure.Code), model.Text(job.Failure.Message)
		}
		rows = append(rows, []types.Value{
			bigint(job.ID), model.Text(job.Index), textOrNull(job.Table.Schema), textOrNull(job.Table.Name),
			model.Text(job.Action), textOrNull(job.Mode), model.Text(job.User), textOrNull(job.Reason),
			model.Text(job.State), textOrNull(job.Progress), model.Time(job.Started), model.Time(job.Ended), code, message,
			types.Null, types.NewBool(false), types.Null, types.Null, types.Null,
		})
	}
	return rows
}
