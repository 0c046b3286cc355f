package session

import (
	"context"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// propertyKinds are the kinds of object that dowser.set_property takes.
var propertyKinds = map[string]pg.ObjectType{
	"database": pg.ObjectType_OBJECT_DATABASE, "schema": pg.ObjectType_OBJECT_SCHEMA, "role": pg.ObjectType_OBJECT_ROLE,
	"table": pg.ObjectType_OBJECT_TABLE, "view": pg.ObjectType_OBJECT_VIEW, "materialized view": pg.ObjectType_OBJECT_MATVIEW,
	"index": pg.ObjectType_OBJECT_INDEX, "function": pg.ObjectType_OBJECT_FUNCTION,
}

func init() {
	procedures["set_property"] = procedure{
		parameters: []procedureParameter{{name: "kind"}, {name: "name"}, {name: "key"}, {name: "value", optional: true}},
		run:        (*Session).setProperty,
	}
}

func (s *Session) comment(ctx context.Context, stmt *pg.CommentStmt) error {
	if stmt.Objtype == pg.ObjectType_OBJECT_COLUMN {
		return s.commentOnColumn(ctx, stmt.Object.GetList().GetItems(), stmt.Comment)
	}
	object, err := s.findObject(ctx, stmt.Objtype, stmt.Object)
	if err != nil {
		return err
	}
	return s.editor().Alter(ctx, object, func(o catalog.Object) error {
		o.Common().Comment = stmt.Comment
		return nil
	})
}

// findObject returns an object with the key of the one that COMMENT names.
func (s *Session) findObject(ctx context.Context, kind pg.ObjectType, written *pg.Node) (catalog.Object, error) {
	switch name := constantText(written); kind {
	case pg.ObjectType_OBJECT_DATABASE:
		if s.isDatabase(name) {
			name = s.services.Database
		}
		return &catalog.Database{Name: name}, nil
	case pg.ObjectType_OBJECT_SCHEMA:
		return &catalog.Schema{Name: name}, nil
	case pg.ObjectType_OBJECT_ROLE:
		return &catalog.Role{Name: name}, nil
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_ROUTINE:
		return s.newResolver(ctx).findFunction(written.GetObjectWithArgs())
	}
	wanted, known := relationKinds[kind]
	if !known {
		return nil, types.Errorf(types.FeatureNotSupported, "COMMENT is not supported on this kind of object").
			WithHint("Databases, schemas, tables, columns, views, materialized views, indexes, functions and roles take one.")
	}
	name, err := s.droppedName(written)
	if err != nil {
		return nil, err
	}
	found, err := s.requireDefined(ctx, name, false)
	if err == nil && !found.is(wanted) {
		return nil, found.isNot(wanted)
	}
	return found.record, err
}

func (s *Session) commentOnColumn(ctx context.Context, parts []*pg.Node, comment string) error {
	last := len(parts) - 1
	if last == 0 {
		return types.Errorf(types.SyntaxError, "column name must be qualified")
	}
	name, err := s.droppedName(pg.MakeListNode(parts[:last]))
	if err != nil {
		return err
	}
	found, err := s.requireDefined(ctx, name, false)
	if err != nil {
		return err
	}
	if found.kind == indexRelation {
		return types.Errorf(types.WrongObjectType, `cannot set comment on relation "%s"`, found.name.Name).
			WithDetail("This operation is not supported for indexes.")
	}
	return s.editor().Alter(ctx, found.record, func(o catalog.Object) error {
		columns, err := s.columnNames(ctx, o, found)
		if err != nil {
			return err
		}
		i, ok := bind.FindName(constantText(parts[last]), columns)
		if !ok {
			return define.NoColumn(constantText(parts[last]), qualified(name.Schemaname, name.Relname))
		}
		o.(catalog.Relation).SetColumnComment(columns[i], comment)
		return nil
	})
}

// columnNames returns those of a relation, of which record is the latest.
func (s *Session) columnNames(ctx context.Context, record catalog.Object, found definedRelation) (names []string, _ error) {
	switch record := record.(type) {
	case *catalog.View:
		return record.Columns, nil
	case *catalog.Index:
		return found.index.Query.Columns, nil
	case *catalog.Table:
		for _, c := range record.Columns {
			names = append(names, c.Name)
		}
	}
	if names != nil {
		return names, nil
	}
	table, err := s.services.Lake.Outline(ctx, lake.TableName(found.name))
	if err != nil {
		return nil, err
	}
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	return names, nil
}

// setProperty removes the property if the value is NULL.
func (s *Session) setProperty(ctx context.Context, args []types.Value) error {
	kind, err := procedureParameter{name: "kind", choices: slices.Sorted(maps.Keys(propertyKinds))}.read(args[0])
	if err != nil {
		return err
	}
	key, value := args[2].Str(), new(args[3].Str())
	if args[3].IsNull() {
		value = nil
	}
	if key == "" {
		return types.Errorf(types.InvalidParameterValue, "a property needs a key")
	}
	written, err := objectName(propertyKinds[kind.Str()], args[1].Str())
	if err != nil {
		return err
	}
	object, err := s.findObject(ctx, propertyKinds[kind.Str()], written)
	if err != nil {
		return err
	}
	return s.editor().Alter(ctx, object, func(o catalog.Object) error {
		o.Common().Properties = define.WithProperty(o.Common().Properties, key, value)
		return nil
	})
}

// objectName reads text as COMMENT reads the name of a kind of object.
func objectName(kind pg.ObjectType, text string) (*pg.Node, error) {
	if kind == pg.ObjectType_OBJECT_FUNCTION {
		parsed, err := parser.Parse("DROP FUNCTION " + text)
		if err != nil || len(parsed) != 1 || len(parsed[0].Tree.GetDropStmt().GetObjects()) != 1 {
			return nil, types.Errorf(types.InvalidName, `"%s" is not the name of a function`, text)
		}
		return parsed[0].Tree.GetDropStmt().Objects[0], nil
	}
	if _, isRelation := relationKinds[kind]; !isRelation {
		name, err := simpleName(text)
		return pg.MakeStrNode(name), err
	}
	parts, err := model.SplitName(text)
	nodes := make([]*pg.Node, len(parts))
	for i, part := range parts {
		nodes[i] = pg.MakeStrNode(part)
	}
	return pg.MakeListNode(nodes), err
}

// simpleName reads a name of one part, as SQL would.
func simpleName(text string) (string, error) {
	parts, err := model.SplitName(text)
	if err != nil || len(parts) != 1 {
		return "", types.Errorf(types.InvalidName, "invalid name syntax")
	}
	return parts[0], nil
}
