package system

import (
	"context"
	"slices"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// queriesView lists the workload by fingerprint, from the query that has taken longest in all.
// A query's text names columns, so a role sees only its own.
var queriesView = view{
	fields: []types.Field{
		field("fingerprint", types.Text), field("query", types.Text), field("calls", types.Int8), field("errors", types.Int8),
		field("total_ms", types.Float8), field("mean_ms", types.Float8), field("max_ms", types.Float8),
		field("rows", types.Int8), field("bytes", types.Int8),
		{Name: "tables", Type: types.ArrayOf(types.Of(types.Text))}, {Name: "indexes", Type: types.ArrayOf(types.Of(types.Text))},
		field("first_call", types.TimestampTZ), field("last_call", types.TimestampTZ), field("user_name", types.Text),
	},
	rows: func(ctx context.Context, from model.Sources) (types.Table, error) {
		counted, err := from.Workload.Read()
		if err != nil {
			return nil, err
		}
		g := guardOf(from)
		var visible []index.Status
		if !g.Unlimited() {
			visible, _ = visibleIndexes(ctx, from) // dowser.indexes tells why they cannot be listed.
		}
		var rows types.Table
		for _, fingerprint := range counted.ByTime() {
			q := counted.Queries[fingerprint]
			user, bytes := catalog.Administrator, bigint(q.Bytes)
			if role := from.State.ByID(q.Role); role != nil {
				user = role.Key().Name
			} else if q.Role != 0 {
				user = ""
			}
			if !g.Unlimited() {
				if !g.Rights.Has(user) {
					continue
				}
				if slices.ContainsFunc(q.Tables, func(table lake.TableName) bool { return !g.ReadsWholly(table) }) {
					bytes, q.Indexes = types.Null, nil
				}
				q.Tables = slices.DeleteFunc(slices.Clone(q.Tables), func(table lake.TableName) bool { return !g.Sees(table) })
				q.Indexes = slices.DeleteFunc(q.Indexes, func(name string) bool {
					return !slices.ContainsFunc(visible, func(ix index.Status) bool { return ix.Name == name })
				})
			}
			rows = append(rows, []types.Value{
				types.NewText(fingerprint), types.NewText(q.Text), bigint(q.Calls), bigint(q.Errors),
				milliseconds(q.Time), milliseconds(q.Time / time.Duration(max(q.Calls, 1))), milliseconds(q.MaxTime),
				bigint(q.Rows), bytes, model.List(q.Tables, tableName), model.List(q.Indexes, types.NewText),
				model.Time(q.First), model.Time(q.Last), textOrNull(user),
			})
		}
		return rows, nil
	},
}

func milliseconds(d time.Duration) types.Value {
	return types.NewFloat(types.Float8, float64(d.Microseconds())/1000)
}

func tableName(table lake.TableName) types.Value {
	return types.NewText(parser.Quote(table.Schema) + "." + parser.Quote(table.Name))
}
