package emit

func init() {
	define(map[string]string{
		"lower upper reverse md5 ltrim rtrim left right repeat lpad rpad replace translate": same,
		"concat strpos starts_with split_part chr ascii length octet_length":                same,

		"||":                           "$1 || $2",
		"btrim/1":                      "trim($1, ' ')",
		"btrim/2":                      "trim($1, $2)",
		"ltrim/1 rtrim/1":              "$name($1, ' ')",
		"lpad/2 rpad/2":                "$name($1, $2, ' ')",
		"char_length character_length": "length($1)",
		"length(bytea)":                "octet_length($1)",
		"octet_length(text)":           "strlen($1)",
		"position":                     "strpos($1, $2)",
		"^@":                           "starts_with($1, $2)",
		"like_escape":                  "dowser_like_escape($1, $2)",

		// The engine counts a negative start from the end.
		"substr/2 substring/2": "substr($1, CASE WHEN $2 < 1 THEN 1 ELSE $2 END)",
		"substr/3 substring/3": "substr($1, CASE WHEN $2 < 1 THEN 1 ELSE $2 END, CASE" +
			" WHEN $3 < 0 THEN error('DOWSER:22011:negative substring length not allowed')" +
			" WHEN $2 >= 1 THEN $3 WHEN $2 + $3 < 1 THEN 0 ELSE $2 + $3 - 1 END)",

		"~/2": "regexp_matches($1, $2, 's')",
		"~*":  "regexp_matches($1, $2, 'si')",
		"!~":  "NOT regexp_matches($1, $2, 's')",
		"!~*": "NOT regexp_matches($1, $2, 'si')",
	})
}
