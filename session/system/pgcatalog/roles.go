package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func init() {
	role := func(*model.Model) value { return oid(model.RoleOID) }
	user := func(m *model.Model) value { return name(m.Session.User) }
	serve("pg_roles", model.Once, model.Cells[*model.Model]{"oid": role, "rolname": user})
	serve("pg_authid", model.Once, model.Cells[*model.Model]{"oid": role, "rolname": user})
	serve("pg_user", model.Once, model.Cells[*model.Model]{"usesysid": role, "usename": user})

	function("session_user", "-> name", func(m *model.Model, _ []value) value { return name(m.Session.Login) })
	function("current_user current_role user getpgusername", "-> name", func(m *model.Model, _ []value) value { return user(m) })
	function("pg_get_userbyid", "oid -> name", func(m *model.Model, args []value) value {
		if oidOf(args[0]) == model.RoleOID {
			return user(m)
		}
		return name(fmt.Sprintf("unknown (OID=%d)", oidOf(args[0])))
	})

	const object, columnOfObject = "any, text -> bool; any, any, text -> bool", "any, any, text -> bool; any, any, any, text -> bool"
	const changes = "insert update references"
	privilege("has_table_privilege", object, types.Regclass, 1, "select maintain", changes+" delete truncate trigger")
	privilege("has_any_column_privilege", object, types.Regclass, 1, "select", changes)
	privilege("has_column_privilege", columnOfObject, types.Regclass, 2, "select", changes)
	privilege("has_schema_privilege", object, types.Regnamespace, 1, "usage create", "")
	privilege("has_type_privilege", object, types.Regtype, 1, "usage", "")
	privilege("has_function_privilege", object, types.Regprocedure, 1, "execute", "")
	privilege("has_database_privilege", object, types.Unknown, 1, "connect", "create temporary temp")
	privilege("has_tablespace_privilege", object, types.Unknown, 1, "", "create")
	privilege("has_language_privilege has_server_privilege has_foreign_data_wrapper_privilege", object, types.Unknown, 1, "", "usage")
	privilege("has_sequence_privilege", object, types.Regclass, 1, "", "usage select update")
	privilege("pg_has_role", object, types.Unknown, 1, "member usage set", "")
}

// privilege adds functions that tell whether any of a list of privileges is
// granted, which is the same for every user. The object is the argument so
// many before the list, and is checked unless its kind is Unknown.
func privilege(names, signatures string, object types.Kind, before int, granted, denied string) {
	fallible(names, signatures, func(m *model.Model, args []value) (value, error) {
		last, holds := len(args)-1, false
		for word := range strings.SplitSeq(args[last].Str(), ",") {
			wanted, passesOn := strings.CutSuffix(strings.ToLower(strings.TrimSpace(word)), " with grant option")
			if !slices.Contains(strings.Fields(granted+" "+denied), wanted) {
				return types.Null, types.Errorf(types.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(word))
			}
			holds = holds || !passesOn && slices.Contains(strings.Fields(granted), wanted)
		}
		target := args[last-before]
		if object == types.Unknown {
			return types.NewBool(holds), nil
		}
		if object == types.Regnamespace && target.Kind().IsString() {
			target = model.Text(parser.Quote(target.Str()))
		}
		found, err := toReference(m, object, target)
		if err != nil || !m.Exists(object, oidOf(found)) {
			return types.Null, err
		}
		return types.NewBool(holds), nil
	})
}
