package infoschema

import "github.com/dowser/dowser/session/system/model"

// absent lists the views of what a lake cannot have.
var absent = []*model.Table{
	model.Empty(schema, "table_constraints", `
		constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, table_schema name,
		table_name name, constraint_type varchar, is_deferrable varchar, initially_deferred varchar, enforced varchar,
		nulls_distinct varchar`),
	model.Empty(schema, "key_column_usage", `
		constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, table_schema name,
		table_name name, column_name name, ordinal_position int4, position_in_unique_constraint int4`),
	model.Empty(schema, "referential_constraints", `
		constraint_catalog name, constraint_schema name, constraint_name name, unique_constraint_catalog name,
		unique_constraint_schema name, unique_constraint_name name, match_option varchar, update_rule varchar,
		delete_rule varchar`),
	model.Empty(schema, "check_constraints", `
		constraint_catalog name, constraint_schema name, constraint_name name, check_clause varchar`),
	model.Empty(schema, "constraint_column_usage", `
		table_catalog name, table_schema name, table_name name, column_name name, constraint_catalog name,
		constraint_schema name, constraint_name name`),
	model.Empty(schema, "constraint_table_usage", `
		table_catalog name, table_schema name, table_name name, constraint_catalog name, constraint_schema name,
		constraint_name name`),
	model.Empty(schema, "sequences", `
		sequence_catalog name, sequence_schema name, sequence_name name, data_type varchar, numeric_precision int4,
		numeric_precision_radix int4, numeric_scale int4, start_value varchar, minimum_value varchar, maximum_value varchar,
		increment varchar, cycle_option varchar`),
	model.Empty(schema, "triggers", `
		trigger_catalog name, trigger_schema name, trigger_name name, event_manipulation varchar, event_object_catalog name,
		event_object_schema name, event_object_table name, action_order int4, action_condition varchar,
		action_statement varchar, action_orientation varchar, action_timing varchar, action_reference_old_table name,
		action_reference_new_table name, action_reference_old_row name, action_reference_new_row name, created timestamptz`),
	model.Empty(schema, "domains", `
		domain_catalog name, domain_schema name, domain_name name, data_type varchar, character_maximum_length int4,
		character_octet_length int4, character_set_catalog name, character_set_schema name, character_set_name name,
		collation_catalog name, collation_schema name, collation_name name, numeric_precision int4,
		numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type varchar,
		interval_precision int4, domain_default varchar, udt_catalog name, udt_schema name, udt_name name, scope_catalog name,
		scope_schema name, scope_name name, maximum_cardinality int4, dtd_identifier name`),
}
