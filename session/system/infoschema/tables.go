package infoschema

import (
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func tablesAndViews(m *model.Model) []*model.Relation {
	return m.RelationsOf(model.TableKind, model.ViewKind)
}

// relationCells adds the cells that name a relation.
func relationCells(cells model.Cells[*model.Relation]) model.Cells[*model.Relation] {
	cells["table_catalog"] = func(r *model.Relation) types.Value { return database(r.Model) }
	cells["table_schema"] = func(r *model.Relation) types.Value { return model.Text(r.Schema.Name) }
	cells["table_name"] = func(r *model.Relation) types.Value { return model.Text(r.Name) }
	return cells
}

var tables = model.Declare(schema, "tables", `
	table_catalog name, table_schema name, table_name name, table_type varchar, self_referencing_column_name name,
	reference_generation varchar, user_defined_type_catalog name, user_defined_type_schema name,
	user_defined_type_name name, is_insertable_into varchar=NO, is_typed varchar=NO, commit_action varchar`,
	tablesAndViews, relationCells(model.Cells[*model.Relation]{
		"table_type": func(r *model.Relation) types.Value {
			if r.Kind == model.ViewKind {
				return model.Text("VIEW")
			}
			return model.Text("BASE TABLE")
		},
	}))

var views = model.Declare(schema, "views", `
	table_catalog name, table_schema name, table_name name, view_definition varchar, check_option varchar=NONE,
	is_updatable varchar=NO, is_insertable_into varchar=NO, is_trigger_updatable varchar=NO,
	is_trigger_deletable varchar=NO, is_trigger_insertable_into varchar=NO`,
	func(m *model.Model) []*model.Relation { return m.RelationsOf(model.ViewKind) },
	relationCells(model.Cells[*model.Relation]{"view_definition": (*model.Relation).ViewDefinition}))
