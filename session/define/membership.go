package define

import (
	"context"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// MembershipChange is a GRANT or REVOKE of roles.
type MembershipChange struct {
	Revoke         bool
	Roles, Members []string
	// Admin, Inherit and Set are nil unless they are named. A REVOKE that names one keeps the membership.
	Admin, Inherit, Set *bool
	// Grantor is empty unless GRANTED BY names it.
	Grantor string
	// Cascade also revokes what a member has granted with an ADMIN option that it loses.
	Cascade bool
}

// ChangeMemberships grants or revokes roles.
func (e Editor) ChangeMemberships(ctx context.Context, c MembershipChange) error {
	return e.Change(ctx, func(tx *catalog.Tx, rights catalog.Rights) error { return e.changeMemberships(tx, rights, c) })
}

func (e Editor) changeMemberships(tx *catalog.Tx, rights catalog.Rights, c MembershipChange) error {
	for _, name := range slices.Concat(c.Members, c.Roles) {
		if err := tx.RequireRole(name); err != nil {
			return err
		}
	}
	change := e.grantRole
	if c.Revoke {
		change = e.revokeRole
	}
	for _, role := range c.Roles {
		for _, member := range c.Members {
			grantor, err := c.grantorOf(tx.State, rights, role)
			if err != nil {
				return err
			}
			if member == catalog.Administrator {
				return types.Errorf(types.InvalidGrantOperation, `role "%s" has every privilege, and is a member of no role`, member)
			}
			if err := change(tx, c, catalog.Clone(tx.Role(member)), catalog.Membership{Role: role, Grantor: grantor}); err != nil {
				return err
			}
			if err := dropUnbackedMemberships(tx, role, c.Cascade); err != nil {
				return err
			}
		}
	}
	return nil
}

// grantorOf returns the role in whose name the actor grants or revokes a role.
func (c MembershipChange) grantorOf(state *catalog.State, rights catalog.Rights, role string) (string, error) {
	denied := types.Errorf(types.InsufficientPrivilege, `permission denied to grant role "%s"`, role)
	if c.Revoke {
		denied = types.Errorf(types.InsufficientPrivilege, `permission denied to revoke role "%s"`, role)
	}
	grantor := catalog.Administrator
	if !rights.Superuser() {
		if state.RightsOf(role).Superuser() {
			return "", denied.WithDetail("Only a superuser may grant or revoke a superuser.")
		}
		if grantor = state.AdminOf(role, state.Reached(rights.Role(), catalog.Membership.Inherits)); grantor == "" {
			return "", denied.WithDetail("It takes the ADMIN option on that role.")
		}
	}
	switch {
	case c.Grantor == "":
		return grantor, nil
	case !rights.Has(c.Grantor):
		return "", denied.WithDetail(`It takes the privileges of role "` + c.Grantor + `".`)
	case !c.Revoke && c.Grantor != catalog.Administrator && state.AdminOf(role, []string{c.Grantor}) == "":
		return "", denied.WithDetail("The grantor must have the ADMIN option on that role.")
	}
	return c.Grantor, nil
}

// apply sets the options that are named.
func (c MembershipChange) apply(m *catalog.Membership) {
	if c.Admin != nil {
		m.Admin = *c.Admin
	}
	if c.Inherit != nil {
		m.NoInherit = !*c.Inherit
	}
	if c.Set != nil {
		m.NoSet = !*c.Set
	}
}

func findMembership(member *catalog.Role, like catalog.Membership) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == like.Role && m.Grantor == like.Grantor })
}

func (e Editor) grantRole(tx *catalog.Tx, c MembershipChange, member *catalog.Role, m catalog.Membership) error {
	if slices.Contains(tx.Reached(m.Role, nil), member.Name) {
		return types.Errorf(types.InvalidGrantOperation, `role "%s" is a member of role "%s"`, m.Role, member.Name)
	}
	if c.Admin != nil && *c.Admin && !backedAdmins(tx.State, m.Role, member.Name)[m.Grantor] {
		return types.Errorf(types.InvalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
	}
	i := findMembership(member, m)
	if i < 0 {
		m.NoInherit = member.NoInherit
		c.apply(&m)
		member.MemberOf = append(member.MemberOf, m)
		return tx.Put(member)
	}
	before := member.MemberOf[i]
	if c.apply(&member.MemberOf[i]); member.MemberOf[i] == before {
		e.Notify(types.Errorf(types.Success, `role "%s" has already been granted membership in role "%s" by role "%s"`, member.Name, m.Role, m.Grantor))
	}
	return tx.Put(member)
}

func (e Editor) revokeRole(tx *catalog.Tx, c MembershipChange, member *catalog.Role, m catalog.Membership) error {
	switch i := findMembership(member, m); {
	case i < 0:
		e.Notify(types.Errorf(types.Warning, `role "%s" has not been granted membership in role "%s" by role "%s"`, member.Name, m.Role, m.Grantor))
	case c.Admin == nil && c.Inherit == nil && c.Set == nil:
		member.MemberOf = slices.Delete(member.MemberOf, i, i+1)
	default:
		c.apply(&member.MemberOf[i])
	}
	return tx.Put(member)
}

// backedAdmins returns the roles whose ADMIN option on a role goes back to the Administrator, other than through the one excepted.
func backedAdmins(state *catalog.State, role, except string) map[string]bool {
	admins, members := map[string]bool{catalog.Administrator: true}, state.Roles()
	backed := func(m catalog.Membership) bool { return m.Role == role && m.Admin && admins[m.Grantor] }
	for known := 0; known < len(admins); {
		known = len(admins)
		for _, member := range members {
			if member.Name != except && slices.ContainsFunc(member.MemberOf, backed) {
				admins[member.Name] = true
			}
		}
	}
	return admins
}

// dropUnbackedMemberships removes the memberships in a role whose grantors have lost the ADMIN option. Without cascade those are an error.
func dropUnbackedMemberships(tx *catalog.Tx, role string, cascade bool) error {
	admins := backedAdmins(tx.State, role, "")
	unbacked := func(m catalog.Membership) bool { return m.Role == role && !admins[m.Grantor] }
	members := slices.DeleteFunc(tx.Roles(), func(member *catalog.Role) bool { return !slices.ContainsFunc(member.MemberOf, unbacked) })
	if len(members) > 0 && !cascade {
		return dependentPrivileges()
	}
	return editAll(tx, members, func(member *catalog.Role) bool { return deleteFrom(&member.MemberOf, unbacked) })
}
