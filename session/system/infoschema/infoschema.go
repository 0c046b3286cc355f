// Package infoschema serves information_schema, the SQL standard's description
// of a database. Its columns have the types that Postgres announces for them:
// name for an identifier, varchar for other text and int4 for a number.
package infoschema

import (
	"slices"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

const schema = model.InformationSchema

// Tables holds every view of the schema.
var Tables = slices.Concat([]*model.Table{
	catalogName, characterSets, schemata, tables, views, columns, routines, parameters,
}, privileges, roles, absent)

func database(m *model.Model) types.Value { return model.Text(m.Session.Database) }

var catalogName = model.Declare(schema, "information_schema_catalog_name", "catalog_name name",
	model.Once, model.Cells[*model.Model]{"catalog_name": database})

var characterSets = model.Declare(schema, "character_sets", `
	character_set_catalog name, character_set_schema name, character_set_name name=UTF8, character_repertoire name=UCS,
	form_of_use name=UTF8, default_collate_catalog name, default_collate_schema name=pg_catalog, default_collate_name name=C`,
	model.Once, model.Cells[*model.Model]{"default_collate_catalog": database})

var schemata = model.Declare(schema, "schemata", `
	catalog_name name, schema_name name, schema_owner name, default_character_set_catalog name,
	default_character_set_schema name, default_character_set_name name, sql_path varchar`,
	(*model.Model).Schemas, model.Cells[*model.Schema]{
		"catalog_name": func(s *model.Schema) types.Value { return database(s.Model) },
		"schema_name":  func(s *model.Schema) types.Value { return model.Text(s.Name) },
		"schema_owner": func(s *model.Schema) types.Value { return model.Text(s.Model.RoleName(s.Object.Owner)) },
	})
