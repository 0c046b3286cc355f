package catalog

import (
	"slices"
	"strings"
)

// Public is the grantee that stands for every role.
const Public = "public"

// Privilege is an action that can be granted, as GRANT spells it.
type Privilege string

// The privileges that allow something.
const (
	Connect Privilege = "CONNECT"
	Create  Privilege = "CREATE"
	Usage   Privilege = "USAGE"
	Select  Privilege = "SELECT"
	// Insert allows adding and changing a table's partitions, and Delete dropping them.
	Insert Privilege = "INSERT"
	Delete Privilege = "DELETE"
	// Maintain allows making and keeping up a table's indexes.
	Maintain Privilege = "MAINTAIN"
	Execute  Privilege = "EXECUTE"
)

// The privileges that are only recorded, so that scripts written for Postgres run.
const (
	Update     Privilege = "UPDATE"
	Truncate   Privilege = "TRUNCATE"
	References Privilege = "REFERENCES"
	Trigger    Privilege = "TRIGGER"
	Temporary  Privilege = "TEMPORARY"
)

// ColumnPrivileges are those that can be granted on a column.
var ColumnPrivileges = []Privilege{Insert, Select, Update, References}

// Privileges lists those of a kind of object, in the order in which Postgres prints them.
func (k Kind) Privileges() []Privilege {
	switch k {
	case DatabaseKind:
		return []Privilege{Create, Temporary, Connect}
	case SchemaKind:
		return []Privilege{Usage, Create}
	case TableKind, ViewKind, IndexKind:
		return []Privilege{Insert, Select, Update, Delete, Truncate, References, Trigger, Maintain}
	case FunctionKind:
		return []Privilege{Execute}
	case ServerKind:
		return []Privilege{Usage}
	}
	return nil
}

// Grant lets a role do something with the object that holds it, or with one of its columns. An owner needs none.
type Grant struct {
	Grantee   string    `json:"grantee"`
	Privilege Privilege `json:"privilege"`
	Column    string    `json:"column,omitempty"`
	// ColumnID is the lake's identity of the column, if that is more than its name.
	ColumnID string `json:"column_id,omitempty"`
	// Grantor is empty for the object's owner, whoever that comes to be.
	Grantor string `json:"grantor,omitempty"`
	// Grantable lets the grantee pass the privilege on.
	Grantable bool `json:"grantable,omitempty"`
}

// Allows reports whether g is what lets the grantor of another grant make that.
func (g Grant) Allows(other Grant) bool {
	return g.Grantable && g.Grantee == other.Grantor && g.Privilege == other.Privilege && (g.Column == "" || g.Column == other.Column)
}

// AddGrant returns grants with one more, unless they have it.
func AddGrant(grants []Grant, g Grant) []Grant {
	for i, held := range grants {
		if held.Grantable = g.Grantable; held == g {
			grants[i].Grantable = grants[i].Grantable || g.Grantable
			return grants
		}
	}
	return append(grants, g)
}

// SetOwner gives an object to a role. What was granted to or by that role is then the owner's.
func (m *Meta) SetOwner(role string) {
	var grants []Grant
	for _, g := range m.Grants {
		if g.Grantor == role {
			g.Grantor = ""
		}
		if g.Grantee != role {
			grants = AddGrant(grants, g)
		}
	}
	m.Owner, m.Grants = role, grants
}

// Default is what a role's new objects of one kind are granted, in the database or schema that holds it.
// That of a database replaces the InitialGrants, and that of a schema adds to them.
type Default struct {
	Role string `json:"role"`
	// Kind is TableKind for all relations.
	Kind   Kind    `json:"kind"`
	Grants []Grant `json:"grants"`
}

// InitialGrants returns what a new object is granted where no Default says otherwise.
func (k Kind) InitialGrants() []Grant {
	switch k {
	case DatabaseKind:
		return []Grant{{Grantee: Public, Privilege: Connect}}
	case FunctionKind:
		return []Grant{{Grantee: Public, Privilege: Execute}}
	}
	return nil
}

// FindDefault returns the place in Defaults of a role's for a kind, or -1.
func (m *Meta) FindDefault(role string, kind Kind) int {
	return slices.IndexFunc(m.Defaults, func(d Default) bool { return d.Role == role && d.Kind == kind })
}

// defaultGrants returns what a role's new object starts with.
func (s *State) defaultGrants(owner string, key Key) []Grant {
	kind := key.Kind
	if kind == ViewKind || kind == IndexKind {
		kind = TableKind
	}
	grants := kind.InitialGrants()
	if d := s.Database(key.Database); d != nil {
		if i := d.FindDefault(owner, kind); i >= 0 {
			grants = slices.Clone(d.Defaults[i].Grants)
		}
	}
	if schema := s.Schema(key.Database, key.Schema); schema != nil {
		if i := schema.FindDefault(owner, kind); i >= 0 {
			for _, g := range schema.Defaults[i].Grants {
				grants = AddGrant(grants, g)
			}
		}
	}
	return grants
}

// PrivilegeNamed returns the privilege that a word in lower case names.
func PrivilegeNamed(word string) (Privilege, bool) {
	if word == "temp" {
		return Temporary, true
	}
	all := slices.Concat(TableKind.Privileges(), DatabaseKind.Privileges(), []Privilege{Usage, Execute})
	i := slices.IndexFunc(all, func(p Privilege) bool { return strings.ToLower(string(p)) == word })
	if i < 0 {
		return "", false
	}
	return all[i], true
}
