package duckdb

import (
	"context"
	"iter"

	"github.com/dowser/dowser/types"
)

// streamRows is how many rows the engine is told to expect of a stream.
const streamRows = 10_000

// Stream is Lend for rows that are not kept. Each scan goes through the batches anew, and asks for one only as it needs it.
func Stream(ctx context.Context, columns []types.Type, batches iter.Seq2[types.Batch, error]) string {
	return lend(ctx, &lentTable{columns: columns, claimed: streamRows, start: func() func() (types.Batch, error) { return pull(ctx, batches) }})
}

// pull is iter.Pull2 for the engine's threads, on which a coroutine cannot be resumed. It yields nil at the end.
func pull(ctx context.Context, batches iter.Seq2[types.Batch, error]) func() (types.Batch, error) {
	ready := make(chan types.Batch)
	var failure error
	go func() {
		defer close(ready)
		failure = types.Guard(func() error {
			for batch, err := range batches {
				if err != nil {
					return err
				}
				select {
				case ready <- batch:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		})
	}()
	return func() (types.Batch, error) {
		if batch, more := <-ready; more {
			return batch, nil
		}
		return nil, failure
	}
}
