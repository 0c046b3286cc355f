package session

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
)

func init() { commandSets = append(commandSets, (*Session).definitionCommand) }

// relationKinds are those that ALTER, DROP and COMMENT name.
var relationKinds = map[pg.ObjectType]relationKind{
	pg.ObjectType_OBJECT_TABLE: foundRelation, pg.ObjectType_OBJECT_FOREIGN_TABLE: foreignRelation, pg.ObjectType_OBJECT_VIEW: viewRelation,
	pg.ObjectType_OBJECT_MATVIEW: materializedRelation, pg.ObjectType_OBJECT_INDEX: indexRelation,
}

// definitionCommand runs the commands that define schemas and tables, alter those and views, and comment on anything.
func (s *Session) definitionCommand(ctx context.Context, st *Statement) (*result, error) {
	tag, work := s.definition(ctx, st.syntax.Tree)
	if work == nil {
		return nil, nil
	}
	if err := s.beginChange(tag); err != nil {
		return nil, err
	}
	return &result{tag: tag}, work()
}

func (s *Session) definition(ctx context.Context, tree *pg.Node) (tag string, work func() error) {
	switch node := tree.GetNode().(type) {
	case *pg.Node_CreateSchemaStmt:
		return "CREATE SCHEMA", func() error { return s.createSchema(ctx, node.CreateSchemaStmt) }
	case *pg.Node_CreateForeignTableStmt:
		return "CREATE FOREIGN TABLE", func() error { return s.createForeignTable(ctx, node.CreateForeignTableStmt) }
	case *pg.Node_CreateStmt:
		return "CREATE TABLE", func() error { return s.createPartitioned(ctx, node.CreateStmt) }
	case *pg.Node_CommentStmt:
		return "COMMENT", func() error { return s.comment(ctx, node.CommentStmt) }
	case *pg.Node_AlterOwnerStmt:
		if stmt := node.AlterOwnerStmt; stmt.ObjectType == pg.ObjectType_OBJECT_SCHEMA {
			return s.alterSchema(ctx, constantText(stmt.Object), func(schema *catalog.Schema) { schema.Owner = s.roleName(stmt.Newowner) })
		}
	case *pg.Node_RenameStmt:
		switch stmt := node.RenameStmt; stmt.RenameType {
		case pg.ObjectType_OBJECT_SCHEMA:
			return s.alterSchema(ctx, stmt.Subname, func(schema *catalog.Schema) { schema.Name = stmt.Newname })
		case pg.ObjectType_OBJECT_COLUMN:
			return onRelation("ALTER", stmt.RelationType, func(kind relationKind) error { return s.renameColumn(ctx, kind, stmt) })
		default:
			return onRelation("ALTER", stmt.RenameType, func(kind relationKind) error {
				return s.moveRelation(ctx, kind, stmt.Relation, stmt.MissingOk, catalog.Name{Name: stmt.Newname})
			})
		}
	case *pg.Node_AlterObjectSchemaStmt:
		stmt := node.AlterObjectSchemaStmt
		return onRelation("ALTER", stmt.ObjectType, func(kind relationKind) error {
			return s.moveRelation(ctx, kind, stmt.Relation, stmt.MissingOk, catalog.Name{Schema: stmt.Newschema})
		})
	case *pg.Node_AlterTableStmt:
		stmt := node.AlterTableStmt
		if stmt.Objtype == pg.ObjectType_OBJECT_MATVIEW && len(stmt.Cmds) == 1 && stmt.Cmds[0].GetAlterTableCmd().Newowner != nil {
			return "ALTER MATERIALIZED VIEW", func() error { return s.alterRelation(ctx, materializedRelation, stmt) }
		}
		return onRelation("ALTER", stmt.Objtype, func(kind relationKind) error { return s.alterRelation(ctx, kind, stmt) })
	case *pg.Node_DropStmt:
		stmt := node.DropStmt
		if stmt.RemoveType == pg.ObjectType_OBJECT_SCHEMA {
			return "DROP SCHEMA", func() error { return s.dropSchemas(ctx, stmt) }
		}
		return onRelation("DROP", stmt.RemoveType, func(kind relationKind) error { return s.dropRelations(ctx, kind, stmt) })
	}
	return "", nil
}

// onRelation returns a command if it is on a table or a view. Indexes and materialized views have their own.
func onRelation(verb string, object pg.ObjectType, work func(relationKind) error) (string, func() error) {
	kind := relationKinds[object]
	if kind != foundRelation && kind != foreignRelation && kind != viewRelation {
		return "", nil
	}
	return verb + " " + strings.ToUpper(string(kind)), func() error { return work(kind) }
}
