// Package system serves the views that describe the server: dowser.indexes,
// dowser.problems and dowser.tables. Each has a file, and computes its rows
// whenever a query reads it.
package system

import (
	"context"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Schema holds Dowser's own views.
const Schema = "dowser"

// Sources is what the views describe.
type Sources struct {
	Lake    *lake.Lake
	Indexes *index.Repository
}

type view struct {
	fields []types.Field
	rows   func(context.Context, Sources) (types.Table, error)
}

var views = map[string]view{"indexes": indexesView, "problems": problemsView, "tables": tablesView}

// Find returns the view of the given name for use by one statement, or nil.
func Find(ctx context.Context, from Sources, schema, name string) *plan.SystemTable {
	v, ok := views[name]
	if !ok || schema != Schema {
		return nil
	}
	return &plan.SystemTable{Schema: schema, Name: name, Fields: v.fields, Rows: func() (types.Batch, error) { return v.rows(ctx, from) }}
}

func field(name string, k types.Kind) types.Field { return types.Field{Name: name, Type: types.Of(k)} }

func bigint[T int | int64](n T) types.Value { return types.NewInt(types.Int8, int64(n)) }

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewText(s)
}
