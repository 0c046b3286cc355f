package define

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/text"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

// Reshaping changes the columns of a table within ReshapeTable.
type Reshaping struct {
	// Table is the clone that will be kept.
	Table *catalog.Table

	ctx    context.Context
	editor Editor
	a      *alteration
}

// ReshapeTable is AlterTable for a change that says what it does to columns, as SQL's does.
func (e Editor) ReshapeTable(ctx context.Context, name catalog.Name, change func(Reshaping) error) error {
	return e.alterTable(ctx, name, func(a *alteration) error {
		if err := a.state.Rights(e.Actor).RequireOwner(a.old); err != nil {
			return err
		}
		return change(Reshaping{a.table, ctx, e, a})
	}, nil)
}

// fix declares the columns that the table's files have now, unless it has declared ones.
func (r Reshaping) fix() error {
	if r.Table.Found {
		return notDeclared(r.Table)
	}
	if len(r.Table.Columns) > 0 {
		return nil
	}
	snapshot, err := r.editor.Lake.Snapshot(r.ctx, lake.TableName(r.a.old.FullName()))
	if err != nil {
		return err
	}
	if err := r.editor.CheckFiles(r.ctx, r.a.state, r.a.old, snapshot); err != nil {
		return err
	}
	for _, c := range snapshot.Columns {
		r.Table.Columns = append(r.Table.Columns, catalog.Column{Name: c.Name, Type: bind.Spelling(c.Type), Comment: r.Table.ColumnComments[c.Name]})
	}
	r.Table.ColumnComments = nil
	return nil
}

// Column returns a column, which may be changed but for its name.
func (r Reshaping) Column(name string) (*catalog.Column, error) {
	if err := r.fix(); err != nil {
		return nil, err
	}
	if column := r.Table.Column(name); column != nil {
		return column, nil
	}
	return nil, NoColumn(name, r.Table.Name)
}

// NoColumn returns the error for a column that a relation lacks.
func NoColumn(column, relation string) error {
	return types.Errorf(types.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column, relation)
}

func (r Reshaping) requireFree(name string) error {
	if err := r.fix(); err != nil || r.Table.Column(name) == nil {
		return err
	}
	return types.Errorf(types.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, r.Table.Name)
}

// Add puts a column after the others.
func (r Reshaping) Add(column catalog.Column) error {
	if err := r.requireFree(column.Name); err != nil {
		return err
	}
	r.Table.Columns = append(r.Table.Columns, column)
	return nil
}

// Rename gives a column another name. Its grants and the views that read it follow.
func (r Reshaping) Rename(from, to string) error {
	column, err := r.Column(from)
	if types.CodeOf(err) == types.UndefinedColumn {
		return types.Errorf(types.UndefinedColumn, `column "%s" does not exist`, from)
	} else if err != nil {
		return err
	}
	if err := r.requireFree(to); err != nil {
		return err
	}
	if i := slices.Index(r.Table.PartitionBy, from); i >= 0 {
		r.Table.PartitionBy[i] = to
	}
	column.Name, r.a.renamed = to, map[string]string{from: to}
	return nil
}

// Drop removes a column and its grants. The readers are the views whose queries use it, which only cascade drops.
func (r Reshaping) Drop(name string, readers []catalog.Name, cascade bool) error {
	if _, err := r.Column(name); err != nil {
		return err
	}
	if len(r.Table.Columns) == 1 {
		return types.Errorf(types.InvalidTableDefinition, `cannot drop the only column of relation "%s"`, r.Table.Name)
	}
	indexes, err := r.editor.liveIndexes(r.ctx)
	if err != nil {
		return err
	}
	for _, ix := range indexesOf(indexes, r.a.old.FullName()) {
		if ix.Kind == index.View && slices.ContainsFunc(ix.Inputs(), func(c index.Column) bool { return c.Name == name }) {
			readers = append(readers, nameOf(ix))
		}
	}
	readers = append(readers, r.a.state.Dependents(r.Table.Database, readers)...)
	if len(readers) > 0 && !cascade {
		what := "column " + name + " of " + describe(r.Table)
		return stillNeeded(what, r.editor.describeViews(r.a.state.Rights(r.editor.Actor), r.a.state, readers), 1)
	}
	r.a.doomed = append(r.a.doomed, readers...)
	r.Table.Columns = slices.DeleteFunc(r.Table.Columns, func(c catalog.Column) bool { return c.Name == name })
	r.Table.Grants = slices.DeleteFunc(r.Table.Grants, func(g catalog.Grant) bool { return g.Column == name })
	return nil
}

// tryAlteration reads the table as it would be, and checks that each column that stays would hold the same data.
func (e Editor) tryAlteration(ctx context.Context, a *alteration) error {
	if err := e.checkRenames(ctx, a); err != nil {
		return err
	}
	snapshot, err := e.tryTable(ctx, a.state, a.table)
	if err != nil || snapshot.Format != csvFormat || len(a.old.Columns) == 0 && a.renamed == nil || len(a.table.Columns) == 0 || len(snapshot.Files) == 0 {
		return err
	}
	return e.checkPlaces(ctx, a)
}

// csvFormat is the only one whose columns may be found by their order.
const csvFormat = "csv"

func (e Editor) checkRenames(ctx context.Context, a *alteration) error {
	for from, to := range a.renamed {
		if slices.Contains(a.table.PartitionBy, to) || strings.EqualFold(from, to) {
			continue
		}
		if present, err := e.Lake.Snapshot(ctx, lake.TableName(a.old.FullName())); err != nil || present.Format != csvFormat && len(present.Files) > 0 {
			return orElse(err, types.Errorf(types.FeatureNotSupported, `cannot rename column "%s", because the table's files know it by that name`, from).
				WithHint("A view can give it another name."))
		}
	}
	return nil
}

// checkPlaces is for CSV files, in which columns are found by name if all can be, and else by their order.
func (e Editor) checkPlaces(ctx context.Context, a *alteration) error {
	bare, _ := DeclarationOf(a.table) // It has just been read.
	bare.Columns = slices.DeleteFunc(slices.Clone(bare.Columns), func(f types.Field) bool { return !slices.Contains(a.table.PartitionBy, f.Name) })
	var header []string
	if len(bare.Columns) == 0 {
		inferred, err := e.Lake.Check(ctx, bare)
		if errors.Is(err, context.Canceled) {
			return err
		}
		for i := 0; err == nil && i < len(inferred.Columns); i++ {
			header = append(header, text.LooseName(inferred.Columns[i].Name))
		}
	}
	before, after := placesOf(a.old, header), placesOf(a.table, header)
	if len(a.old.Columns) == 0 {
		for from := range a.renamed {
			before[from] = slices.Index(header, text.LooseName(from))
		}
	}
	for column, place := range before {
		if name, kept := a.successor(column); kept && after[name] != place {
			return types.Errorf(types.FeatureNotSupported, `column "%s" would be read from another field of the table's files`, column).
				WithHint("Drop the table, and declare it again.")
		}
	}
	return nil
}

// placesOf returns the field of a CSV file from which each stored column is read.
func placesOf(t *catalog.Table, header []string) map[string]int {
	byName, byOrder := map[string]int{}, map[string]int{}
	named := true
	for _, c := range t.Columns {
		if !slices.Contains(t.PartitionBy, c.Name) {
			byName[c.Name], byOrder[c.Name] = slices.Index(header, text.LooseName(c.Name)), len(byOrder)
			named = named && byName[c.Name] >= 0
		}
	}
	if named {
		return byName
	}
	return byOrder
}
