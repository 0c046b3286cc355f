package builtin

import "strings"

const documents = "json jsonb"

// forDocuments writes a table once for json and once for jsonb, in place of the letter X.
func forDocuments(t table) table {
	both := table{}
	for kind := range strings.FieldsSeq(documents) {
		for names, overloads := range t {
			names = strings.ReplaceAll(names, "X", kind)
			for _, overload := range overloads {
				both[names] = append(both[names], each(kind, overload)...)
			}
		}
	}
	return both
}

func init() {
	define(Scalar, forDocuments(table{
		"->":                           {"X, text -> X", "X, int4 -> X"},
		"->>":                          {"X, text -> text", "X, int4 -> text"},
		"#>":                           {"X, text[] -> X"},
		"#>>":                          {"X, text[] -> text"},
		"X_extract_path":               {"X, text... -> X"},
		"X_extract_path_text":          {"X, text... -> text"},
		"X_typeof":                     {"X -> text"},
		"X_array_length":               {"X -> int4"},
		"X_strip_nulls":                {"X -> X"},
		"to_X":                         {"any -> X"},
		"X_build_object X_build_array": {"-> X", "any... -> X"},
	}))
	define(Scalar, table{
		"row_to_json":            {"any -> json"},
		"array_to_json":          {"T[] -> json"},
		"@> <@":                  {"jsonb, jsonb -> bool"},
		"? jsonb_exists":         {"jsonb, text -> bool"},
		"?| ?&":                  {"jsonb, text[] -> bool"},
		"||":                     {"jsonb, jsonb -> jsonb"},
		"-":                      each("text int4 text[]", "jsonb, X -> jsonb"),
		"#-":                     {"jsonb, text[] -> jsonb"},
		"jsonb_set jsonb_insert": optional("jsonb, text[], jsonb", "bool", "jsonb"),
		"jsonb_pretty":           {"jsonb -> text"},
	})
	define(Aggregate, forDocuments(table{"X_agg": {"any -> X"}, "X_object_agg": {"any, any -> X"}}))
	define(SetReturning, forDocuments(table{
		"X_each":                              {"X -> (key: text, value: X)[]"},
		"X_each_text":                         {"X -> (key: text, value: text)[]"},
		"X_array_elements":                    {"X -> X[]"},
		"X_array_elements_text X_object_keys": {"X -> text[]"},
	}))
}

// ResultName returns the name that a function of one column gives it in FROM, or "" if it takes the alias.
func ResultName(function string) string {
	if strings.Contains(function, "_array_elements") {
		return "value"
	}
	return ""
}
