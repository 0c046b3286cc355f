package pgcatalog

import (
	"fmt"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type role = *model.Role

// membership is a row of pg_auth_members.
type membership struct {
	catalog.Membership
	oid, role, member, grantor uint32
}

// group is a row of pg_group.
type group struct {
	*model.Role
	members []uint32
}

func init() {
	// No relation has a verifier, so pg_authid needs no protection.
	cells := model.Cells[role]{
		"oid":           func(r role) value { return oid(r.OID) },
		"rolname":       func(r role) value { return name(r.Shown) },
		"rolsuper":      func(r role) value { return types.NewBool(r.Superuser) },
		"rolinherit":    func(r role) value { return types.NewBool(!r.NoInherit) },
		"rolcreaterole": func(r role) value { return types.NewBool(r.CreateRole) },
		"rolcreatedb":   func(r role) value { return types.NewBool(r.CreateDB) },
		"rolcanlogin":   func(r role) value { return types.NewBool(r.Login) },
		"rolvaliduntil": func(r role) value { return model.Time(r.ValidUntil) },
		"rolconnlimit": func(r role) value {
			if r.ConnectionLimit == nil {
				return model.Int(-1)
			}
			return model.Int(*r.ConnectionLimit)
		},
	}
	serve("pg_roles", (*model.Model).Roles, cells)
	serve("pg_authid", (*model.Model).Roles, cells)
	serve("pg_user", func(m *model.Model) []role {
		return slices.DeleteFunc(slices.Clone(m.Roles()), func(r role) bool { return !r.Login })
	}, model.Cells[role]{
		"usesysid": cells["oid"], "usename": cells["rolname"], "usecreatedb": cells["rolcreatedb"],
		"usesuper": cells["rolsuper"], "valuntil": cells["rolvaliduntil"],
	})
	serve("pg_group", groups, model.Cells[group]{
		"groname":  func(g group) value { return name(g.Shown) },
		"grosysid": func(g group) value { return oid(g.OID) },
		"grolist":  func(g group) value { return model.List(g.members, oid) },
	})
	serve("pg_auth_members", memberships, model.Cells[membership]{
		"oid":            func(m membership) value { return oid(m.oid) },
		"roleid":         func(m membership) value { return oid(m.role) },
		"member":         func(m membership) value { return oid(m.member) },
		"grantor":        func(m membership) value { return oid(m.grantor) },
		"admin_option":   func(m membership) value { return types.NewBool(m.Admin) },
		"inherit_option": func(m membership) value { return types.NewBool(m.Inherits()) },
		"set_option":     func(m membership) value { return types.NewBool(m.Sets()) },
	})

	function("session_user", "-> name", func(m *model.Model, _ []value) value { return name(m.Session.Login) })
	function("current_user current_role user getpgusername", "-> name", func(m *model.Model, _ []value) value { return name(m.Session.User) })
	function("pg_get_userbyid", "oid -> name", func(m *model.Model, args []value) value {
		if r := m.Role(oidOf(args[0])); r != nil {
			return name(r.Shown)
		}
		return name(fmt.Sprintf("unknown (OID=%d)", oidOf(args[0])))
	})
}

func memberships(m *model.Model) (all []membership) {
	for _, member := range m.Roles() {
		for _, of := range member.MemberOf {
			all = append(all, membership{
				Membership: of, oid: m.Numbering.Row("pg_auth_members", member.Name, of.Role, of.Grantor),
				role: m.RoleOID(of.Role), member: member.OID, grantor: m.RoleOID(of.Grantor),
			})
		}
	}
	return all
}

func groups(m *model.Model) (all []group) {
	members := map[uint32][]uint32{}
	for _, of := range memberships(m) {
		members[of.role] = append(members[of.role], of.member)
	}
	for _, r := range m.Roles() {
		if !r.Login {
			all = append(all, group{r, members[r.OID]})
		}
	}
	return all
}
