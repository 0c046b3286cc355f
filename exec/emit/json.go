package emit

func init() {
	define(map[string]string{
		"->":                  "dowser_json_member($1, $2)",
		"->>":                 "dowser_json_text(dowser_json_member($1, $2))",
		"to_json row_to_json": "dowser_to_json($1, $spec, $zone)",
	})
}
