package builtin

func init() {
	define(Scalar, table{
		"||": {"text, text -> text", "bytea, bytea -> bytea"},

		"lower upper reverse md5 btrim ltrim rtrim": {"text -> text"},
		"btrim ltrim rtrim":                         {"text, text -> text"},
		"length char_length character_length ascii": {"text -> int4"},
		"length octet_length":                       {"bytea -> int4"},
		"octet_length":                              {"text -> int4"},
		"left right repeat lpad rpad":               {"text, int4 -> text"},
		"lpad rpad":                                 {"text, int4, text -> text"},
		"substr substring":                          {"text, int4 -> text", "text, int4, int4 -> text"},
		"replace translate":                         {"text, text, text -> text"},
		"position strpos":                           {"text, text -> int4"},
		"starts_with ^@ ~ ~* !~ !~*":                {"text, text -> bool"},
		"split_part":                                {"text, text, int4 -> text"},
		"chr":                                       {"int4 -> text"},
		"concat":                                    {"text... -> text"},
		"like_escape":                               {"text, text -> text"},
	})
}
