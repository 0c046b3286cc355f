package session

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

func init() { commandSets = append(commandSets, (*Session).grantCommand) }

func (s *Session) grantCommand(ctx context.Context, st *Statement) (*result, error) {
	switch node := st.syntax.Tree.GetNode().(type) {
	case *pg.Node_GrantStmt:
		return s.changing(grantVerb(node.GrantStmt.IsGrant), func() error { return s.grant(ctx, node.GrantStmt) })
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return s.changing("ALTER DEFAULT PRIVILEGES", func() error { return s.alterDefaults(ctx, node.AlterDefaultPrivilegesStmt) })
	}
	return nil, nil
}

func grantVerb(isGrant bool) string {
	if isGrant {
		return "GRANT"
	}
	return "REVOKE"
}

// grantKinds has the kinds of object that GRANT can name.
var grantKinds = map[pg.ObjectType]catalog.Kind{
	pg.ObjectType_OBJECT_DATABASE: catalog.DatabaseKind, pg.ObjectType_OBJECT_SCHEMA: catalog.SchemaKind,
	pg.ObjectType_OBJECT_TABLE: catalog.TableKind, pg.ObjectType_OBJECT_FOREIGN_SERVER: catalog.ServerKind,
	pg.ObjectType_OBJECT_FUNCTION: catalog.FunctionKind, pg.ObjectType_OBJECT_PROCEDURE: catalog.FunctionKind,
	pg.ObjectType_OBJECT_ROUTINE: catalog.FunctionKind,
}

func (s *Session) grant(ctx context.Context, stmt *pg.GrantStmt) error {
	kind, known := grantKinds[stmt.Objtype]
	switch {
	case stmt.Objtype == pg.ObjectType_OBJECT_SEQUENCE && stmt.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA:
		return nil // There are none.
	case !known:
		word := strings.ToLower(strings.TrimPrefix(stmt.Objtype.String(), "OBJECT_"))
		return types.Errorf(types.FeatureNotSupported, "an object of the kind %s has no privileges", word)
	case stmt.Grantor != nil && s.roleName(stmt.Grantor) != s.roleName(&pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CURRENT_USER}):
		return types.Errorf(types.FeatureNotSupported, "grantor must be current user")
	}
	c, err := s.grantChange(stmt, kind)
	if err != nil {
		return err
	}
	finder := grantFinder{session: s, model: s.newSystem(ctx).Model(), stmt: stmt, change: c}
	targets, err := finder.targets(kind)
	if err != nil {
		return err
	}
	return s.editor().ChangeGrants(ctx, targets)
}

func (s *Session) grantChange(stmt *pg.GrantStmt, kind catalog.Kind) (define.GrantChange, error) {
	c := define.GrantChange{
		Revoke: !stmt.IsGrant, Grantees: s.roleNames(stmt.Grantees), Option: stmt.GrantOption, Cascade: stmt.Behavior == pg.DropBehavior_DROP_CASCADE,
	}
	named := stmt.Privileges
	if len(named) == 0 {
		named = []*pg.Node{nil} // ALL
	}
	for _, node := range named {
		possible, noun, columns := kind.Privileges(), string(kind), []string{""}
		if listed := node.GetAccessPriv().GetCols(); listed != nil {
			if kind != catalog.TableKind || stmt.Targtype == pg.GrantTargetType_ACL_TARGET_DEFAULTS {
				return c, types.Errorf(types.InvalidGrantOperation, "column privileges are only valid for existing relations")
			}
			possible, noun, columns = catalog.ColumnPrivileges, "column", nil
			for _, column := range listed {
				columns = append(columns, constantText(column))
			}
		}
		if word := node.GetAccessPriv().GetPrivName(); word == "" {
			c.All = true
		} else if p, known := catalog.PrivilegeNamed(word); !known {
			return c, types.Errorf(types.SyntaxError, `unrecognized privilege type "%s"`, word)
		} else if !slices.Contains(possible, p) {
			return c, types.Errorf(types.InvalidGrantOperation, "invalid privilege type %s for %s", p, noun)
		} else {
			possible = []catalog.Privilege{p}
		}
		for _, p := range possible {
			for _, column := range columns {
				c.Actions = append(c.Actions, catalog.Grant{Privilege: p, Column: column})
			}
		}
	}
	return c, nil
}

func (s *Session) alterDefaults(ctx context.Context, stmt *pg.AlterDefaultPrivilegesStmt) (err error) {
	kind, known := grantKinds[stmt.Action.Objtype]
	if !known {
		return nil // There will be no sequences or types.
	}
	c := define.DefaultsChange{Kind: kind}
	if c.GrantChange, err = s.grantChange(stmt.Action, kind); err != nil {
		return err
	}
	finder := grantFinder{session: s, model: s.newSystem(ctx).Model()}
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		switch items := option.Arg.GetList().GetItems(); {
		case option.Defname == "roles" && c.Roles == nil:
			c.Roles = s.roleNames(items)
		case option.Defname == "roles" || c.Schemas != nil:
			return types.Errorf(types.SyntaxError, "conflicting or redundant options")
		case kind == catalog.SchemaKind:
			return types.Errorf(types.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		default:
			for _, item := range items {
				schema, err := finder.userSchema(constantText(item))
				if err != nil {
					return err
				}
				c.Schemas = append(c.Schemas, schema.Name)
			}
		}
	}
	if c.Roles == nil {
		c.Roles = []string{finder.model.Rights.Role()}
	}
	return s.editor().ChangeDefaults(ctx, c)
}
