package infoschema

import (
	"fmt"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type routine = model.Procedure

var routines = model.Declare(schema, "routines", `
	specific_catalog name, specific_schema name, specific_name name, routine_catalog name, routine_schema name,
	routine_name name, routine_type varchar, module_catalog name, module_schema name, module_name name, udt_catalog name,
	udt_schema name, udt_name name, data_type varchar, character_maximum_length int4, character_octet_length int4,
	character_set_catalog name, character_set_schema name, character_set_name name, collation_catalog name,
	collation_schema name, collation_name name, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4,
	datetime_precision int4, interval_type varchar, interval_precision int4, type_udt_catalog name, type_udt_schema name=pg_catalog,
	type_udt_name name, scope_catalog name, scope_schema name, scope_name name, maximum_cardinality int4,
	dtd_identifier name, routine_body varchar, routine_definition varchar, external_name varchar, external_language varchar,
	parameter_style varchar=GENERAL, is_deterministic varchar, sql_data_access varchar, is_null_call varchar, sql_path varchar,
	schema_level_routine varchar=YES, max_dynamic_result_sets int4, is_user_defined_cast varchar,
	is_implicitly_invocable varchar, security_type varchar=INVOKER, to_sql_specific_catalog name, to_sql_specific_schema name,
	to_sql_specific_name name, as_locator varchar, created timestamptz, last_altered timestamptz,
	new_savepoint_level varchar, is_udt_dependent varchar, result_cast_from_data_type varchar,
	result_cast_as_locator varchar, result_cast_char_max_length int4, result_cast_char_octet_length int4,
	result_cast_char_set_catalog name, result_cast_char_set_schema name, result_cast_char_set_name name,
	result_cast_collation_catalog name, result_cast_collation_schema name, result_cast_collation_name name,
	result_cast_numeric_precision int4, result_cast_numeric_precision_radix int4, result_cast_numeric_scale int4,
	result_cast_datetime_precision int4, result_cast_interval_type varchar, result_cast_interval_precision int4,
	result_cast_type_udt_catalog name, result_cast_type_udt_schema name, result_cast_type_udt_name name,
	result_cast_scope_catalog name, result_cast_scope_schema name, result_cast_scope_name name,
	result_cast_maximum_cardinality int4, result_cast_dtd_identifier name`,
	(*model.Model).Functions, model.Cells[routine]{
		"specific_catalog routine_catalog type_udt_catalog": func(r routine) types.Value { return database(r.Model) },
		"specific_schema routine_schema":                    func(r routine) types.Value { return model.Text(r.Schema()) },
		"specific_name":                                     specificName,
		"routine_name":                                      func(r routine) types.Value { return model.Text(r.Name) },
		"data_type":                                         func(r routine) types.Value { return routineType(r.Result) },
		"type_udt_name":                                     func(r routine) types.Value { return model.Text(r.Result.Name) },
		"routine_type": func(r routine) types.Value {
			if r.Called {
				return model.Text("PROCEDURE")
			}
			return model.Text("FUNCTION")
		},
		"routine_body": func(r routine) types.Value {
			if r.Function.Language == catalog.SQL {
				return model.Text("SQL")
			}
			return model.Text("EXTERNAL")
		},
		"routine_definition": func(r routine) types.Value {
			if r.Veiled {
				return types.Null
			}
			return model.Text(r.Body())
		},
		"external_language": func(r routine) types.Value { return model.Text(strings.ToUpper(r.Function.Language)) },
		"is_deterministic":  func(r routine) types.Value { return answer(r.Function.Volatility == "immutable") },
		"is_null_call":      func(r routine) types.Value { return answer(r.Function.Strict) },
	})

func specificName(r routine) types.Value { return model.Text(fmt.Sprint(r.Name, "_", r.OID)) }

func routineType(t *model.Type) types.Value {
	if strings.HasSuffix(t.SQLName, "[]") {
		return model.Text("ARRAY")
	}
	return model.Text(t.SQLName)
}

func answer(yes bool) types.Value {
	if yes {
		return model.Text("YES")
	}
	return model.Text("NO")
}

// parameter is a row of parameters.
type parameter struct {
	routine
	place int
}

var parameters = model.Declare(schema, "parameters", `
	specific_catalog name, specific_schema name, specific_name name, ordinal_position int4, parameter_mode varchar=IN,
	is_result varchar=NO, as_locator varchar=NO, parameter_name name, data_type varchar, character_maximum_length int4,
	character_octet_length int4, character_set_catalog name, character_set_schema name, character_set_name name,
	collation_catalog name, collation_schema name, collation_name name, numeric_precision int4,
	numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type varchar,
	interval_precision int4, udt_catalog name, udt_schema name=pg_catalog, udt_name name, scope_catalog name, scope_schema name,
	scope_name name, maximum_cardinality int4, dtd_identifier name, parameter_default varchar`,
	func(m *model.Model) (all []parameter) {
		for _, r := range m.Functions() {
			for place := range r.Params {
				all = append(all, parameter{r, place})
			}
		}
		return all
	}, model.Cells[parameter]{
		"specific_catalog udt_catalog": func(p parameter) types.Value { return database(p.Model) },
		"specific_schema":              func(p parameter) types.Value { return model.Text(p.Schema()) },
		"specific_name":                func(p parameter) types.Value { return specificName(p.routine) },
		"ordinal_position":             func(p parameter) types.Value { return model.Int(p.place + 1) },
		"data_type":                    func(p parameter) types.Value { return routineType(p.Params[p.place]) },
		"udt_name":                     func(p parameter) types.Value { return model.Text(p.Params[p.place].Name) },
		"parameter_name": func(p parameter) types.Value {
			if name := p.Function.Parameters[p.place].Name; name != "" {
				return model.Text(name)
			}
			return types.Null
		},
		"parameter_default": func(p parameter) types.Value {
			if at := p.place - len(p.Params) + len(p.Function.Defaults); at >= 0 {
				return model.Text(p.Function.Defaults[at])
			}
			return types.Null
		},
	})
