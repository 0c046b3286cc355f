package builtin

func init() {
	define(Scalar, table{
		"|| array_cat":                 {"T[], T[] -> T[]"},
		"|| array_append array_remove": {"T[], T -> T[]"},
		"|| array_prepend":             {"T, T[] -> T[]"},
		"@> <@ &&":                     {"T[], T[] -> bool"},
		"cardinality array_ndims":      {"T[] -> int4"},
		"array_dims":                   {"T[] -> text"},
		"array_position":               optional("T[], T", "int4", "int4"),
		"array_positions":              {"T[], T -> int4[]"},
		"array_replace":                {"T[], T, T -> T[]"},
		"array_to_string":              optional("T[], text", "text", "text"),
		"array_fill":                   {"T, int4[] -> T[]"},
		"trim_array":                   {"T[], int4 -> T[]"},

		"array_length array_upper array_lower": {"T[], int4 -> int4"},
	})
	define(SetReturning, table{
		"unnest":              {"T[] -> T[]"},
		"generate_subscripts": optional("T[], int4", "bool", "int4[]"),
	})
}
