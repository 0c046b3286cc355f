package model

import (
	"strconv"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// Role is a row of pg_roles.
type Role struct {
	*catalog.Role
	OID uint32
	// Shown is the name that clients see.
	Shown string
}

// Roles returns the administrator, and then the other roles by name.
func (m *Model) Roles() []*Role {
	m.rolesOnce.Do(func() {
		administrator := &catalog.Role{Name: catalog.Administrator, Superuser: true, Login: true, CreateDB: true, CreateRole: true}
		for _, role := range append([]*catalog.Role{administrator}, m.State.Roles()...) {
			m.roles = append(m.roles, &Role{Role: role, OID: m.RoleOID(role.Name), Shown: m.RoleName(role.Name)})
		}
	})
	return m.roles
}

// Role returns the role with an OID, or nil.
func (m *Model) Role(oid uint32) *Role {
	return first(m.Roles(), func(r *Role) bool { return r.OID == oid })
}

// FindRole returns the role that clients know by exactly this name.
func (m *Model) FindRole(name string) (*Role, error) {
	if role := first(m.Roles(), func(r *Role) bool { return r.Shown == name }); role != nil {
		return role, nil
	}
	return nil, types.Errorf(types.UndefinedObject, `role "%s" does not exist`, name)
}

// RoleOID returns the OID of a role, which survives a rename. An owner that is no role counts as the administrator.
func (m *Model) RoleOID(name string) uint32 {
	if role := m.State.Role(name); role != nil {
		return m.Numbering.Row("pg_authid", strconv.FormatInt(role.ID, 10))
	}
	return AdministratorOID
}

// RoleName returns what clients call a role. On a server without a password the administrator has the name of the session's user.
func (m *Model) RoleName(name string) string {
	switch {
	case m.State.Role(name) != nil:
		return name
	case m.Rights.Role() == catalog.Administrator:
		return m.Session.User
	}
	return catalog.Administrator
}
