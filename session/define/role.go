package define

import (
	"context"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// RoleOptions are those of CREATE ROLE and ALTER ROLE.
type RoleOptions struct {
	// Attributes each set one of the role's.
	Attributes []func(*catalog.Role)
	// Verifier, if not nil, replaces the password. An empty one removes it.
	Verifier *string
	// InRoles, Members and Admins are the memberships that a new role starts with.
	InRoles, Members, Admins []string
}

// CreateRole makes a role. An actor that is no superuser gets the ADMIN option on it.
func (e Editor) CreateRole(ctx context.Context, role *catalog.Role, options RoleOptions) error {
	if e.Actor.Trusted {
		return types.Errorf(types.ObjectNotInPrerequisiteState, "roles cannot be created on a server without a password").
			WithHint("Start the server with DOWSER_PASSWORD set, and log in as " + catalog.Administrator + ".")
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		for _, set := range options.Attributes {
			set(role)
		}
		if !rights.CanCreateRole() {
			return roleDenied("create", "Only roles with the CREATEROLE attribute may create roles.")
		}
		if err := checkAttributes(rights, "create", &catalog.Role{}, role); err != nil {
			return err
		}
		if err := freeRoleName(tx, role.Name); err != nil {
			return err
		}
		if err := putRole(tx, role, options); err != nil {
			return err
		}
		if !rights.Superuser() {
			creator := catalog.Clone(tx.Role(rights.Role()))
			creator.MemberOf = append(creator.MemberOf,
				catalog.Membership{Role: role.Name, Grantor: catalog.Administrator, Admin: true, NoInherit: true, NoSet: true})
			if err := tx.Put(creator); err != nil {
				return err
			}
		}
		own, admin := []string{role.Name}, true
		for _, change := range []MembershipChange{
			{Roles: options.InRoles, Members: own}, {Roles: own, Members: options.Members}, {Roles: own, Members: options.Admins, Admin: &admin},
		} {
			if err := e.changeMemberships(tx, rights, change); err != nil {
				return err
			}
		}
		return nil
	})
}

// AlterRole changes a role. Any role may change its own password.
func (e Editor) AlterRole(ctx context.Context, name string, options RoleOptions) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		before, err := storedRole(tx.State, name)
		if err != nil {
			return err
		}
		if name != rights.Role() || options.Attributes != nil {
			if err := requireManager(tx.State, rights, "alter", before); err != nil {
				return err
			}
		}
		role := catalog.Clone(before)
		for _, set := range options.Attributes {
			set(role)
		}
		if err := checkAttributes(rights, "alter", before, role); err != nil {
			return err
		}
		return putRole(tx, role, options)
	})
}

// RenameRole keeps all that a role owns and holds, its password and its open sessions.
func (e Editor) RenameRole(ctx context.Context, name, newName string) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		role, err := storedRole(tx.State, name)
		if err != nil {
			return err
		}
		if which := e.inUse(rights, role); which != "" {
			return types.Errorf(types.FeatureNotSupported, "%s user cannot be renamed", which)
		}
		if err := requireManager(tx.State, rights, "rename", role); err != nil {
			return err
		}
		if err := freeRoleName(tx, newName); err != nil {
			return err
		}
		return editAll(tx, tx.Objects(""), func(o catalog.Object) bool {
			mentions := slices.DeleteFunc(roleMentions(o), func(mention *string) bool { return *mention != name })
			for _, mention := range mentions {
				*mention = newName
			}
			return len(mentions) > 0
		})
	})
}

// DropRoles drops roles that own and hold nothing, with their memberships.
func (e Editor) DropRoles(ctx context.Context, names []string, ifExists bool) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if !rights.CanCreateRole() {
			return roleDenied("drop", "Only roles with the CREATEROLE attribute may drop roles.")
		}
		var dropped []string
		for _, name := range names {
			role, err := storedRole(tx.State, name)
			switch {
			case ifExists && types.CodeOf(err) == types.UndefinedObject:
				e.Notify(types.Errorf(types.Success, `role "%s" does not exist, skipping`, name))
				continue
			case err != nil:
				return err
			case e.inUse(rights, role) != "":
				return types.Errorf(types.ObjectInUse, "%s user cannot be dropped", e.inUse(rights, role))
			}
			if err := requireManager(tx.State, rights, "drop", role); err != nil {
				return err
			}
			if err := tx.RemoveRole(role); err != nil {
				return err
			}
			dropped = append(dropped, name)
		}
		err := editAll(tx, tx.Roles(), func(member *catalog.Role) bool {
			return deleteFrom(&member.MemberOf, func(m catalog.Membership) bool { return slices.Contains(dropped, m.Role) })
		})
		if err != nil {
			return err
		}
		return requireUnused(tx.State, rights, dropped)
	})
}

// inUse says whether a role is the actor's "current" or "session" user.
func (e Editor) inUse(rights catalog.Rights, role *catalog.Role) string {
	switch {
	case role.Name == rights.Role():
		return "current"
	case role.ID == e.Actor.LoginID:
		return "session"
	}
	return ""
}

func putRole(tx *catalog.Tx, role *catalog.Role, options RoleOptions) error {
	if options.Verifier != nil {
		return tx.SetVerifier(role, *options.Verifier)
	}
	return tx.Put(role)
}

func storedRole(state *catalog.State, name string) (*catalog.Role, error) {
	if name == catalog.Administrator {
		return nil, types.Errorf(types.ReservedName, `role "%s" cannot be changed`, name).
			WithDetail("It is the administrator, whose password is the server's DOWSER_PASSWORD.")
	}
	return state.Role(name), state.RequireRole(name)
}

// freeRoleName checks a new name. What an import left in that name, when no role had it, goes to the Administrator.
func freeRoleName(tx *catalog.Tx, name string) error {
	switch {
	case name == catalog.Public || name == "none" || strings.HasPrefix(name, "pg_"):
		return types.Errorf(types.ReservedName, `role name "%s" is reserved`, name)
	case tx.RequireRole(name) == nil:
		return catalog.Taken(catalog.Key{Kind: catalog.RoleKind, Name: name})
	}
	return editAll(tx, tx.Objects(""), func(o catalog.Object) bool { return expel(o, name) })
}

// requireManager fails unless the actor may alter, rename and drop a role.
func requireManager(state *catalog.State, rights catalog.Rights, verb string, role *catalog.Role) error {
	switch {
	case rights.Superuser():
	case role.Superuser:
		return roleDenied(verb, "Only a superuser may "+verb+" a superuser.")
	case !rights.CanCreateRole() || state.AdminOf(role.Name, state.Reached(rights.Role(), nil)) == "":
		return roleDenied(verb, `It takes the CREATEROLE attribute and the ADMIN option on role "`+role.Name+`".`)
	}
	return nil
}

// checkAttributes keeps an actor from handing out an attribute that it lacks.
func checkAttributes(rights catalog.Rights, verb string, before, after *catalog.Role) error {
	switch {
	case before.Superuser != after.Superuser && !rights.Superuser():
		return roleDenied(verb, "Only a superuser may set the SUPERUSER attribute.")
	case before.CreateDB != after.CreateDB && !rights.CanCreateDatabase():
		return roleDenied(verb, "Only roles with the CREATEDB attribute may set it.")
	}
	return nil
}

func roleDenied(verb, detail string) error {
	return types.Errorf(types.InsufficientPrivilege, "permission denied to %s role", verb).WithDetail(detail)
}
