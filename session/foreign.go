package session

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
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
	return s.createTable(ctx, stmt.BaseStmt, table)
}

func (s *Session) createTable(ctx context.Context, stmt *pg.CreateStmt, table *catalog.Table) (err error) {
	if table.Schema, err = s.creationSchema(ctx, stmt.Relation); err != nil {
		return err
	}
	return s.unlessTaken(stmt.IfNotExists, s.editor().CreateTable(ctx, table))
}

// unlessTaken turns the error for a name in use into the notice of IF NOT EXISTS.
func (s *Session) unlessTaken(ifNotExists bool, err error) error {
	if code := types.CodeOf(err); ifNotExists && (code == types.DuplicateTable || code == types.DuplicateSchema || code == types.DuplicateColumn) {
		s.notify(Notice, types.Errorf(code, "%s, skipping", types.AsError(err).Message))
		return nil
	}
	return err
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
		name, err := s.droppedName(object)
		if err != nil {
			return err
		}
		switch found, err := s.findDefined(ctx, name); {
		case err != nil:
			return err
		case found.kind == foreignRelation:
			names = append(names, found.name)
		case found.kind != noRelation:
			return found.dropRefusal(foreignRelation)
		case stmt.MissingOk:
			s.notice(`foreign table "%s" does not exist, skipping`, name.Relname)
		default:
			return types.Errorf(types.UndefinedObject, `foreign table "%s" does not exist`, name.Relname)
		}
	}
	return s.editor().DropTables(ctx, names, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}
