package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// GrantChange is what a GRANT or REVOKE says, apart from its objects.
type GrantChange struct {
	Revoke bool
	// Actions have only a Privilege, and perhaps a Column. All is set if ALL stood for them.
	Actions  []catalog.Grant
	All      bool
	Grantees []string
	// Option is WITH GRANT OPTION, or GRANT OPTION FOR.
	Option bool
	// Cascade also revokes what a grantee has passed on.
	Cascade bool
}

// GrantTarget is an object that the actor sees, as it was a moment ago, with the change to make on it.
type GrantTarget struct {
	Object catalog.Object
	// Files, if not nil, are those of a table. Grants on its columns are tied to the columns' identities there.
	Files *lake.Snapshot
	GrantChange
}

// ChangeGrants grants or revokes privileges. As in Postgres, what the actor may not pass on is left out with a warning.
func (e Editor) ChangeGrants(ctx context.Context, targets []GrantTarget) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error {
		for _, target := range targets {
			if err := e.changeTarget(tx, rights, target); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e Editor) changeTarget(tx *catalog.Tx, rights catalog.Rights, target GrantTarget) (err error) {
	if err := target.checkGrantees(tx.State); err != nil {
		return err
	}
	before := present(tx.State, target.Object)
	if before == nil {
		key := target.Object.Key()
		return types.Errorf(types.SerializationFailure, `%s "%s" was dropped meanwhile`, key.Kind, key.OwnName())
	}
	o := catalog.Clone(before)
	table, isTable := o.(*catalog.Table)
	if isTable = isTable && target.Files != nil; isTable {
		table.Grants = table.Following(target.Files).Grants
	}
	if o.Common().Grants, err = e.changedGrants(rights, o, target.GrantChange); err != nil {
		return err
	}
	if isTable {
		table.Stamp(target.Files)
	}
	if slices.Equal(o.Common().Grants, before.Common().Grants) {
		return nil
	}
	return tx.Put(o)
}

// present returns what has become of an object, or nil.
func present(state *catalog.State, o catalog.Object) catalog.Object {
	key := o.Key()
	switch stored := state.Object(key); {
	case o.Common().ID != 0:
		return state.ByID(o.Common().ID)
	case stored != nil:
		return stored
	case key.Kind == catalog.TableKind:
		return state.TableOrFound(key.Database, catalog.Name{Schema: key.Schema, Name: key.Name})
	case key.Kind == catalog.SchemaKind:
		return state.SchemaOrFound(key.Database, key.Schema)
	}
	return o
}

func (c GrantChange) checkGrantees(state *catalog.State) error {
	for _, grantee := range c.Grantees {
		if grantee != catalog.Public {
			if err := state.RequireRole(grantee); err != nil {
				return err
			}
		} else if c.Option && !c.Revoke {
			return types.Errorf(types.InvalidGrantOperation, "grant options can only be granted to roles")
		}
	}
	return nil
}

func (e Editor) changedGrants(rights catalog.Rights, o catalog.Object, c GrantChange) ([]catalog.Grant, error) {
	meta, key := o.Common(), o.Key()
	if !slices.ContainsFunc(key.Kind.Privileges(), func(p catalog.Privilege) bool { return rights.CanAnyColumn(p, o) }) {
		return nil, catalog.Denied(key)
	}
	grants, done := slices.Clone(meta.Grants), 0
	for _, g := range c.Actions {
		var allowed bool
		if g.Grantor, allowed = rights.Grantor(g.Privilege, o, g.Column); !allowed {
			continue
		}
		done++
		for _, g.Grantee = range c.Grantees {
			if c.Option && !c.Revoke && passesBack(grants, g) {
				return nil, types.Errorf(types.InvalidGrantOperation, "grant options cannot be granted back to your own grantor")
			}
			if g.Grantee != meta.Owner {
				grants = c.apply(grants, g)
			}
		}
	}
	e.warnOfOmissions(c, o, done)
	backed := backedGrants(grants)
	if len(backed) < len(grants) && !c.Cascade {
		return nil, dependentPrivileges()
	}
	return backed, nil
}

// apply adds or removes one grant. To revoke a privilege on a relation also revokes it on each column.
func (c GrantChange) apply(grants []catalog.Grant, g catalog.Grant) []catalog.Grant {
	if !c.Revoke {
		g.Grantable = c.Option
		return catalog.AddGrant(grants, g)
	}
	meant := func(held catalog.Grant) bool {
		return held.Grantee == g.Grantee && held.Grantor == g.Grantor && held.Privilege == g.Privilege && (g.Column == "" || g.Column == held.Column)
	}
	if !c.Option {
		return slices.DeleteFunc(grants, meant)
	}
	for i, held := range grants {
		grants[i].Grantable = held.Grantable && !meant(held)
	}
	return grants
}

// warnOfOmissions is told how many of the actions the actor could take.
func (e Editor) warnOfOmissions(c GrantChange, o catalog.Object, done int) {
	code, verb, extent := types.PrivilegeNotGranted, "were granted", "not all"
	if c.Revoke {
		code, verb = types.PrivilegeNotRevoked, "could be revoked"
	}
	if done == 0 {
		extent = "no"
	}
	if done == 0 || done < len(c.Actions) && !c.All {
		e.Notify(types.Errorf(code, `%s privileges %s for "%s"`, extent, verb, o.Key().OwnName()))
	} else if owner := o.Common().Owner; c.Revoke && slices.Contains(c.Grantees, owner) {
		e.Notify(types.Errorf(code, `role "%s" owns "%s", and keeps every privilege on it`, owner, o.Key().OwnName()))
	}
}

// passesBack reports whether the grantor of g has its grant option only through the grantee.
func passesBack(grants []catalog.Grant, g catalog.Grant) bool {
	others := slices.DeleteFunc(slices.Clone(grants), func(held catalog.Grant) bool { return held.Grantee == g.Grantee })
	return g.Grantor != "" && !slices.ContainsFunc(backedGrants(others), func(held catalog.Grant) bool { return held.Allows(g) })
}

// backedGrants returns the grants that go back to the owner through a chain of grant options.
func backedGrants(grants []catalog.Grant) []catalog.Grant {
	var chain []catalog.Grant
	backed := map[catalog.Grant]bool{}
	admit := func(allowed func(catalog.Grant) bool) {
		for _, g := range grants {
			if !backed[g] && allowed(g) {
				backed[g], chain = true, append(chain, g)
			}
		}
	}
	admit(func(g catalog.Grant) bool { return g.Grantor == "" })
	for i := 0; i < len(chain); i++ {
		if chain[i].Grantable {
			admit(chain[i].Allows)
		}
	}
	return slices.DeleteFunc(slices.Clone(grants), func(g catalog.Grant) bool { return !backed[g] })
}

func dependentPrivileges() error {
	return types.Errorf(types.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}
