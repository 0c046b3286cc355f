package build

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// groupsInFlight lets one row group fill and one wait while a third is encoded.
const groupsInFlight = 3

// writeFiles sorts the rows of in into the data files of c. It
// tells progress how many rows it has taken so far, and stops if that fails.
func (b *Builder) writeFiles(op *index.Operation, c index.Contents, in input, progress func(rows int64) error) ([]*index.File, error) {
	rows, err := b.sortedRows(op.Context(), c, in)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	free, full := make(chan *rowGroup, groupsInFlight), make(chan *rowGroup, groupsInFlight)
	for range groupsInFlight {
		free <- newRowGroup(c.Definition, in)
	}
	var files []*index.File
	encoder, ctx := errgroup.WithContext(op.Context())
	encoder.Go(func() error {
		return types.Guard(func() (err error) {
			files, err = encode(ctx, op, full, free)
			return err
		})
	})
	cut := &cutter{
		sizes: b.sizes.of(c.Definition.Kind), stride: strideOf(c.Definition.Kind),
		free: free, full: full, group: <-free, lastKeys: make([]types.Value, len(c.Definition.Keys)),
	}
	readErr := cut.run(ctx, rows, progress)
	if err := encoder.Wait(); err != nil {
		return nil, err
	}
	return files, readErr
}

// encode writes the row groups from full into files, and returns each to free.
func encode(ctx context.Context, op *index.Operation, full <-chan *rowGroup, free chan<- *rowGroup) ([]*index.File, error) {
	var files []*index.File
	for g := <-full; g != nil; {
		w, err := newFileWriter(op, g)
		if err != nil {
			return nil, err
		}
		for more := true; more; more = g != nil && !g.startsFile && w.suits(g) {
			if err = w.write(ctx, g); err != nil {
				w.out.Abort()
				return nil, err
			}
			g.reset()
			free <- g
			g = <-full
		}
		f, err := w.finish()
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}
