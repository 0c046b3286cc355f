package session

import (
	"cmp"
	"context"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// findAltered returns the relation that an ALTER of some kind names. As in Postgres, ALTER TABLE takes a view too.
func (s *Session) findAltered(ctx context.Context, kind relationKind, name *pg.RangeVar, missingOK bool) (definedRelation, error) {
	found, err := s.requireDefined(ctx, name, missingOK)
	if err == nil && found.kind != noRelation && !found.is(kind) && (kind != foundRelation || found.kind != viewRelation) {
		return found, found.isNot(kind)
	}
	return found, err
}

// moveRelation gives a relation the parts of a name that are not empty.
func (s *Session) moveRelation(ctx context.Context, kind relationKind, name *pg.RangeVar, missingOK bool, to catalog.Name) error {
	found, err := s.findAltered(ctx, kind, name, missingOK)
	if err != nil || found.kind == noRelation {
		return err
	}
	return s.editor().Alter(ctx, found.record, func(o catalog.Object) error {
		if to.Name == found.name.Name {
			return catalog.Taken(o.Key())
		}
		schema, name := cmp.Or(to.Schema, found.name.Schema), cmp.Or(to.Name, found.name.Name)
		switch o := o.(type) {
		case *catalog.Table:
			o.Schema, o.Name = schema, name
		case *catalog.View:
			o.Schema, o.Name = schema, name
		}
		return nil
	})
}

func (s *Session) renameColumn(ctx context.Context, kind relationKind, stmt *pg.RenameStmt) error {
	found, err := s.findAltered(ctx, kind, stmt.Relation, stmt.MissingOk)
	switch {
	case err != nil || found.kind == noRelation:
		return err
	case found.kind == partitionRelation:
		return types.Errorf(types.InvalidTableDefinition, `cannot rename inherited column "%s"`, stmt.Subname)
	case found.kind != viewRelation:
		return s.editor().ReshapeTable(ctx, found.name, func(r define.Reshaping) error { return r.Rename(stmt.Subname, stmt.Newname) })
	}
	return s.editor().AlterView(ctx, found.name, func(view *catalog.View) error {
		i := slices.Index(view.Columns, stmt.Subname)
		switch {
		case i < 0:
			return types.Errorf(types.UndefinedColumn, `column "%s" does not exist`, stmt.Subname)
		case slices.Contains(view.Columns, stmt.Newname):
			return types.Errorf(types.DuplicateColumn, `column "%s" of relation "%s" already exists`, stmt.Newname, view.Name)
		}
		view.Columns[i] = stmt.Newname
		return nil
	})
}

// alterRelation does all of a statement's actions or none.
func (s *Session) alterRelation(ctx context.Context, kind relationKind, stmt *pg.AlterTableStmt) error {
	found, err := s.findAltered(ctx, kind, stmt.Relation, stmt.MissingOk)
	if err != nil || found.kind == noRelation {
		return err
	}
	first := stmt.Cmds[0].GetAlterTableCmd()
	switch {
	case first.Subtype == pg.AlterTableType_AT_DetachPartition:
		return s.detachPartition(ctx, found, first.Def.GetPartitionCmd().Name)
	case first.Subtype == pg.AlterTableType_AT_AttachPartition:
		return types.Errorf(types.FeatureNotSupported, "ATTACH PARTITION is not supported").
			WithHint("Give the location to CREATE FOREIGN TABLE ... PARTITION OF, or to dowser.add_partition.")
	case found.kind == partitionRelation && (first.Newowner == nil || len(stmt.Cmds) > 1):
		return s.alterNamedPartition(ctx, found, stmt.Cmds)
	case found.kind == foundRelation || found.kind == foreignRelation:
		return s.editor().ReshapeTable(ctx, found.name, func(r define.Reshaping) error {
			return eachAction(stmt.Cmds, func(cmd *pg.AlterTableCmd) error { return s.alterTable(ctx, r, cmd) })
		})
	}
	return s.editor().Alter(ctx, found.record, func(o catalog.Object) error {
		return eachAction(stmt.Cmds, func(cmd *pg.AlterTableCmd) error { return s.alterMeta(o, cmd) })
	})
}

func eachAction(cmds []*pg.Node, act func(*pg.AlterTableCmd) error) error {
	for _, cmd := range cmds {
		if err := act(cmd.GetAlterTableCmd()); err != nil {
			return err
		}
	}
	return nil
}

// viewOptions change who may read what in Postgres, so they must not pass for properties.
var viewOptions = []string{"check_option", "security_barrier", "security_invoker"}

// alterMeta does an action that any relation takes.
func (s *Session) alterMeta(o catalog.Object, cmd *pg.AlterTableCmd) (err error) {
	meta, isView := o.Common(), o.Key().Kind == catalog.ViewKind
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		meta.Owner = s.roleName(cmd.Newowner)
		return nil
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		for _, node := range cmd.Def.GetList().GetItems() {
			if name := node.GetDefElem().Defname; isView && slices.Contains(viewOptions, name) {
				return types.Errorf(types.FeatureNotSupported, `the option "%s" of views is not supported`, name)
			}
		}
		meta.Properties, err = alterProperties(meta.Properties, cmd)
		return err
	}
	if isView {
		return types.Errorf(types.WrongObjectType, `this ALTER action cannot be performed on relation "%s"`, o.Key().Name).
			WithDetail("This operation is not supported for views.")
	}
	return unsupportedAction()
}

func unsupportedAction() error {
	return types.Errorf(types.FeatureNotSupported, "this action of ALTER TABLE is not supported").
		WithHint("The actions are ADD, DROP and ALTER COLUMN ... TYPE, OPTIONS, SET, RESET, OWNER TO and DETACH PARTITION.")
}

// alterProperties does SET (...) or RESET (...).
func alterProperties(properties map[string]string, cmd *pg.AlterTableCmd) (map[string]string, error) {
	list := cmd.Def.GetList().GetItems()
	given, err := optionsOf(list)
	if err != nil {
		return nil, types.Errorf(types.InvalidParameterValue, "%s", types.AsError(err).Message)
	}
	if cmd.Subtype == pg.AlterTableType_AT_SetRelOptions {
		merged := map[string]string{}
		maps.Copy(merged, properties)
		maps.Copy(merged, given)
		return merged, nil
	}
	if slices.ContainsFunc(list, func(node *pg.Node) bool { return node.GetDefElem().Arg != nil }) {
		return nil, types.Errorf(types.SyntaxError, "RESET must not include values for parameters")
	}
	for name := range given {
		delete(properties, name)
	}
	return properties, nil
}

// alterOptions does OPTIONS (...), and returns the result.
func alterOptions(old map[string]string, cmd *pg.AlterTableCmd) (map[string]string, error) {
	options := map[string]string{}
	maps.Copy(options, old)
	for _, node := range cmd.Def.GetList().GetItems() {
		option := node.GetDefElem()
		_, exists := options[option.Defname]
		adds := option.Defaction != pg.DefElemAction_DEFELEM_SET && option.Defaction != pg.DefElemAction_DEFELEM_DROP
		switch {
		case adds && exists:
			return nil, repeatedOption(option.Defname)
		case !adds && !exists:
			return nil, types.Errorf(types.UndefinedObject, `option "%s" not found`, option.Defname)
		case option.Defaction == pg.DefElemAction_DEFELEM_DROP:
			delete(options, option.Defname)
		default:
			options[option.Defname] = constantText(option.Arg)
		}
	}
	return options, nil
}
