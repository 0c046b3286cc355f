package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// aclLetters are what an aclitem calls the privileges.
var aclLetters = map[catalog.Privilege]string{
	catalog.Insert: "a", catalog.Select: "r", catalog.Update: "w", catalog.Delete: "d", catalog.Truncate: "D", catalog.References: "x",
	catalog.Trigger: "t", catalog.Execute: "X", catalog.Usage: "U", catalog.Create: "C", catalog.Temporary: "T", catalog.Connect: "c", catalog.Maintain: "m",
}

var (
	plainRoleName = regexp.MustCompile(`^\w*$`)
	aclItem       = regexp.MustCompile(`^("(?:[^"]|"")*"|[^"=]*)=([a-zA-Z*]*)/(.*)$`)
)

// OwnerGrants returns the grants that stand for an owner's privileges.
func OwnerGrants(kind catalog.Kind, owner string) (grants []catalog.Grant) {
	for _, p := range kind.Privileges() {
		grants = append(grants, catalog.Grant{Grantee: owner, Privilege: p})
	}
	return grants
}

// Idle reports whether a privilege lets nobody do anything with an object. So that tools show tables as
// read-only, an owner is not said to have it, except in an ACL.
func Idle(p catalog.Privilege, o catalog.Object) bool {
	if p == catalog.Insert || p == catalog.Delete {
		table, isTable := o.(*catalog.Table)
		return !isTable || table.PartitionBy == nil
	}
	return slices.Contains([]catalog.Privilege{catalog.Update, catalog.Truncate, catalog.References, catalog.Trigger, catalog.Temporary}, p)
}

// GrantsOn returns an object's grants on one column or, with none, on the whole of it.
func GrantsOn(o catalog.Object, column string) []catalog.Grant {
	return slices.DeleteFunc(slices.Clone(o.Common().Grants), func(g catalog.Grant) bool { return g.Column != column })
}

// ACL returns an object's privileges as aclitem[]. That is NULL while they are those that Postgres starts with.
func (m *Model) ACL(o catalog.Object) types.Value {
	kind, owner, grants := o.Key().Kind, o.Common().Owner, GrantsOn(o, "")
	if slices.Equal(grants, kind.InitialGrants()) {
		return types.Null
	}
	return m.ACLOf(kind, owner, append(OwnerGrants(kind, owner), grants...))
}

// ACLOf returns an aclitem for each grantee and grantor, or NULL if there are no grants.
func (m *Model) ACLOf(kind catalog.Kind, owner string, grants []catalog.Grant) types.Value {
	type parties struct{ grantee, grantor string }
	var order []parties
	held := map[parties]map[catalog.Privilege]string{}
	for _, g := range grants {
		between := parties{g.Grantee, cmp.Or(g.Grantor, owner)}
		if held[between] == nil {
			order, held[between] = append(order, between), map[catalog.Privilege]string{}
		}
		if held[between][g.Privilege] = aclLetters[g.Privilege]; g.Grantable {
			held[between][g.Privilege] += "*"
		}
	}
	if order == nil {
		return types.Null
	}
	return List(order, func(between parties) types.Value {
		text := m.aclName(between.grantee) + "="
		for _, p := range kind.Privileges() {
			text += held[between][p]
		}
		return types.NewString(types.ACLItem, text+"/"+m.aclName(between.grantor))
	})
}

func (m *Model) aclName(role string) string {
	if role == catalog.Public {
		return ""
	}
	if role = m.RoleName(role); plainRoleName.MatchString(role) {
		return role
	}
	return `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
}

// ACLEntry is one privilege of an aclitem. Grantee is zero for PUBLIC.
type ACLEntry struct {
	Grantor, Grantee uint32
	Privilege        catalog.Privilege
	Grantable        bool
}

// ReadACLItem takes an aclitem apart.
func (m *Model) ReadACLItem(text string) (entries []ACLEntry, _ error) {
	parts := aclItem.FindStringSubmatch(text)
	if parts == nil {
		return nil, types.Errorf(types.InvalidTextRepresentation, `invalid input syntax for type aclitem: "%s"`, text)
	}
	var oids [2]uint32
	for i, name := range []string{parts[1], parts[3]} {
		if quoted, ok := strings.CutPrefix(name, `"`); ok {
			name = strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `""`, `"`)
		}
		if role, err := m.FindRole(name); err == nil {
			oids[i] = role.OID
		} else if name != "" {
			return nil, err
		}
	}
	for _, letter := range parts[2] {
		for p, own := range aclLetters {
			if own == string(letter) {
				entries = append(entries, ACLEntry{Grantee: oids[0], Grantor: oids[1], Privilege: p, Grantable: strings.Contains(parts[2], own+"*")})
			}
		}
	}
	return entries, nil
}
