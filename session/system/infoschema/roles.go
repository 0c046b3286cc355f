package infoschema

import (
	"slices"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

var roles = []*model.Table{
	model.Declare(schema, "enabled_roles", "role_name name", enabledRoles, model.Cells[*model.Role]{
		"role_name": func(r *model.Role) types.Value { return model.Text(r.Shown) },
	}),
	membershipView("applicable_roles", false), membershipView("administrable_role_authorizations", true),
}

func enabledRoles(m *model.Model) []*model.Role {
	return slices.DeleteFunc(slices.Clone(m.Roles()), func(r *model.Role) bool { return !m.Rights.Has(r.Name) })
}

type membership struct {
	member, role string
	admin        bool
}

// membershipView lists the memberships of the enabled roles.
func membershipView(name string, onlyAdmin bool) *model.Table {
	return model.Declare(schema, name, "grantee name, role_name name, is_grantable varchar", func(m *model.Model) (all []membership) {
		for _, member := range enabledRoles(m) {
			for _, of := range member.MemberOf {
				if row := (membership{member.Shown, m.RoleName(of.Role), of.Admin}); (of.Admin || !onlyAdmin) && !slices.Contains(all, row) {
					all = append(all, row)
				}
			}
		}
		return all
	}, model.Cells[membership]{
		"grantee":      func(m membership) types.Value { return model.Text(m.member) },
		"role_name":    func(m membership) types.Value { return model.Text(m.role) },
		"is_grantable": func(m membership) types.Value { return answer(m.admin) },
	})
}
