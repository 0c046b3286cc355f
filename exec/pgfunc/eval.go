package pgfunc

import (
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/types"
)

// The functions on numbers and times are in package eval, where the planner can call them too.
func init() {
	for _, f := range eval.Functions() {
		define(duckdb.Function{
			Name: f.ID, Args: []types.Type{text}, Variadic: true, Result: f.Result, SeesNull: f.SeesNull,
			Call: func(args []types.Value) (types.Value, error) {
				zone, err := eval.SessionZone(args[0].Str())
				if err != nil {
					return types.Null, err
				}
				return f.Call(zone, args[1:])
			},
		})
	}
	define(duckdb.Function{
		Name: "dowser_clock_timestamp", Result: types.Of(types.TimestampTZ), Volatile: true,
		Call: func([]types.Value) (types.Value, error) {
			return types.NewInt(types.TimestampTZ, time.Now().UnixMicro()), nil
		},
	})
}
