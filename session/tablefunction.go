package session

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/system"
	"github.com/dowser/dowser/types"
)

// tableFunction is a function of the schema dowser that stands in FROM. An argument that is left out is NULL.
type tableFunction struct {
	params, fields []types.Field
	rows           func(s *Session, ctx context.Context, args []types.Value) (types.Table, error)
	// stream takes the place of rows where those may be too many to hold. Its result is read on another goroutine.
	stream func(s *Session, ctx context.Context, args []types.Value) (iter.Seq2[types.Batch, error], error)
}

// tableFunctions are by name. Each is added by the file that has it.
var tableFunctions = map[string]tableFunction{}

// tableFunction is a bind.TableFunctions.
func (r *resolver) tableFunction(schema, name string) *plan.SystemTable {
	f, known := tableFunctions[name]
	if !known || !slices.Contains(r.session.schemas(schema), system.Schema) {
		return nil
	}
	if f.stream != nil {
		stream := func(request plan.StreamRequest) (iter.Seq2[types.Batch, error], error) {
			if err := r.requireExecute(name); err != nil {
				return nil, err
			}
			return f.stream(r.session, r.ctx, request.Args)
		}
		return &plan.SystemTable{Schema: system.Schema, Name: name, Fields: f.fields, Params: f.params, Stream: stream}
	}
	var once sync.Once // A plan may be printed more than once.
	var rows types.Table
	var err error
	return &plan.SystemTable{
		Schema: system.Schema, Name: name, Fields: f.fields, Params: f.params,
		Call: func(args []types.Value) (types.Batch, error) {
			once.Do(func() {
				if err = r.requireExecute(name); err == nil {
					rows, err = f.rows(r.session, r.ctx, args)
				}
			})
			return rows, err
		},
	}
}
