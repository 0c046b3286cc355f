package catalog

// Role is a user or a group. Its password is kept apart, so that no history has it.
type Role struct {
	Name string `json:"name"`
	Meta
	Superuser bool         `json:"superuser,omitempty"`
	Login     bool         `json:"login,omitempty"`
	MemberOf  []Membership `json:"member_of,omitempty"`
}

// Membership gives one role the privileges of another.
type Membership struct {
	Role string `json:"role"`
}

// Key implements Object.
func (r *Role) Key() Key { return Key{Kind: RoleKind, Name: r.Name} }

// Role returns the role of exactly this name, or nil. The Administrator has no record.
func (s *State) Role(name string) *Role { return find(s, &Role{Name: name}) }

// Roles lists the roles that users have made, by name.
func (s *State) Roles() []*Role { return list[*Role](s, "") }
