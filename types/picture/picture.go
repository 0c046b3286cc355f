// Package picture prints and reads dates, times and numbers by the patterns of
// to_char, to_date, to_timestamp and to_number, such as YYYY-MM-DD and 9,999.99.
package picture

import (
	"strings"
	"unicode/utf8"
)

// token is a keyword with its modifiers, or else one character of plain text.
type token struct {
	// key is in capitals; text is as it was written.
	key, text string
	// trimmed is the prefix FM, and translated TM.
	trimmed, translated bool
	// ordinal is the suffix TH or th.
	ordinal string
}

// keywords lists spellings, longest first wherever one begins another. Each may be in lower case too.
func keywords(list string) []string { return strings.Fields(list + " " + strings.ToLower(list)) }

func cutAny(text string, prefixes ...string) (prefix, rest string) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return prefix, rest
		}
	}
	return "", text
}

// tokenize splits a pattern. Only those of dates have modifiers.
func tokenize(pattern string, known []string, modifiers bool) []token {
	var tokens []token
	for quoted := false; pattern != ""; {
		if pattern[0] == '"' {
			quoted, pattern = !quoted, pattern[1:]
			continue
		}
		var t token
		if !quoted {
			var prefix string
			if modifiers {
				prefix, pattern = cutAny(pattern, "FM", "fm", "TM", "tm")
			}
			t.trimmed, t.translated = strings.EqualFold(prefix, "FM"), strings.EqualFold(prefix, "TM")
			t.text, pattern = cutAny(pattern, known...)
		}
		switch t.key = strings.ToUpper(t.text); {
		case t.key != "" && modifiers:
			t.ordinal, pattern = cutAny(pattern, "TH", "th")
		case t.key == "":
			if len(pattern) > 1 && pattern[0] == '\\' && (quoted || pattern[1] == '"') {
				pattern = pattern[1:]
			}
			_, size := utf8.DecodeRuneInString(pattern)
			t.text, pattern = pattern[:size], pattern[size:]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// cased gives a word the case in which its keyword was written.
func cased(word, keyword string) string {
	switch keyword {
	case strings.ToUpper(keyword):
		return strings.ToUpper(word)
	case strings.ToLower(keyword):
		return strings.ToLower(word)
	}
	return word
}

// ordinalSuffix returns what follows the digits in 1st, 2nd and 11th.
func ordinalSuffix(digits, keyword string) string {
	suffix, last := "th", len(digits)-1
	if last >= 0 && digits[last] >= '1' && digits[last] <= '3' && (last == 0 || digits[last-1] != '1') {
		suffix = []string{"st", "nd", "rd"}[digits[last]-'1']
	}
	return cased(suffix, keyword)
}

// roman spells a number from 1 to 3999.
func roman(n int) string {
	var out strings.Builder
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, letters := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		out.WriteString(strings.Repeat(letters, n/values[i]))
		n %= values[i]
	}
	return out.String()
}

func padding(filler string, n int) string { return strings.Repeat(filler, max(n, 0)) }
