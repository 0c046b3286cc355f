package define

import (
	"context"
	"iter"
	"path"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
)

// Listing is the partitions of a table, for an actor who may read all of its partition columns.
type Listing struct {
	// Table has the partition columns, also if they come from its files. It has none if it is not partitioned.
	Table *catalog.Table
	// Registered is set if the catalog keeps the partitions.
	Registered bool
	// Whole is set if the actor may read all of the table.
	Whole bool

	store *catalog.Store
	found []catalog.Partition
}

// Listing returns a table's partitions: those that are registered, or else those that its folders or its log have.
func (e Editor) Listing(ctx context.Context, name catalog.Name) (Listing, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return Listing{}, err
	}
	t, err := e.table(ctx, state, name)
	if err != nil {
		return Listing{}, err
	}
	return e.ListingOf(ctx, state, t)
}

// ListingOf is Listing for a table that is known to exist.
func (e Editor) ListingOf(ctx context.Context, state *catalog.State, t *catalog.Table) (Listing, error) {
	rights := state.Rights(e.Actor)
	l := Listing{Table: t, Registered: len(t.PartitionBy) > 0, Whole: rights.Can(catalog.Select, t), store: e.Catalog}
	if !rights.Sees(t) || !rights.CanAnyColumn(catalog.Select, t) {
		return Listing{}, catalog.Denied(t.Key())
	}
	if !l.Registered {
		files, err := e.Lake.Snapshot(ctx, lake.TableName(t.FullName()))
		if err == nil {
			err = e.CheckFiles(ctx, state, t, files)
		}
		if err != nil && !l.Whole {
			err = orElse(ctx.Err(), catalog.Denied(t.Key())) // What is said of a file may quote any column.
		}
		if err != nil {
			return Listing{}, err
		}
		l.Table = t.Following(files)
		l.find(files)
	}
	if !readsKeys(rights, l.Table) {
		return Listing{}, catalog.Denied(t.Key())
	}
	return l, nil
}

// find groups a table's files by the columns that are constant in each.
func (l *Listing) find(files *lake.Snapshot) {
	l.Table.Columns, l.Table.PartitionBy = nil, files.PartitionKeys()
	for _, c := range files.Columns {
		if c.Partition {
			l.Table.Columns = append(l.Table.Columns, catalog.Column{Name: c.Name, Type: bind.Spelling(c.Type)})
		}
	}
	if l.Table.PartitionBy == nil {
		return
	}
	places := map[string]int{}
	for _, f := range files.Files {
		p := catalog.Partition{Values: files.PartitionValues(f)}
		if l.Whole { // A path may have values that are derived from any column.
			p.Location = partitionFolder(files, f)
		}
		id := strings.Join(p.Values, "\x00")
		if at, seen := places[id]; !seen {
			places[id], l.found = len(l.found), append(l.found, p)
		} else if l.found[at].Location != p.Location {
			l.found[at].Location = ""
		}
	}
	l.Table.SortPartitions(l.found)
}

// partitionFolder returns the innermost key=value folder that holds a file, if it has one.
func partitionFolder(table *lake.Snapshot, f *lake.File) string {
	end := strings.LastIndex(path.Dir(f.Path), "=")
	if end < 0 || path.IsAbs(f.Path) || lake.IsURL(f.Path) {
		return ""
	}
	folder := f.Path[:end+strings.Index(f.Path[end:], "/")]
	if table.Location == "." {
		return folder
	}
	return table.Location + "/" + folder
}

// Matching yields the partitions that a filter chooses. Registered ones are read a page at a time, by the store's indexes.
func (l Listing) Matching(ctx context.Context, filter *catalog.PartitionFilter) iter.Seq2[catalog.Partition, error] {
	if l.Registered {
		return l.store.Partitions(ctx, l.Table, filter)
	}
	return func(yield func(catalog.Partition, error) bool) {
		matches, err := filter.Matcher(l.Table)
		if err != nil {
			yield(catalog.Partition{}, err)
			return
		}
		for _, p := range l.found {
			if matches(p.Values) && !yield(p, nil) {
				return
			}
		}
	}
}
