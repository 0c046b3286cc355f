package catalog

import (
	"slices"
	"time"

	"github.com/dowser/dowser/types"
)

// Role is a user or a group. Its password is kept apart, so that no history has it.
type Role struct {
	Name string `json:"name"`
	Meta
	Superuser  bool `json:"superuser,omitempty"`
	Login      bool `json:"login,omitempty"`
	CreateDB   bool `json:"create_db,omitempty"`
	CreateRole bool `json:"create_role,omitempty"`
	// NoInherit is what its new memberships start with.
	NoInherit bool `json:"no_inherit,omitempty"`
	// ConnectionLimit, if not nil, bounds its sessions on one server.
	ConnectionLimit *int `json:"connection_limit,omitempty"`
	// PasswordSet is zero if it has no password, and ValidUntil if that never expires.
	PasswordSet time.Time    `json:"password_set,omitzero"`
	ValidUntil  time.Time    `json:"valid_until,omitzero"`
	MemberOf    []Membership `json:"member_of,omitempty"`
}

// Membership gives one role the privileges of another. A role may have one from each grantor.
type Membership struct {
	Role    string `json:"role"`
	Grantor string `json:"grantor"`
	// Admin lets the member grant the role to others.
	Admin bool `json:"admin,omitempty"`
	// NoInherit gives the member the role's privileges only after SET ROLE, and NoSet forbids that statement.
	NoInherit bool `json:"no_inherit,omitempty"`
	NoSet     bool `json:"no_set,omitempty"`
}

// Inherits reports whether the member has the role's privileges as its own.
func (m Membership) Inherits() bool { return !m.NoInherit }

// Sets reports whether the member may become the role.
func (m Membership) Sets() bool { return !m.NoSet }

// Key implements Object.
func (r *Role) Key() Key { return Key{Kind: RoleKind, Name: r.Name} }

// Role returns the role of exactly this name, or nil. The Administrator has no record.
func (s *State) Role(name string) *Role {
	role, _ := s.Object(Key{Kind: RoleKind, Name: name}).(*Role)
	return role
}

// Roles lists the roles that users have made, by name.
func (s *State) Roles() []*Role { return list[*Role](s, "") }

// HasRoles reports whether users have made any.
func (s *State) HasRoles() bool { return s.roles > 0 }

// RequireRole fails unless a name is the Administrator's or that of a role.
func (s *State) RequireRole(name string) error {
	if name != Administrator && s.Role(name) == nil {
		return types.Errorf(types.UndefinedObject, `role "%s" does not exist`, name)
	}
	return nil
}

// Reached returns a role, and then those that it is a member of, directly or not, by memberships that count. With nil all do.
func (s *State) Reached(name string, counts func(Membership) bool) []string {
	reached := append(make([]string, 0, 4), name)
	for i := 0; i < len(reached); i++ {
		if role := s.Role(reached[i]); role != nil {
			for _, m := range role.MemberOf {
				if (counts == nil || counts(m)) && !slices.Contains(reached, m.Role) {
					reached = append(reached, m.Role)
				}
			}
		}
	}
	return reached
}

// AdminOf returns the first of the candidates that itself has the ADMIN option on a role, or nothing.
func (s *State) AdminOf(role string, candidates []string) string {
	for _, name := range candidates {
		if c := s.Role(name); c != nil && slices.ContainsFunc(c.MemberOf, func(m Membership) bool { return m.Role == role && m.Admin }) {
			return name
		}
	}
	return ""
}
