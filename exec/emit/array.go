package emit

func init() {
	define(map[string]string{
		"array":       "[$*]",
		"unnest":      "$1",
		"cardinality": "len($1)",

		// The engine counts a negative subscript from the end.
		"[]":      "CASE WHEN $2 > 0 THEN list_extract($1, $2) END",
		"[](map)": "map_extract_value($1, $2)",
		"[:]":     "list_slice($1, CASE WHEN $2 < 1 THEN 1 ELSE $2 END, CASE WHEN $3 < 0 THEN 0 ELSE $3 END)",

		"||(T[],T[]) array_cat":   "CASE WHEN $1 IS NULL THEN $2 ELSE list_concat($1, $2) END",
		"||(T[],T) array_append":  "list_concat($1, [$2])",
		"||(T,T[]) array_prepend": "list_concat([$1], $2)",

		"@>": "list_has_all($1, $2) AND ($1 IS NULL OR list_count($2) = len($2))",
		"<@": "list_has_all($2, $1) AND ($2 IS NULL OR list_count($1) = len($1))",
		"&&": "list_has_any($1, $2)",

		"array_position":           "list_position($1, $2)",
		"array_length array_upper": "CASE WHEN $2 = 1 THEN nullif(len($1), 0) END",
		"array_lower":              "CASE WHEN $2 = 1 AND len($1) > 0 THEN 1 END",
	})
}
