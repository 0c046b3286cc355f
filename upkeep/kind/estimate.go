package kind

import (
	"context"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
)

// Sample answers questions about a whole table from a bounded part of it.
type Sample interface {
	// Table is the table that was sampled.
	Table() *lake.Snapshot
	// Sorted estimates the rows that a definition takes, once they are in the order of its keys.
	Sorted(ctx context.Context, def index.Definition) (Estimate, error)
	// Groups estimates how many values a definition's keys have in each source file, summed over the files.
	Groups(ctx context.Context, def index.Definition) (float64, error)
}

// Estimate foretells what a full build would store.
type Estimate struct {
	Rows float64
	// Widths are the bytes that a row takes in each of the definition's columns, and then in the two of lineage.
	Widths []float64
	// Stats returns, for each of the definition's columns, what is known of a stretch of a
	// bucket's rows. The stretch is given as shares of them, from 0 to 1.
	Stats func(from, to float64) []lake.ColumnStats
}

func (covering) Estimate(ctx context.Context, def index.Definition, sample Sample) (Estimate, error) {
	return sample.Sorted(ctx, def)
}
