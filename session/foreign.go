package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

func (s *Session) createForeignTable(ctx context.Context, stmt *pg.CreateForeignTableStmt) error {
	if stmt.Servername != catalog.ServerName {
		return types.Errorf(types.UndefinedObject, `server "%s" does not exist`, stmt.Servername).WithHint("Write SERVER " + catalog.ServerName + ".")
	}
	return s.createTable(ctx, stmt.BaseStmt, stmt.Options)
}

// createPartitioned runs a CREATE TABLE that has PARTITION BY or PARTITION OF. Its parameters are a foreign table's options.
func (s *Session) createPartitioned(ctx context.Context, stmt *pg.CreateStmt) error {
	if stmt.Relation.Relpersistence != "p" || stmt.Tablespacename != "" || stmt.AccessMethod != "" || stmt.OfTypename != nil {
		return types.Errorf(types.FeatureNotSupported, "a partitioned table cannot have TEMPORARY, UNLOGGED, OF, TABLESPACE or USING")
	}
	return s.createTable(ctx, stmt, stmt.Options)
}

func (s *Session) createTable(ctx context.Context, stmt *pg.CreateStmt, options []*pg.Node) (err error) {
	table := &catalog.Table{Name: stmt.Relation.Relname}
	if table.Options, err = optionsOf(options); err != nil {
		return err
	}
	if table.Schema, err = s.creationSchema(ctx, stmt.Relation); err != nil {
		return err
	}
	if stmt.Partbound != nil {
		return s.unlessTaken(stmt.IfNotExists, s.createPartition(ctx, stmt, table))
	}
	if len(stmt.InhRelations) > 0 {
		return types.Errorf(types.FeatureNotSupported, "a foreign table cannot inherit")
	}
	for _, element := range stmt.TableElts {
		column, err := declaredColumn(element.GetColumnDef())
		if err != nil {
			return err
		}
		table.Columns = append(table.Columns, column)
	}
	if table.PartitionBy, err = partitionKey(stmt.Partspec); err != nil {
		return err
	}
	return s.unlessTaken(stmt.IfNotExists, s.editor().CreateTable(ctx, table))
}

// unlessTaken turns the error for a name in use into the notice of IF NOT EXISTS.
func (s *Session) unlessTaken(ifNotExists bool, err error) error {
	if code := types.CodeOf(err); ifNotExists && (code == types.DuplicateTable || code == types.DuplicateSchema) {
		s.notify(Notice, types.Errorf(code, "%s, skipping", types.AsError(err).Message))
		return nil
	}
	return err
}

// optionsOf reads a list of options or parameters. As in Postgres, a name alone means true.
func optionsOf(list []*pg.Node) (map[string]string, error) {
	options := map[string]string{}
	for _, node := range list {
		option := node.GetDefElem()
		name := qualified(option.Defnamespace, option.Defname)
		if _, repeated := options[name]; repeated {
			return nil, repeatedOption(name)
		}
		if options[name] = constantText(option.Arg); option.Arg == nil {
			options[name] = "true"
		}
	}
	return options, nil
}

func repeatedOption(name string) error {
	return types.Errorf(types.DuplicateObject, `option "%s" provided more than once`, name)
}

// declaredColumn refuses constraints, since nothing would hold the files to them.
func declaredColumn(def *pg.ColumnDef) (catalog.Column, error) {
	if def == nil || len(def.Constraints) > 0 || len(def.Fdwoptions) > 0 || def.CollClause != nil {
		return catalog.Column{}, types.Errorf(types.FeatureNotSupported, "the columns of a foreign table can have only a name and a type")
	}
	columnType, err := bind.Type(def.TypeName)
	if err != nil {
		return catalog.Column{}, err
	}
	return catalog.Column{Name: def.Colname, Type: bind.Spelling(columnType)}, nil
}

// dropRelations drops tables or views. It finds them all before it drops any.
func (s *Session) dropRelations(ctx context.Context, kind relationKind, stmt *pg.DropStmt) error {
	var names []catalog.Name
	for _, object := range stmt.Objects {
		name, err := s.droppedName(object)
		if err != nil {
			return err
		}
		switch found, err := s.findDefined(ctx, name); {
		case err != nil:
			return err
		case found.kind == foundRelation && kind == foundRelation:
			return readOnlyTables("DROP TABLE")
		case found.is(kind):
			names = append(names, found.name)
		case found.kind != noRelation:
			return found.dropRefusal(kind)
		case stmt.MissingOk:
			s.notice(`%s "%s" does not exist, skipping`, kind, name.Relname)
		case kind == foreignRelation:
			return types.Errorf(types.UndefinedObject, `%s "%s" does not exist`, kind, name.Relname)
		default:
			return types.Errorf(types.UndefinedTable, `%s "%s" does not exist`, kind, name.Relname)
		}
	}
	cascade := stmt.Behavior == pg.DropBehavior_DROP_CASCADE
	if kind == viewRelation {
		return s.editor().DropViews(ctx, names, cascade)
	}
	return s.editor().DropTables(ctx, names, cascade)
}
