package duckdb

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/dowser/dowser/types"
)

const rankFunction = "dowser_rank"

// Ranking sets a number for each row of a batch, from its columns from first on. It runs on several threads at once.
type Ranking func(batch types.Batch, first int, ranks []int32)

// lentRankings is keyed by ticket, as lentTables is.
var lentRankings sync.Map

// Rank returns an expression for the number that a Ranking gives to some values, which can be used until ctx ends.
func Rank(ctx context.Context, ranking Ranking, values []string) string {
	ticket := lastTicket.Add(1)
	lentRankings.Store(ticket, ranking)
	context.AfterFunc(ctx, func() { lentRankings.Delete(ticket) })
	return fmt.Sprintf("%s(%d, %s)", rankFunction, ticket, strings.Join(values, ", "))
}

func (e *Engine) registerRankings() error {
	return e.Register(Function{
		Name: rankFunction, Args: []types.Type{types.Of(types.Int8)}, Variadic: true, Result: types.Of(types.Int4), SeesNull: true,
		CallBatch: func(args types.Batch, ranks []int32) error {
			if args.Len() == 0 {
				return nil
			}
			ranking, ok := lentRankings.Load(args.Value(0, 0).Int())
			if !ok {
				return types.Errorf(types.QueryCanceled, "the statement has ended")
			}
			ranking.(Ranking)(args, 1, ranks)
			return nil
		},
	})
}
