package builtin

func init() {
	define(Scalar, table{
		"|| array_cat":     {"T[], T[] -> T[]"},
		"|| array_append":  {"T[], T -> T[]"},
		"|| array_prepend": {"T, T[] -> T[]"},
		"@> <@ &&":         {"T[], T[] -> bool"},
		"cardinality":      {"T[] -> int4"},
		"array_position":   {"T[], T -> int4"},

		"array_length array_upper array_lower": {"T[], int4 -> int4"},
	})
	define(SetReturning, table{"unnest": {"T[] -> T[]"}})
}
