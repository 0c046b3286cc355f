package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

func init() { commandSets = append(commandSets, (*Session).roleCommand) }

func (s *Session) roleCommand(ctx context.Context, st *Statement) (*result, error) {
	switch node := st.syntax.Tree.GetNode().(type) {
	case *pg.Node_CreateRoleStmt:
		return s.changing("CREATE ROLE", func() error { return s.createRole(ctx, node.CreateRoleStmt) })
	case *pg.Node_AlterRoleStmt:
		return s.changing("ALTER ROLE", func() error { return s.alterRole(ctx, node.AlterRoleStmt) })
	case *pg.Node_AlterRoleSetStmt:
		return nil, types.Errorf(types.FeatureNotSupported, "a role cannot have settings of its own").WithHint("Give them when connecting, as PGOPTIONS does.")
	case *pg.Node_RenameStmt:
		if stmt := node.RenameStmt; stmt.RenameType == pg.ObjectType_OBJECT_ROLE {
			return s.changing("ALTER ROLE", func() error { return s.editor().RenameRole(ctx, stmt.Subname, stmt.Newname) })
		}
	case *pg.Node_DropRoleStmt:
		return s.changing("DROP ROLE", func() error { return s.dropRoles(ctx, node.DropRoleStmt) })
	case *pg.Node_GrantRoleStmt:
		return s.changing(grantVerb(node.GrantRoleStmt.IsGrant)+" ROLE", func() error { return s.grantRoles(ctx, node.GrantRoleStmt) })
	case *pg.Node_ReassignOwnedStmt:
		stmt := node.ReassignOwnedStmt
		return s.changing("REASSIGN OWNED", func() error { return s.editor().ReassignOwned(ctx, s.roleNames(stmt.Roles), s.roleName(stmt.Newrole)) })
	case *pg.Node_DropOwnedStmt:
		roles, cascade := s.roleNames(node.DropOwnedStmt.Roles), node.DropOwnedStmt.Behavior == pg.DropBehavior_DROP_CASCADE
		return s.changing("DROP OWNED", func() error { return s.editor().DropOwned(ctx, roles, cascade) })
	}
	return nil, nil
}

// changing runs a command that changes the catalog, and whose tag is its name.
func (s *Session) changing(tag string, work func() error) (*result, error) {
	if err := s.beginChange(tag); err != nil {
		return nil, err
	}
	return &result{tag: tag}, work()
}

// roleName returns the role that a statement means. PUBLIC is catalog.Public, which is the name of no role.
func (s *Session) roleName(spec *pg.RoleSpec) string {
	name := spec.GetRolename()
	switch spec.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return catalog.Public
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		name = s.actor().Role
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		name = s.login().Role
	}
	if s.services.Open && name == s.client.User {
		return catalog.Administrator
	}
	return name
}

func (s *Session) roleNames(specs []*pg.Node) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = s.roleName(spec.GetRoleSpec())
	}
	return names
}

func (s *Session) createRole(ctx context.Context, stmt *pg.CreateRoleStmt) error {
	options, err := s.roleOptions(stmt.Options)
	if err != nil {
		return err
	}
	return s.editor().CreateRole(ctx, &catalog.Role{Name: stmt.Role, Login: stmt.StmtType == pg.RoleStmtType_ROLESTMT_USER}, options)
}

func (s *Session) alterRole(ctx context.Context, stmt *pg.AlterRoleStmt) error {
	options, err := s.roleOptions(stmt.Options)
	if err != nil {
		return err
	}
	name := s.roleName(stmt.Role)
	if options.Members == nil {
		return s.editor().AlterRole(ctx, name, options)
	}
	if len(stmt.Options) > 1 {
		return types.Errorf(types.FeatureNotSupported, "members cannot be added together with other options").WithHint("Use GRANT.")
	}
	return s.editor().ChangeMemberships(ctx, define.MembershipChange{Revoke: stmt.Action < 0, Roles: []string{name}, Members: options.Members})
}

func (s *Session) dropRoles(ctx context.Context, stmt *pg.DropRoleStmt) error {
	for _, role := range stmt.Roles {
		if role.GetRoleSpec().Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
			return types.Errorf(types.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
		}
	}
	return s.editor().DropRoles(ctx, s.roleNames(stmt.Roles), stmt.MissingOk)
}

func (s *Session) grantRoles(ctx context.Context, stmt *pg.GrantRoleStmt) error {
	c := define.MembershipChange{
		Revoke: !stmt.IsGrant, Members: s.roleNames(stmt.GranteeRoles), Grantor: s.roleName(stmt.Grantor),
		Cascade: stmt.Behavior == pg.DropBehavior_DROP_CASCADE,
	}
	for _, node := range stmt.GrantedRoles {
		role := node.GetAccessPriv()
		if role.Cols != nil {
			return types.Errorf(types.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		c.Roles = append(c.Roles, role.PrivName)
	}
	for _, node := range stmt.Opt {
		option := node.GetDefElem()
		field := map[string]**bool{"admin": &c.Admin, "inherit": &c.Inherit, "set": &c.Set}[option.Defname]
		if field == nil {
			return types.Errorf(types.SyntaxError, `unrecognized role option "%s"`, option.Defname)
		}
		on := option.Arg.GetBoolean().GetBoolval()
		*field = &on
	}
	return s.editor().ChangeMemberships(ctx, c)
}
