package define

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
)

// describeCrawled gives a table the definition that a crawl found. Columns keep their places and comments.
// A sample proves no column gone, and no type narrower.
func describeCrawled(t *catalog.Table, f lake.Crawled) {
	partial := f.Sampled && t.Options["format"] == f.Format
	found := map[string]catalog.Column{}
	var arrived []catalog.Column
	for _, field := range f.Columns {
		old := t.Column(field.Name)
		if old != nil && partial && !slices.Contains(f.Keys, field.Name) {
			if known, err := bind.TypeSpelled(old.Type); err == nil {
				field.Type = lake.Wider(known, field.Type)
			}
		}
		if found[field.Name] = (catalog.Column{Name: field.Name, Type: bind.Spelling(field.Type), Comment: t.ColumnComment(field.Name)}); old == nil {
			arrived = append(arrived, found[field.Name])
		}
	}
	var columns []catalog.Column
	for _, old := range t.Columns {
		if column, still := found[old.Name]; still {
			columns = append(columns, column)
		} else if partial && !slices.Contains(t.PartitionBy, old.Name) {
			columns = append(columns, old)
		}
	}
	t.Found, t.Columns, t.ColumnComments, t.PartitionBy = false, append(columns, arrived...), nil, f.Keys
	t.Options = map[string]string{"location": f.Location, "format": f.Format}
}

func sameKeys(a, b *catalog.Table) bool {
	return slices.EqualFunc(a.PartitionBy, b.PartitionBy, func(x, y string) bool { return x == y && a.Column(x).Type == b.Column(y).Type })
}

func (c *crawler) noteColumns(old, t *catalog.Table) {
	for _, column := range t.Columns {
		if before := old.Column(column.Name); before == nil {
			c.note(added, "column", t.FullName(), column.Name, column.Type)
		} else if before.Type != column.Type {
			c.note(changed, "column", t.FullName(), column.Name, fmt.Sprintf("%s, was %s", column.Type, before.Type))
		}
	}
	for _, column := range old.Columns {
		if t.Column(column.Name) == nil {
			c.note(dropped, "column", t.FullName(), column.Name, column.Type)
		}
	}
}

func (c *crawler) partitionsByName(ctx context.Context, t *catalog.Table) (map[string]catalog.Partition, error) {
	known := map[string]catalog.Partition{}
	if len(t.PartitionBy) == 0 {
		return known, nil
	}
	for p, err := range c.Catalog.Partitions(ctx, t, nil) {
		if err != nil {
			return nil, err
		}
		known[t.PartitionName(p.Values)] = p
	}
	return known, nil
}

// updatePartitions replaces a table's known partitions with those that were found.
func (c *crawler) updatePartitions(ctx context.Context, t *catalog.Table, known map[string]catalog.Partition, f lake.Crawled) error {
	var fresh, moved []catalog.Partition
	var findings []Finding
	gone := maps.Clone(known)
	note := func(action string, p catalog.Partition) {
		findings = append(findings, Finding{Action: action, Kind: "partition", Table: t.FullName(), Name: t.PartitionName(p.Values), Detail: p.Location})
	}
	for _, p := range f.Partitions {
		name := t.PartitionName(p.Values)
		old, was := known[name]
		// Like the table's, its location starts from the lake, and so outlives a move of that.
		location := f.Location + p.Location[len(f.Arrangement.Location):]
		if delete(gone, name); !was {
			fresh = append(fresh, catalog.Partition{Values: p.Values, Location: location})
			note(added, fresh[len(fresh)-1])
		} else if old.Location != location {
			old.Location = location
			moved = append(moved, old)
			note(changed, old)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		note(dropped, gone[name])
	}
	if len(findings) > 0 && !c.DryRun {
		err := c.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
			stored := tx.Table(c.Database, t.FullName())
			if stored == nil || definitionDigest(stored) != definitionDigest(t) || !isDiscovered(tx.State, stored) {
				return errTakenOver
			}
			if err := rights.RequireOwner(stored); err != nil {
				return err
			}
			return replacePartitions(tx, stored, fresh, moved, gone)
		})
		if err != nil {
			return err
		}
	}
	c.findings = append(c.findings, findings...)
	return nil
}

func replacePartitions(tx *catalog.Tx, t *catalog.Table, fresh, moved []catalog.Partition, gone map[string]catalog.Partition) error {
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if _, err := tx.DropPartitions(t, catalog.WithValues(t, gone[name].Values...)); err != nil {
			return err
		}
	}
	for _, p := range moved {
		if err := tx.ReplacePartition(t, p.Values, p); err != nil {
			return err
		}
	}
	if _, err := tx.AddPartitions(t, fresh, false); err != nil {
		return err
	}
	marked := catalog.Clone(t)
	markDiscovered(tx.State, marked)
	return tx.Put(marked)
}
