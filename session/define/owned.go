package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// ReassignOwned gives an heir the databases that some roles own, and what they own in this one.
func (e Editor) ReassignOwned(ctx context.Context, roles []string, heir string) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := requireOwners(tx.State, rights, "reassign", roles); err != nil {
			return err
		}
		if err := tx.RequireRole(heir); err != nil {
			return err
		}
		if !rights.Has(heir) {
			return ownedDenied("reassign", heir)
		}
		for _, o := range e.inReach(tx.State) { // A schema comes before what it holds.
			if slices.Contains(roles, o.Common().Owner) {
				o = catalog.Clone(o)
				if err := rights.HandOver(o, heir); err != nil {
					return err
				}
				if err := tx.Put(o); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// DropOwned drops what some roles own in this database, and then revokes what they hold here and on shared objects.
// The tables and schemas that the lake's folders define cannot be dropped, and go to the Administrator.
func (e Editor) DropOwned(ctx context.Context, roles []string, cascade bool) error {
	err := e.persist(ctx, func(state *catalog.State) error {
		if err := requireOwners(state, state.Rights(e.Actor), "drop", roles); err != nil {
			return err
		}
		owned, err := e.droppable(ctx, state, roles)
		if err != nil || owned == nil {
			return err
		}
		return e.drop(ctx, state, drop{asked: owned, cascade: cascade})
	})
	if err != nil {
		return err
	}
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		if err := requireOwners(tx.State, rights, "drop", roles); err != nil {
			return err
		}
		for _, role := range roles {
			if err := editAll(tx, e.inReach(tx.State), func(o catalog.Object) bool { return e.disown(o, role) }); err != nil {
				return err
			}
			if err := revokeMembershipsFrom(tx, role); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e Editor) droppable(ctx context.Context, state *catalog.State, roles []string) (owned []catalog.Object, err error) {
	for _, o := range state.Objects(e.Database) {
		if !slices.Contains(roles, o.Common().Owner) {
			continue
		}
		stays := false
		switch o := o.(type) {
		case *catalog.Database:
			stays = true
		case *catalog.Table:
			stays = o.Found
		case *catalog.Schema:
			if stays, err = e.holdsFound(ctx, state, o.Name); err != nil {
				return nil, err
			}
			stays = stays || o.Name == lake.DefaultSchema
		}
		if !stays {
			owned = append(owned, o)
		}
	}
	return owned, nil
}

// disown takes from a role its privileges on an object, and the object too unless that is shared. It reports whether anything changed.
func (e Editor) disown(o catalog.Object, role string) bool {
	switch key := o.Key(); {
	case key.Database != e.Database:
		return stripGrants(o.Common(), role)
	case key.Kind == catalog.DatabaseKind:
		return stripRole(o, role)
	}
	return expel(o, role)
}

// revokeMembershipsFrom revokes the memberships that a role has granted, and those that rest on them.
func revokeMembershipsFrom(tx *catalog.Tx, grantor string) error {
	var touched []string
	err := editAll(tx, tx.Roles(), func(member *catalog.Role) bool {
		return deleteFrom(&member.MemberOf, func(m catalog.Membership) bool {
			if m.Grantor == grantor {
				touched = append(touched, m.Role)
			}
			return m.Grantor == grantor
		})
	})
	for i := 0; err == nil && i < len(touched); i++ {
		err = dropUnbackedMemberships(tx, touched[i], true)
	}
	return err
}

// inReach lists the objects of this database, and those that belong to none.
func (e Editor) inReach(state *catalog.State) []catalog.Object {
	return slices.DeleteFunc(state.Objects(""), func(o catalog.Object) bool {
		key := o.Key()
		return (key.Schema != "" || key.Kind == catalog.RuleKind) && key.Database != e.Database
	})
}

func requireOwners(state *catalog.State, rights catalog.Rights, verb string, roles []string) error {
	for _, role := range roles {
		switch err := state.RequireRole(role); {
		case err != nil:
			return err
		case !rights.Has(role):
			return ownedDenied(verb, role)
		case role == catalog.Administrator:
			return types.Errorf(types.DependentObjectsStillExist, "cannot %s objects owned by role %s because they are required by the database system", verb, role)
		}
	}
	return nil
}

func ownedDenied(verb, role string) error {
	return types.Errorf(types.InsufficientPrivilege, "permission denied to %s objects", verb).WithDetail(`It takes the privileges of role "` + role + `".`)
}
