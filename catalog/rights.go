package catalog

import (
	"slices"

	"github.com/dowser/dowser/types"
)

// Public is the grantee that stands for every role.
const Public = "public"

// Privilege is an action that can be granted, as GRANT spells it.
type Privilege string

// The privileges.
const (
	Connect Privilege = "CONNECT"
	Create  Privilege = "CREATE"
	Usage   Privilege = "USAGE"
	Select  Privilege = "SELECT"
	Insert  Privilege = "INSERT"
	Delete  Privilege = "DELETE"
	// Maintain allows making and keeping up a table's indexes.
	Maintain Privilege = "MAINTAIN"
	Execute  Privilege = "EXECUTE"
)

// Grant lets a role do something with the object that holds it, or with one of its columns.
type Grant struct {
	Grantee   string    `json:"grantee"`
	Privilege Privilege `json:"privilege"`
	Column    string    `json:"column,omitempty"`
}

// Door is the way by which a change came.
type Door string

// The doors.
const (
	SQLDoor       Door = "sql"
	MetastoreDoor Door = "metastore"
	ImportDoor    Door = "import"
)

// Actor is whoever asks for something.
type Actor struct {
	Role string
	Door Door
	// Trusted makes an administrator of any name, as on a server without a password.
	Trusted bool
}

// Rights says what an actor may do in one State.
type Rights struct {
	state     *State
	superuser bool
	// roles are the actor's, Public, and all whose privileges it has.
	roles []string
}

// Rights returns those of an actor.
func (s *State) Rights(actor Actor) Rights {
	r := Rights{state: s, superuser: actor.Trusted || actor.Role == Administrator}
	if own := s.Role(actor.Role); r.superuser || own != nil && own.Superuser {
		r.superuser = true
		return r
	}
	r.roles = []string{Public, actor.Role}
	for i := 1; i < len(r.roles); i++ {
		if role := s.Role(r.roles[i]); role != nil {
			for _, m := range role.MemberOf {
				if !slices.Contains(r.roles, m.Role) {
					r.roles = append(r.roles, m.Role)
				}
			}
		}
	}
	return r
}

// Superuser reports whether the actor may do anything.
func (r Rights) Superuser() bool { return r.superuser }

// Unlimited reports whether the actor may use all that a database holds.
func (r Rights) Unlimited(database string) bool {
	if r.superuser {
		return true
	}
	d := r.state.Database(database)
	return d != nil && d.Unchecked
}

// Owns reports whether the actor may alter and drop an object.
func (r Rights) Owns(o Object) bool {
	key := o.Key()
	return r.superuser || slices.Contains(r.roles, o.Common().Owner) || key.Schema != "" && r.Unlimited(key.Database)
}

// Can reports whether the actor has a privilege on the whole of an object. It does not look at the schema around it.
func (r Rights) Can(p Privilege, o Object) bool { return r.CanColumn(p, o, "") }

// CanColumn reports whether the actor has a privilege on a column, or on its whole relation.
func (r Rights) CanColumn(p Privilege, o Object, column string) bool {
	return r.Owns(o) || r.Unlimited(o.Key().Database) || slices.ContainsFunc(o.Common().Grants, func(g Grant) bool {
		return g.Privilege == p && (g.Column == "" || g.Column == column) && slices.Contains(r.roles, g.Grantee)
	})
}

// Sees reports whether the actor may know of an object: it has some privilege on it, and may use its schema.
func (r Rights) Sees(o Object) bool {
	key := o.Key()
	if r.Unlimited(key.Database) {
		return true
	}
	if key.Name != "" && key.Schema != "" && !r.Can(Usage, r.state.SchemaOrFound(key.Database, key.Schema)) {
		return false
	}
	return r.Owns(o) || slices.ContainsFunc(o.Common().Grants, func(g Grant) bool { return slices.Contains(r.roles, g.Grantee) })
}

// Require is Can as an error.
func (r Rights) Require(p Privilege, o Object) error {
	if r.Can(p, o) {
		return nil
	}
	return Denied(o.Key())
}

// RequireOwner is Owns as an error.
func (r Rights) RequireOwner(o Object) error {
	if r.Owns(o) {
		return nil
	}
	return types.Errorf(types.InsufficientPrivilege, "must be owner of %s %s", o.Key().Kind, o.Key().OwnName())
}

// Denied returns the error for a missing privilege.
func Denied(key Key) *types.Error {
	return types.Errorf(types.InsufficientPrivilege, "permission denied for %s %s", key.Kind, key.OwnName())
}

// SchemaOrFound returns the record of a schema, or else the one that a schema found in the lake starts with.
func (s *State) SchemaOrFound(database, name string) *Schema {
	if schema := s.Schema(database, name); schema != nil {
		return schema
	}
	return &Schema{Database: database, Name: name, Meta: Meta{Owner: Administrator}}
}

// TableOrFound returns the record of a table, or else the one that a table found in the lake starts with.
func (s *State) TableOrFound(database string, name Name) *Table {
	if table := s.Table(database, name); table != nil {
		return table
	}
	return &Table{Database: database, Schema: name.Schema, Name: name.Name, Found: true, Meta: Meta{Owner: Administrator}}
}
