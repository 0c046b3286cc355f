package catalog

import (
	"slices"

	"github.com/dowser/dowser/types"
)

// Door is the way by which a change came.
type Door string

// The doors.
const (
	SQLDoor       Door = "sql"
	MetastoreDoor Door = "metastore"
	ImportDoor    Door = "import"
	HTTPDoor      Door = "http"
)

// Actor is whoever asks for something.
type Actor struct {
	Role string
	Door Door
	// Trusted makes an administrator of any name, as on a server without a password, for as long as there are no roles.
	Trusted bool
	// ID, if not zero, is the role's. The actor then follows a rename, and is never taken for a later namesake.
	ID int64
	// LoginID, if not zero, is that of the role which logged in and then became this one. It must still be allowed to.
	LoginID int64
}

// Rights says what an actor may do in one State. The zero value allows nothing.
type Rights struct {
	state     *State
	role      string
	superuser bool
	// roles are the actor's, all whose privileges it has, and Public.
	roles []string
}

// Rights returns those of an actor. One whose role is gone has none, not even Public's.
func (s *State) Rights(actor Actor) Rights {
	r := Rights{state: s}
	switch {
	case actor.Trusted && s.HasRoles():
		return r
	case actor.Trusted:
		r.role = Administrator
	case actor.ID == 0:
		r.role = actor.Role
	default:
		if role, ok := s.ByID(actor.ID).(*Role); ok {
			r.role = role.Name
		}
	}
	own := s.Role(r.role)
	if own == nil && r.role != Administrator || actor.LoginID != 0 && !s.Rights(Actor{ID: actor.LoginID}).CanBecome(r.role) {
		return Rights{state: s}
	}
	if r.superuser = own == nil || own.Superuser; !r.superuser {
		r.roles = append(s.Reached(r.role, Membership.Inherits), Public)
	}
	return r
}

// RightsOf returns those of a role, such as a view's owner, or of Public.
func (s *State) RightsOf(role string) Rights {
	if role == Public {
		return Rights{state: s, roles: []string{Public}}
	}
	return s.Rights(Actor{Role: role})
}

// Role returns the present name of the actor's role, which is empty if it is gone.
func (r Rights) Role() string { return r.role }

// Superuser reports whether the actor may do anything.
func (r Rights) Superuser() bool { return r.superuser }

// CanCreateDatabase reports whether the actor is a superuser or has CREATEDB.
func (r Rights) CanCreateDatabase() bool {
	return r.superuser || r.role != "" && r.state.Role(r.role).CreateDB
}

// CanCreateRole reports whether the actor is a superuser or has CREATEROLE.
func (r Rights) CanCreateRole() bool {
	return r.superuser || r.role != "" && r.state.Role(r.role).CreateRole
}

// Has reports whether the actor has the privileges of a role.
func (r Rights) Has(role string) bool { return r.superuser || slices.Contains(r.roles, role) }

// CanBecome reports whether the actor may SET ROLE to a role.
func (r Rights) CanBecome(role string) bool {
	return r.superuser || r.role != "" && slices.Contains(r.state.Reached(r.role, Membership.Sets), role)
}

// Unlimited reports whether the actor may use all that a database holds.
func (r Rights) Unlimited(database string) bool {
	if r.superuser || r.roles == nil {
		return r.superuser
	}
	d := r.state.Database(database)
	return d != nil && d.Unchecked
}

// Owns reports whether the actor may alter and drop an object.
func (r Rights) Owns(o Object) bool {
	key := o.Key()
	return r.Has(o.Common().Owner) || key.Schema != "" && r.Unlimited(key.Database)
}

// Can reports whether the actor has a privilege on the whole of an object. It does not look at the schema around it.
func (r Rights) Can(p Privilege, o Object) bool { return r.CanColumn(p, o, "") }

// CanColumn reports whether the actor has a privilege on a column, or on its whole relation.
func (r Rights) CanColumn(p Privilege, o Object, column string) bool {
	return r.holds(o, func(g Grant) bool { return g.Privilege == p && (g.Column == "" || g.Column == column) })
}

// CanAnyColumn reports whether the actor has a privilege on a relation, or on some column of it.
func (r Rights) CanAnyColumn(p Privilege, o Object) bool {
	return r.holds(o, func(g Grant) bool { return g.Privilege == p })
}

// Columns returns the columns on which the actor has a privilege, sorted. If it has it on the whole relation, all is set instead.
func (r Rights) Columns(p Privilege, o Object) (columns []string, all bool) {
	if r.Can(p, o) {
		return nil, true
	}
	for _, g := range o.Common().Grants {
		if g.Privilege == p && r.Has(g.Grantee) {
			columns = append(columns, g.Column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns), false
}

// Sees reports whether the actor may know of an object: it has some privilege on it, and may use its schema.
func (r Rights) Sees(o Object) bool {
	key := o.Key()
	if r.Unlimited(key.Database) {
		return true
	}
	if r.roles == nil || key.Name != "" && key.Schema != "" && !r.Can(Usage, r.state.SchemaOrFound(key.Database, key.Schema)) {
		return false
	}
	return r.holds(o, func(Grant) bool { return true })
}

func (r Rights) holds(o Object, suffices func(Grant) bool) bool {
	meta := o.Common()
	return r.Has(meta.Owner) || slices.ContainsFunc(meta.Grants, func(g Grant) bool { return suffices(g) && r.Has(g.Grantee) }) ||
		r.Unlimited(o.Key().Database)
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
	return notOwner(o.Key())
}

func notOwner(key Key) error {
	return types.Errorf(types.InsufficientPrivilege, "must be owner of %s %s", key.Kind, key.OwnName())
}

// Denied returns the error for a missing privilege.
func Denied(key Key) *types.Error {
	return types.Errorf(types.InsufficientPrivilege, "permission denied for %s %s", key.Kind, key.OwnName())
}

// Adopt makes the actor the owner of a new object, and gives that its default grants.
func (r Rights) Adopt(o Object) {
	meta := o.Common()
	meta.Owner, meta.Grants = r.role, r.state.defaultGrants(r.role, o.Key())
}

// HandOver gives the Clone of an object to another role, if the actor may: it is ALTER … OWNER TO.
func (r Rights) HandOver(o Object, role string) error {
	if err := r.state.RequireRole(role); err != nil {
		return err
	}
	if err := r.RequireOwner(o); err != nil {
		return err
	}
	switch key := o.Key(); {
	case r.superuser || role == o.Common().Owner:
	case !r.Has(o.Common().Owner): // The gift would outlast a time without checks.
		return notOwner(key)
	case !r.CanBecome(role):
		return types.Errorf(types.InsufficientPrivilege, `must be able to SET ROLE "%s"`, role)
	case key.Kind == DatabaseKind && !r.CanCreateDatabase():
		return types.Errorf(types.InsufficientPrivilege, "permission denied to change owner of database")
	case key.Kind == SchemaKind && !r.Can(Create, r.state.Database(key.Database)):
		return Denied(Key{Kind: DatabaseKind, Database: key.Database})
	case key.Name != "" && key.Schema != "":
		if err := r.state.RightsOf(role).Require(Create, r.state.SchemaOrFound(key.Database, key.Schema)); err != nil {
			return err
		}
	}
	o.Common().SetOwner(role)
	return nil
}

// Grantor returns the Grant.Grantor by which the actor may pass on a privilege, if it may. A database without checks changes nothing here.
func (r Rights) Grantor(p Privilege, o Object, column string) (string, bool) {
	if r.Has(o.Common().Owner) {
		return "", true
	}
	for _, role := range r.roles {
		if slices.ContainsFunc(o.Common().Grants, func(g Grant) bool { return g.Allows(Grant{Grantor: role, Privilege: p, Column: column}) }) {
			return role, true
		}
	}
	return "", false
}
