package lookup

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Fetch returns the rows of read whose first key is among keys, with the
// columns at the given places of the index's files, lineage included. The keys
// must be distinct and of the key's type, and every column plan.Pageable.
//
// It works on all cores, and holds the whole result in memory. After an error
// the engine may still be able to read the files.
func (e *Executor) Fetch(ctx context.Context, read *plan.IndexRead, keys []types.Value, places []int) (types.Rows, error) {
	ix := read.Index
	byBucket, keyTypes := map[int]set{}, []types.Type{ix.Keys[0].Type}
	bucketed := len(ix.Keys) == 1
	for i, key := range keys {
		bucket := 0
		if bucketed {
			bucket = types.Bucket(keys[i:i+1], keyTypes, ix.Buckets)
		}
		byBucket[bucket] = append(byBucket[bucket], point(key))
	}
	r := newReading(ix, places, read.Excluded)
	parts := make([]types.Table, len(read.Files))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range read.Files {
		wanted := byBucket[0]
		if bucketed {
			wanted = byBucket[f.Bucket]
		}
		workers.Go(func() error {
			return types.Guard(func() (err error) {
				if parts[i], err = e.fetchFile(ctx, r, f, wanted); errors.Is(err, errChanged) {
					parts[i], err = e.fetchFile(ctx, r, f, wanted)
				}
				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(parts...).Rows(), nil
}

func (e *Executor) fetchFile(ctx context.Context, r reading, f *index.File, keys set) (types.Table, error) {
	var in *segment
	var spans []span
	count := 0
	for i := range keys {
		if !keys[i : i+1].mayMatch(&f.Stats[0]) {
			continue
		}
		err := ctx.Err()
		if in == nil && err == nil {
			in, err = e.open(ctx, r.index, f)
		}
		var found span
		if err == nil {
			found, err = span{in, 0, in.rows}.narrow(ctx, keys[i:i+1])
		}
		if err != nil {
			return nil, e.blame(ctx, r.index, f, err)
		}
		spans, count = append(spans, found), count+found.len()
	}
	return e.read(ctx, r, spans, count)
}
