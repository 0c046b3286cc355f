package pgfunc

import (
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/types"
)

func init() {
	define(duckdb.Function{
		Name: "dowser_like_escape", Args: []types.Type{text, text}, Result: text,
		Call: func(args []types.Value) (types.Value, error) {
			pattern, err := builtin.LikeEscape(args[0].Str(), args[1].Str())
			return types.NewText(pattern), err
		},
	})
}
