package session

import (
	"cmp"
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

func init() {
	procedures["set_schema_location"] = procedure{
		parameters: []procedureParameter{{name: "name"}, {name: "location", optional: true}},
		run: func(s *Session, ctx context.Context, args []types.Value) error {
			name, err := simpleName(args[0].Str())
			if err != nil {
				return err
			}
			_, work := s.alterSchema(ctx, name, func(schema *catalog.Schema) { schema.Location = args[1].Str() })
			return work()
		},
	}
}

func (s *Session) createSchema(ctx context.Context, stmt *pg.CreateSchemaStmt) error {
	if len(stmt.SchemaElts) > 0 {
		return types.Errorf(types.FeatureNotSupported, "CREATE SCHEMA cannot include schema elements").WithHint("Create them in statements of their own.")
	}
	schema := &catalog.Schema{Name: stmt.Schemaname}
	if role := stmt.Authrole; role != nil {
		schema.Owner = s.roleName(role)
		schema.Name = cmp.Or(schema.Name, role.Rolename, s.actor().Role)
	}
	return s.unlessTaken(stmt.IfNotExists, s.editor().CreateSchema(ctx, schema))
}

func (s *Session) alterSchema(ctx context.Context, name string, change func(*catalog.Schema)) (tag string, work func() error) {
	return "ALTER SCHEMA", func() error {
		return s.editor().AlterSchema(ctx, name, func(schema *catalog.Schema) error {
			change(schema)
			return nil
		})
	}
}

func (s *Session) dropSchemas(ctx context.Context, stmt *pg.DropStmt) error {
	var names []string
	for _, object := range stmt.Objects {
		name := constantText(object)
		if _, err := s.editor().Schema(ctx, name); stmt.MissingOk && !catalog.IsSystemSchema(name) && types.CodeOf(err) == types.InvalidSchemaName {
			s.notice("%s, skipping", err)
		} else {
			names = append(names, name)
		}
	}
	return s.editor().DropSchemas(ctx, names, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}
