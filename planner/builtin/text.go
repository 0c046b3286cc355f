package builtin

import "strings"

const sequences = "text bytea"

// optional writes a signature once with each leading part of its optional parameters.
func optional(required, rest, result string) []string {
	all := []string{required + " -> " + result}
	for param := range strings.FieldsSeq(rest) {
		required += ", " + param
		all = append(all, required+" -> "+result)
	}
	return all
}

func init() {
	define(Scalar, table{
		"|| btrim ltrim rtrim":               each(sequences, "X, X -> X"),
		"lower upper initcap reverse":        {"text -> text"},
		"btrim ltrim rtrim normalize":        {"text -> text"},
		"quote_ident":                        {"text -> text"},
		"quote_literal quote_nullable":       {"any -> text"},
		"md5":                                each(sequences, "X -> text"),
		"char_length character_length ascii": {"text -> int4"},
		"length octet_length bit_length":     each(sequences, "X -> int4"),
		"octet_length":                       {"bpchar -> int4"},
		"left right repeat":                  {"text, int4 -> text"},
		"lpad rpad":                          optional("text, int4", "text", "text"),
		"substr substring":                   append(each(sequences, "X, int4 -> X"), each(sequences, "X, int4, int4 -> X")...),
		"overlay":                            append(each(sequences, "X, X, int4 -> X"), each(sequences, "X, X, int4, int4 -> X")...),
		"replace translate":                  {"text, text, text -> text"},
		"position":                           each(sequences, "X, X -> int4"),
		"strpos":                             {"text, text -> int4"},
		"starts_with ^@ ~ ~* !~ !~*":         {"text, text -> bool"},
		"split_part":                         {"text, text, int4 -> text"},
		"chr":                                {"int4 -> text"},
		"concat":                             {"any... -> text"},
		"concat_ws format":                   {"text, any... -> text"},
		"format":                             {"text -> text"},
		"like_escape normalize substring":    {"text, text -> text"},
		"is_normalized":                      optional("text", "text", "bool"),
		"parse_ident":                        optional("text", "bool", "text[]"),
		"string_to_array":                    optional("text, text", "text", "text[]"),
		"to_hex to_oct to_bin":               each("int4 int8", "X -> text"),
		"num_nulls num_nonnulls":             {"any... -> int4"},
		"encode convert_from":                {"bytea, text -> text"},
		"decode convert_to":                  {"text, text -> bytea"},
		"sha224 sha256 sha384 sha512":        {"bytea -> bytea"},
		"get_byte":                           {"bytea, int4 -> int4"},
		"similar_to_escape":                  optional("text", "text", "text"),
		"regexp_like":                        optional("text, text", "text", "bool"),
		"regexp_match regexp_split_to_array": optional("text, text", "text", "text[]"),
		"regexp_count":                       optional("text, text", "int4 text", "int4"),
		"regexp_instr":                       optional("text, text", "int4 int4 int4 text int4", "int4"),
		"regexp_substr":                      optional("text, text", "int4 int4 text int4", "text"),
		"regexp_replace":                     append(optional("text, text, text", "int4 int4 text", "text"), "text, text, text, text -> text"),
	})
	define(Aggregate, table{"string_agg": {"bytea, bytea -> bytea"}})
	define(SetReturning, table{
		"string_to_table regexp_split_to_table": optional("text, text", "text", "text[]"),
		"regexp_matches":                        optional("text, text", "text", "text[][]"),
	})
}
