package infoschema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// grant is a row of a view of privileges. It has its Grantor.
type grant struct {
	catalog.Grant
	model *model.Model
	key   catalog.Key
	// specific is a function's specific_name.
	specific types.Value
}

var privileges = slices.Concat(
	grantViews("table_privileges", "role_table_grants", `table_catalog name, table_schema name, table_name name,
		privilege_type varchar, is_grantable varchar, with_hierarchy varchar`, tableGrants, model.Cells[grant]{
		"table_catalog": grant.catalog, "table_schema": grant.schema, "table_name": grant.name,
		"with_hierarchy": func(g grant) types.Value { return answer(g.Privilege == catalog.Select) },
	}),
	grantViews("column_privileges", "role_column_grants", `table_catalog name, table_schema name, table_name name, column_name name,
		privilege_type varchar, is_grantable varchar`, columnGrants, model.Cells[grant]{
		"table_catalog": grant.catalog, "table_schema": grant.schema, "table_name": grant.name,
		"column_name": func(g grant) types.Value { return model.Text(g.Column) },
	}),
	grantViews("routine_privileges", "role_routine_grants", `specific_catalog name, specific_schema name, specific_name name,
		routine_catalog name, routine_schema name, routine_name name, privilege_type varchar, is_grantable varchar`, routineGrants, model.Cells[grant]{
		"specific_catalog routine_catalog": grant.catalog, "specific_schema routine_schema": grant.schema, "routine_name": grant.name,
		"specific_name": func(g grant) types.Value { return g.specific },
	}),
	grantViews("usage_privileges", "role_usage_grants", `object_catalog name, object_schema name=, object_name name,
		object_type varchar=FOREIGN SERVER, privilege_type varchar, is_grantable varchar`,
		func(m *model.Model) []grant { return grantsOf(m, m.State.Server(), "") },
		model.Cells[grant]{"object_catalog": grant.catalog, "object_name": grant.name}),
)

func (g grant) catalog() types.Value { return database(g.model) }
func (g grant) schema() types.Value  { return model.Text(g.key.Schema) }
func (g grant) name() types.Value    { return model.Text(g.key.Name) }

// grantViews returns a view of the grants made by or to the current role or to PUBLIC, and one that leaves out others' grants to PUBLIC.
func grantViews(name, roleName, columns string, list func(*model.Model) []grant, cells model.Cells[grant]) []*model.Table {
	maps.Copy(cells, model.Cells[grant]{
		"grantor":        func(g grant) types.Value { return model.Text(g.model.RoleName(g.Grantor)) },
		"privilege_type": func(g grant) types.Value { return model.Text(g.Privilege) },
		"is_grantable":   func(g grant) types.Value { return answer(g.Grantable) },
		"grantee": func(g grant) types.Value {
			if g.Grantee == catalog.Public {
				return model.Text("PUBLIC")
			}
			return model.Text(g.model.RoleName(g.Grantee))
		},
	})
	view := func(name string, public bool) *model.Table {
		return model.Declare(schema, name, "grantor name, grantee name, "+columns, func(m *model.Model) []grant {
			return slices.DeleteFunc(list(m), func(g grant) bool {
				return !m.Rights.Has(g.Grantor) && (!m.Rights.Has(g.Grantee) || g.Grantee == catalog.Public && !public)
			})
		}, cells)
	}
	return []*model.Table{view(name, true), view(roleName, false)}
}

// grantsOf lists the owner's privileges and the grants on an object. With a column, it lists those that reach that column.
func grantsOf(m *model.Model, o catalog.Object, column string) (rows []grant) {
	key, owner := o.Key(), o.Common().Owner
	var grants []catalog.Grant
	add := func(g catalog.Grant) {
		// The standard has no MAINTAIN.
		if g.Privilege != catalog.Maintain && (column == "" || slices.Contains(catalog.ColumnPrivileges, g.Privilege)) {
			g.Grantor, g.Column = cmp.Or(g.Grantor, owner), column
			grants = catalog.AddGrant(grants, g)
		}
	}
	for _, g := range model.OwnerGrants(key.Kind, owner) {
		if g.Grantable = true; !model.Idle(g.Privilege, o) {
			add(g)
		}
	}
	for _, g := range o.Common().Grants {
		if g.Column == "" || g.Column == column {
			add(g)
		}
	}
	for _, g := range grants {
		rows = append(rows, grant{Grant: g, model: m, key: key})
	}
	return rows
}

func tableGrants(m *model.Model) (rows []grant) {
	for _, r := range tablesAndViews(m) {
		rows = append(rows, grantsOf(m, r.Object, "")...)
	}
	return rows
}

func columnGrants(m *model.Model) (rows []grant) {
	for _, r := range tablesAndViews(m) {
		granted := r.Granted()
		for _, c := range r.Columns() {
			rows = append(rows, grantsOf(m, granted, c.Name)...)
		}
	}
	return rows
}

func routineGrants(m *model.Model) (rows []grant) {
	for _, r := range m.Functions() {
		for _, g := range grantsOf(m, r.Function, "") {
			g.specific = specificName(r)
			rows = append(rows, g)
		}
	}
	return rows
}
