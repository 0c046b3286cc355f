package system

import (
	"context"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// jobsView lists this server's running jobs and the latest that ended, of commands and background work alike.
var jobsView = view{
	fields: []types.Field{
		field("id", types.Int8), field("index_name", types.Text), field("schema_name", types.Text), field("table_name", types.Text),
		field("action", types.Text), field("mode", types.Text), field("user_name", types.Text), field("reason", types.Text),
		field("state", types.Text), field("progress", types.Text), field("started", types.TimestampTZ), field("ended", types.TimestampTZ),
		field("code", types.Text), field("error", types.Text),
	},
	rows: func(_ context.Context, from model.Sources) (types.Table, error) {
		var rows types.Table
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
			})
		}
		return rows, nil
	},
}
