package infoschema

import (
	"strconv"

	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func listColumns(m *model.Model) []*model.Column {
	var all []*model.Column
	for _, r := range tablesAndViews(m) {
		all = append(all, r.Columns()...)
	}
	return all
}

// columnCells adds the cells that name a column.
func columnCells(cells model.Cells[*model.Column]) model.Cells[*model.Column] {
	for name, cell := range relationCells(model.Cells[*model.Relation]{}) {
		cells[name] = func(c *model.Column) types.Value { return cell(c.Relation) }
	}
	cells["column_name"] = func(c *model.Column) types.Value { return model.Text(c.Name) }
	return cells
}

var columns = model.Declare(schema, "columns", `
	table_catalog name, table_schema name, table_name name, column_name name, ordinal_position int4, column_default varchar,
	is_nullable varchar=YES, data_type varchar, character_maximum_length int4, character_octet_length int4,
	numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, datetime_precision int4,
	interval_type varchar, interval_precision int4, character_set_catalog name, character_set_schema name,
	character_set_name name, collation_catalog name, collation_schema name, collation_name name, domain_catalog name,
	domain_schema name, domain_name name, udt_catalog name, udt_schema name=pg_catalog, udt_name name, scope_catalog name,
	scope_schema name, scope_name name, maximum_cardinality int4, dtd_identifier name, is_self_referencing varchar=NO,
	is_identity varchar=NO, identity_generation varchar, identity_start varchar, identity_increment varchar,
	identity_maximum varchar, identity_minimum varchar, identity_cycle varchar=NO, is_generated varchar=NEVER,
	generation_expression varchar, is_updatable varchar=NO`,
	listColumns, columnCells(model.Cells[*model.Column]{
		"ordinal_position":         func(c *model.Column) types.Value { return model.Int(c.Number) },
		"dtd_identifier":           func(c *model.Column) types.Value { return model.Text(strconv.Itoa(c.Number)) },
		"udt_catalog":              func(c *model.Column) types.Value { return database(c.Relation.Model) },
		"udt_name":                 func(c *model.Column) types.Value { return model.Text(c.Type.ShortName()) },
		"data_type":                dataType,
		"character_maximum_length": func(c *model.Column) types.Value { return positive(c.Type.Length) },
		"character_octet_length":   octetLength,
		"numeric_precision":        precision,
		"numeric_precision_radix":  radix,
		"numeric_scale":            scale,
		"datetime_precision":       datetimePrecision,
	}))

func positive(n int) types.Value {
	if n <= 0 {
		return types.Null
	}
	return model.Int(n)
}

func dataType(c *model.Column) types.Value {
	if c.Type.Kind == types.Array {
		return model.Text("ARRAY")
	}
	return model.Text(c.Type.Kind.String())
}

func octetLength(c *model.Column) types.Value {
	const longestText, longestCharacter = 1 << 30, 4
	if k := c.Type.Kind; c.Type.Length == 0 && (k == types.Text || k == types.Varchar || k == types.Char) {
		return model.Int(longestText)
	}
	return positive(c.Type.Length * longestCharacter)
}

var significantBits = map[types.Kind]int{types.Int2: 16, types.Int4: 32, types.Int8: 64, types.Float4: 24, types.Float8: 53}

func isBoundedNumeric(t types.Type) bool { return t.Kind == types.Numeric && t.Modifier() >= 0 }

func precision(c *model.Column) types.Value {
	if isBoundedNumeric(c.Type) {
		return model.Int(c.Type.Precision)
	}
	return positive(significantBits[c.Type.Kind])
}

func radix(c *model.Column) types.Value {
	switch k := c.Type.Kind; {
	case significantBits[k] > 0:
		return model.Int(2)
	case k.IsNumber():
		return model.Int(10)
	}
	return types.Null
}

func scale(c *model.Column) types.Value {
	if c.Type.Kind.IsInteger() || isBoundedNumeric(c.Type) {
		return model.Int(c.Type.Scale)
	}
	return types.Null
}

func datetimePrecision(c *model.Column) types.Value {
	switch c.Type.Kind {
	case types.Date:
		return model.Int(0)
	case types.Time, types.Timestamp, types.TimestampTZ, types.Interval:
		return model.Int(6)
	}
	return types.Null
}
