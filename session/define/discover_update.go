package define

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// update brings a table that was discovered before up to date.
func (c *crawler) update(ctx context.Context, state *catalog.State, old *catalog.Table, f lake.Crawled) error {
	if err := cmp.Or[error](f.Fault, state.Rights(c.Actor).RequireOwner(old)); err != nil {
		return err
	}
	t := catalog.Clone(old)
	describeCrawled(t, f)
	known, err := c.partitionsByName(ctx, old)
	if err != nil {
		return err
	}
	if definitionDigest(t) == definitionDigest(old) {
		return c.updatePartitions(ctx, old, known, f)
	}
	if !sameKeys(old, t) {
		// A key cannot change while it is one.
		if err := c.updatePartitions(ctx, old, known, lake.Crawled{Arrangement: &lake.Arrangement{}}); err != nil {
			return err
		}
		if known, err = nil, c.alter(ctx, old, func(t *catalog.Table) { t.PartitionBy = nil }); err != nil {
			return err
		}
	}
	if err := c.alter(ctx, old, func(t *catalog.Table) { describeCrawled(t, f) }); err != nil {
		return err
	}
	if before, after := old.Options["format"], t.Options["format"]; before != after {
		c.note(changed, "table", t.FullName(), "", fmt.Sprintf("format %s, was %s", after, before))
	}
	if !slices.Equal(old.PartitionBy, t.PartitionBy) {
		c.note(changed, "table", t.FullName(), "", fmt.Sprintf("partitioned by (%s), was (%s)", strings.Join(t.PartitionBy, ", "), strings.Join(old.PartitionBy, ", ")))
	}
	c.noteColumns(old, t)
	return c.updatePartitions(ctx, t, known, f)
}

// alter changes a table that is still the crawl's, unless this is a dry run.
func (c *crawler) alter(ctx context.Context, old *catalog.Table, change func(*catalog.Table)) error {
	if c.DryRun {
		return nil
	}
	return c.alterTable(ctx, old.FullName(), func(a *alteration) error {
		if a.table.ID != old.ID || !isDiscovered(a.state, a.table) {
			return errTakenOver
		}
		change(a.table)
		markDiscovered(a.state, a.table)
		return nil
	}, []Option{Unread})
}

var errTakenOver = types.Errorf(types.SerializationFailure, "the table was changed during the crawl")
