package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

// LikeEscape rewrites a LIKE pattern that has its own escape character, or
// none, as one that escapes with backslash.
func LikeEscape(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", types.Errorf(types.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped:
			out.WriteRune(r)
			escaped = false
		case string(r) == escape:
			out.WriteByte('\\')
			escaped = true
		case r == '\\':
			out.WriteString(`\\`)
		default:
			out.WriteRune(r)
		}
	}
	return out.String(), nil
}
