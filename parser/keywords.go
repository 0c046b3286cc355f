package parser

import (
	"regexp"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Keywords returns the words of the grammar, with their kinds.
var Keywords = sync.OnceValue(func() map[string]pg.KeywordKind {
	keywords := map[string]pg.KeywordKind{}
	for token := range pg.Token_value {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		if scan, err := pg.Scan(word); err == nil && scan.Tokens[0].KeywordKind != pg.KeywordKind_NO_KEYWORD {
			keywords[word] = scan.Tokens[0].KeywordKind
		}
	}
	return keywords
})

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// Quote returns a name as it must be typed.
func Quote(name string) string {
	if plainName.MatchString(name) && Keywords()[name] <= pg.KeywordKind_UNRESERVED_KEYWORD {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
