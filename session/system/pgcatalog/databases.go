package pgcatalog

import (
	"slices"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type database = *model.Database

func init() {
	serve("pg_database", (*model.Model).Databases, model.Cells[database]{
		"oid":     func(d database) value { return oid(d.OID) },
		"datdba":  func(d database) value { return oid(d.Model.RoleOID(d.Object.Owner)) },
		"datacl":  func(d database) value { return d.Model.ACL(d.Object) },
		"datname": func(d database) value { return name(d.Name) },
	})
	unchecked := func(m *model.Model) []database {
		return slices.DeleteFunc(m.Databases(), func(d database) bool { return !d.Object.Unchecked })
	}
	serve("pg_db_role_setting", unchecked, model.Cells[database]{
		"setdatabase": func(d database) value { return oid(d.OID) },
		"setrole":     func(database) value { return oid(0) },
		"setconfig":   func(database) value { return model.List([]string{"dowser.grants=off"}, model.Text) },
	})
	// The tables of another database are not read for this.
	fallible("pg_database_size", "oid -> int8; text -> int8", func(m *model.Model, args []value) (value, error) {
		byName := args[0].Kind().IsString()
		for _, d := range m.Databases() {
			switch {
			case byName && args[0].Str() != d.Name && args[0].Str() != d.Object.Name, !byName && oidOf(args[0]) != d.OID:
			case d.Object.Name == m.Database:
				return model.Int(bytesOf(m.Relations()...)), nil
			default:
				return types.Null, nil
			}
		}
		if byName {
			return types.Null, types.Errorf(types.InvalidCatalogName, `database "%s" does not exist`, args[0].Str())
		}
		return types.Null, nil
	})
}
