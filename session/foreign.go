package session

import (
	"context"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// foreignServer is the one server that a foreign table may name.
const foreignServer = "lake"

func (s *Session) createForeignTable(ctx context.Context, stmt *pg.CreateForeignTableStmt) error {
	if err := s.beginChange("CREATE FOREIGN TABLE"); err != nil {
		return err
	}
	table, err := foreignTableOf(stmt)
	if err != nil {
		return err
	}
	table.Database, table.Owner = s.services.Database, s.actor().Role
	if table.Schema, err = s.creationSchema(ctx, stmt.BaseStmt.Relation); err != nil {
		return err
	}
	err = s.addForeignTable(ctx, table)
	if stmt.BaseStmt.IfNotExists && types.CodeOf(err) == types.DuplicateTable {
		s.notice("%s, skipping", err)
		return nil
	}
	return err
}

// addForeignTable reads the table before it keeps it. It may take the name of one that was discovered.
func (s *Session) addForeignTable(ctx context.Context, table *catalog.Table) error {
	name := table.Name
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return err
	}
	if state.Table(table.Database, table.FullName()) != nil || s.isIndex(ctx, &pg.RangeVar{Schemaname: table.Schema, Relname: name}) {
		return types.Errorf(types.DuplicateTable, `relation "%s" already exists`, name)
	}
	declaration, err := define.DeclarationOf(table)
	if err != nil {
		return err
	}
	snapshot, err := s.services.Lake.Check(ctx, declaration)
	if err != nil {
		return err
	}
	s.warn(snapshot.Warnings...)
	if bypass := s.services.Lake.Bypass(ctx, snapshot); bypass != nil {
		s.warn(bypass)
	}
	return s.editor().Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error { return tx.Put(table) })
}

// foreignTableOf returns what a statement says of a table, but for its schema.
func foreignTableOf(stmt *pg.CreateForeignTableStmt) (*catalog.Table, error) {
	base := stmt.BaseStmt
	switch {
	case stmt.Servername != foreignServer:
		return nil, types.Errorf(types.UndefinedObject, `server "%s" does not exist`, stmt.Servername).WithHint("Write SERVER " + foreignServer + ".")
	case len(base.InhRelations) > 0:
		return nil, types.Errorf(types.FeatureNotSupported, "a foreign table cannot inherit, or be a partition")
	}
	table := &catalog.Table{Name: base.Relation.Relname, Options: map[string]string{}}
	for _, element := range base.TableElts {
		column, err := declaredColumn(element.GetColumnDef())
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(table.Columns, func(c catalog.Column) bool { return c.Name == column.Name }) {
			return nil, types.Errorf(types.DuplicateColumn, `column "%s" specified more than once`, column.Name)
		}
		table.Columns = append(table.Columns, column)
	}
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		if _, repeated := table.Options[option.Defname]; repeated {
			return nil, types.Errorf(types.InvalidParameterValue, `option "%s" provided more than once`, option.Defname)
		}
		table.Options[option.Defname] = constantText(option.Arg)
	}
	return table, nil
}

// declaredColumn refuses constraints, since nothing would hold the files to them.
func declaredColumn(def *pg.ColumnDef) (catalog.Column, error) {
	if def == nil || len(def.Constraints) > 0 || len(def.Fdwoptions) > 0 || def.CollClause != nil {
		return catalog.Column{}, types.Errorf(types.FeatureNotSupported, "the columns of a foreign table can have only a name and a type")
	}
	columnType, err := bind.Type(def.TypeName)
	return catalog.Column{Name: def.Colname, Type: columnType.String()}, err
}

func (s *Session) dropForeignTables(ctx context.Context, stmt *pg.DropStmt) error {
	if err := s.beginChange("DROP FOREIGN TABLE"); err != nil {
		return err
	}
	var names []catalog.Name
	for _, object := range stmt.Objects {
		name, err := s.findForeignTable(ctx, object)
		switch {
		case stmt.MissingOk && types.CodeOf(err) == types.UndefinedObject:
			s.notice("%s, skipping", err)
		case err != nil:
			return err
		default:
			names = append(names, name)
		}
	}
	dependents, err := s.editor().DropRelations(ctx, "foreign table", names, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
	if err != nil {
		return err
	}
	s.noticeCascade(dependents)
	return s.dropOrphanedIndexes(ctx, names)
}

// findForeignTable reads no file, so a table that has become unreadable can still be dropped.
func (s *Session) findForeignTable(ctx context.Context, object *pg.Node) (catalog.Name, error) {
	written, err := s.droppedName(object)
	if err != nil {
		return catalog.Name{}, err
	}
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return catalog.Name{}, err
	}
	for _, schema := range s.schemas(written.Schemaname) {
		name := catalog.Name{Schema: schema, Name: written.Relname}
		if table := state.Table(s.services.Database, name); table != nil && !table.Found {
			return name, nil
		}
		if types.CodeOf(s.requireNoRelation(ctx, schema, name.Name)) == types.DuplicateTable {
			return name, types.Errorf(types.WrongObjectType, `"%s" is not a foreign table`, name.Name)
		}
	}
	return catalog.Name{}, types.Errorf(types.UndefinedObject, `foreign table "%s" does not exist`, written.Relname)
}

// dropOrphanedIndexes drops the indexes of dropped tables, unless a discovered table has the name and the place.
func (s *Session) dropOrphanedIndexes(ctx context.Context, names []catalog.Name) error {
	indexes, err := s.liveIndexes(ctx)
	if err != nil {
		return err
	}
	return s.dropAll(ctx, slices.DeleteFunc(indexes, func(ix index.Status) bool {
		if !slices.Contains(names, catalog.Name(ix.Table)) {
			return true
		}
		table, err := s.services.Lake.Snapshot(ctx, ix.Table)
		if errors.Is(err, lake.ErrNoTable) || err == nil && table.Location != ix.Location {
			s.notice(`index "%s" is dropped with its table`, ix.Name)
			return false
		}
		return true
	}))
}
