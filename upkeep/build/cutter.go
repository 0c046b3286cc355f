package build

import (
	"context"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// cutter divides the sorted stream into row groups, and marks where files start.
type cutter struct {
	sizes  sizes
	stride int
	// Row groups come empty from free, and go to full.
	free <-chan *rowGroup
	full chan<- *rowGroup

	group *rowGroup
	// fileRows and fileBytes count the current file's finished row groups.
	fileRows, fileBytes int
	// lastKeys are those of the last row taken.
	lastKeys []types.Value
}

// run consumes the stream, and closes c.full.
func (c *cutter) run(ctx context.Context, rows types.Rows, progress func(rows int64) error) error {
	defer close(c.full)
	for taken := int64(0); ; {
		batch, err := rows.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			return c.cut(ctx, true)
		}
		if err := c.take(ctx, batch); err != nil {
			return err
		}
		taken += int64(batch.Len())
		if err := progress(taken); err != nil {
			return err
		}
	}
}

// take consumes a batch, whose last column is the bucket.
func (c *cutter) take(ctx context.Context, batch types.Batch) error {
	for row := 0; row < batch.Len(); {
		bucket := c.bucketAt(batch, row)
		// Once a file or a row group is due to end, rows are taken one by one until the key changes.
		due, groupDue := c.fileReaches(1), c.group.rows >= c.sizes.groupRows
		endsFile := bucket != c.group.bucket || due && (!c.repeatsKeys(batch, row) || c.fileReaches(2))
		endsGroup := groupDue && (!c.repeatsKeys(batch, row) || c.group.rows >= c.sizes.mostGroupRows())
		if endsFile || endsGroup || c.group.size() >= c.sizes.groupBytes {
			if err := c.cut(ctx, endsFile); err != nil {
				return err
			}
			c.group.bucket = bucket
			continue
		}
		end := row + 1
		if !due && !groupDue {
			end = min(batch.Len(), row+c.sizes.groupRows-c.group.rows, row+c.stride)
		}
		for c.bucketAt(batch, end-1) != bucket {
			end--
		}
		if err := c.group.add(batch, row, end); err != nil {
			return err
		}
		for i := range c.lastKeys {
			c.lastKeys[i] = batch.Value(end-1, i).Clone()
		}
		row = end
	}
	return nil
}

// strideOf returns the most rows to take between two looks at a row group's size. One row of sketches can fill it.
func strideOf(kind index.Kind) int {
	if kind == index.Skipping {
		return 1
	}
	return 256
}

func (c *cutter) bucketAt(batch types.Batch, row int) int {
	return int(batch.Value(row, len(c.group.columns)).Int())
}

// fileReaches reports whether the current file has reached a multiple of its intended size.
func (c *cutter) fileReaches(times int) bool {
	return c.fileRows+c.group.rows >= times*c.sizes.fileRows || c.fileBytes+c.group.size() >= times*c.sizes.fileBytes
}

func (c *cutter) repeatsKeys(batch types.Batch, row int) bool {
	for i, last := range c.lastKeys {
		if types.Compare(batch.Value(row, i), last) != 0 {
			return false
		}
	}
	return len(c.lastKeys) > 0
}

// cut hands over the current row group, unless it is empty, and begins another.
func (c *cutter) cut(ctx context.Context, endsFile bool) error {
	if c.group.rows > 0 {
		c.fileRows, c.fileBytes = c.fileRows+c.group.rows, c.fileBytes+c.group.size()
		c.full <- c.group // It has room for every row group.
		select {
		case c.group = <-c.free:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if c.group.startsFile = endsFile; endsFile {
		c.fileRows, c.fileBytes = 0, 0
	}
	return nil
}
