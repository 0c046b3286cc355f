package builtin

const documents = "json jsonb"

func init() {
	define(Scalar, table{
		"->":                  append(each(documents, "X, text -> X"), each(documents, "X, int4 -> X")...),
		"->>":                 append(each(documents, "X, text -> text"), each(documents, "X, int4 -> text")...),
		"to_json row_to_json": {"any -> json"},
	})
}
