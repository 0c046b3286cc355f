package define

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/session/access"
)

// searchReaders is how many tables a search reads the columns of at once.
const searchReaders = 8

// Hit is a relation that a search found.
type Hit struct {
	catalog.Name
	// Kind is table, view or materialized view.
	Kind    string
	Comment string
	// Rank is greater for a better match. It depends on nothing that is kept from the actor.
	Rank int
	// Matched says where the words were found, best first: "name", "comment", "schema", "column c" or "comment on column c".
	Matched []string
	// Columns are those that matched, by name or comment, in the relation's order.
	Columns []string
}

// searched is a relation with the columns that the actor may read.
type searched struct {
	catalog.Relation
	kind    string
	columns []string
}

// Search returns the relations that have every word of a text in their names, columns or comments, best first.
func (e Editor) Search(ctx context.Context, text string) ([]Hit, error) {
	query, err := parseSearch(text)
	if err != nil || len(query.words) == 0 {
		return nil, err
	}
	all, err := e.searchable(ctx)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	for _, r := range all {
		if hit, found := query.match(r); found {
			hits = append(hits, hit)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(b.Rank-a.Rank, cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return hits, nil
}

func (e Editor) searchable(ctx context.Context) ([]*searched, error) {
	state, err := e.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	tables, err := e.Lake.Tables(ctx)
	if err != nil {
		return nil, err
	}
	indexes, err := e.Indexes.List(ctx)
	if err != nil {
		return nil, err
	}
	g := access.Guard{State: state, Rights: state.Rights(e.Actor), Database: e.Database}
	var all []*searched
	addView := func(view catalog.Relation, kind string, columns []string) {
		if g.Rights.Sees(view) {
			all = append(all, &searched{view, kind, granted(g.Rights, view, columns)})
		}
	}
	for _, view := range state.Views(e.Database) {
		addView(view, "view", view.Columns)
	}
	for _, ix := range indexes {
		if ix.Query != nil && ix.HoldsName {
			addView(g.Index(ix.ID, &ix.Definition), "materialized view", ix.Query.Columns)
		}
	}
	var readers errgroup.Group
	readers.SetLimit(searchReaders)
	for _, name := range tables {
		if table := g.Table(name); g.Rights.Sees(table) && state.View(e.Database, table.FullName()) == nil {
			r := &searched{Relation: table, kind: "table"}
			all = append(all, r)
			readers.Go(func() error { r.columns = e.readableColumns(ctx, g, table); return ctx.Err() })
		}
	}
	return all, readers.Wait()
}

func granted(rights catalog.Rights, o catalog.Object, columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return !rights.CanColumn(catalog.Select, o, column) })
}

// readableColumns names those of a table that a role may read. It reads the table only if its columns are not declared, and has none if that fails.
func (e Editor) readableColumns(ctx context.Context, g access.Guard, t *catalog.Table) (names []string) {
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	if names != nil || !g.Rights.CanAnyColumn(catalog.Select, t) {
		return granted(g.Rights, t, names)
	}
	files, err := e.Lake.Outline(ctx, lake.TableName(t.FullName()))
	if err != nil || e.CheckFiles(ctx, g.State, t, files) != nil {
		return nil
	}
	hidden := g.Hidden(files)
	for i, column := range files.Columns {
		if hidden == nil || !hidden[i] {
			names = append(names, column.Name)
		}
	}
	return names
}
