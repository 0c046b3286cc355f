package pgcatalog

import (
	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// kindLetters are what pg_default_acl and acldefault call the kinds of object.
var kindLetters = map[catalog.Kind]string{
	catalog.TableKind: "r", catalog.FunctionKind: "f", catalog.SchemaKind: "n", catalog.DatabaseKind: "d", catalog.ServerKind: "S",
}

// defaultACL is a row of pg_default_acl. Its schema has no OID for the whole database.
type defaultACL struct {
	catalog.Default
	schema *model.Schema
}

// wrapperOID is that of the foreign server's wrapper.
const wrapperOID = model.ServerOID + 1

func init() {
	serve("pg_foreign_data_wrapper", model.Once, model.Cells[*model.Model]{
		"oid":                     func(*model.Model) value { return oid(wrapperOID) },
		"fdwname":                 func(*model.Model) value { return name(model.Dowser) },
		"fdwowner":                func(*model.Model) value { return oid(model.AdministratorOID) },
		"fdwhandler fdwvalidator": func(*model.Model) value { return oid(0) },
	})
	serve("pg_foreign_server", model.Once, model.Cells[*model.Model]{
		"oid":      func(*model.Model) value { return oid(model.ServerOID) },
		"srvname":  func(*model.Model) value { return name(catalog.ServerName) },
		"srvowner": func(*model.Model) value { return oid(model.AdministratorOID) },
		"srvfdw":   func(*model.Model) value { return oid(wrapperOID) },
		"srvacl":   func(m *model.Model) value { return m.ACL(m.State.Server()) },
	})
	serve("pg_default_acl", defaultACLs, model.Cells[defaultACL]{
		"oid": func(d defaultACL) value {
			return oid(d.schema.Model.Numbering.Row("pg_default_acl", d.Role, d.schema.Name, string(d.Kind)))
		},
		"defaclrole":      func(d defaultACL) value { return oid(d.schema.Model.RoleOID(d.Role)) },
		"defaclnamespace": func(d defaultACL) value { return oid(d.schema.OID) },
		"defaclobjtype":   func(d defaultACL) value { return model.Text(kindLetters[d.Kind]) },
		"defaclacl":       func(d defaultACL) value { return d.schema.Model.ACLOf(d.Kind, d.Role, d.Grants) },
	})
	function("acldefault", "char, oid -> aclitem[]", func(m *model.Model, args []value) value {
		for kind, letter := range kindLetters {
			if owner := m.Role(oidOf(args[1])); owner != nil && letter == args[0].Str() {
				return m.ACLOf(kind, owner.Name, append(kind.InitialGrants(), model.OwnerGrants(kind, owner.Name)...))
			}
		}
		return types.NewNested(types.Array, nil)
	})
	columns, _ := model.ParseColumns("grantor oid, grantee oid, privilege_type text, is_grantable bool")
	define(builtin.SetReturning, "aclexplode", "aclitem[] -> any", model.Function{Columns: columns, Call: explodeACL})
}

func procedureOwner(p procedure) value {
	if p.Function == nil {
		return oid(model.AdministratorOID)
	}
	return oid(p.Model.RoleOID(p.Function.Owner))
}

func procedureACL(p procedure) value {
	if p.Function == nil {
		return types.Null
	}
	return p.Model.ACL(p.Function)
}

func columnACL(c column) value {
	r := c.Relation
	return r.Model.ACLOf(catalog.TableKind, r.Owner(), model.GrantsOn(r.Granted(), c.Name))
}

func defaultACLs(m *model.Model) (all []defaultACL) {
	if database := m.State.Database(m.Database); database != nil {
		for _, d := range database.Defaults {
			d.Grants = append(model.OwnerGrants(d.Kind, d.Role), d.Grants...)
			all = append(all, defaultACL{d, &model.Schema{Model: m}})
		}
	}
	for _, schema := range m.Schemas() {
		for _, d := range schema.Object.Defaults {
			all = append(all, defaultACL{d, schema})
		}
	}
	return all
}

func explodeACL(m *model.Model, args []value) (value, error) {
	var rows []value
	for _, item := range args[0].Items() {
		entries, err := m.ReadACLItem(item.Str())
		if err != nil {
			return types.Null, err
		}
		for _, e := range entries {
			rows = append(rows, row(oid(e.Grantor), oid(e.Grantee), model.Text(e.Privilege), types.NewBool(e.Grantable)))
		}
	}
	return types.NewNested(types.Array, rows), nil
}
