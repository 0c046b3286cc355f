package explain

import (
	"encoding/json"
	"fmt"
	"strings"
)

// xmlItems names the members of lists. Those of other lists are Items.
var xmlItems = map[string]string{"Plans": "Plan", "Tables": "Table", "Candidates": "Candidate"}

var xmlText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#x0d;")

// xml prints what JSON does, in the shape of Postgres's XML: each key becomes an element, with dashes for spaces.
func (r report) xml() string {
	encoded, _ := json.Marshal(r) // It holds only text and finite numbers, so its tokens are sound too.
	tokens := json.NewDecoder(strings.NewReader(string(encoded)))
	tokens.UseNumber()
	out := lines{`<explain xmlns="http://www.postgresql.org/2009/explain">`}
	out.element(tokens, "Query", 2)
	return strings.Join(append(out, "</explain>"), "\n")
}

// element prints the next value of tokens.
func (l *lines) element(tokens *json.Decoder, key string, indent int) {
	name := strings.ReplaceAll(key, " ", "-")
	token, _ := tokens.Token()
	opening, nested := token.(json.Delim)
	if !nested {
		l.addf(indent, "<%s>%s</%s>", name, xmlText.Replace(strings.Map(xmlRune, fmt.Sprint(token))), name)
		return
	}
	l.addf(indent, "<%s>", name)
	for tokens.More() {
		member := xmlItems[key]
		if opening == '{' {
			token, _ := tokens.Token()
			member = fmt.Sprint(token)
		} else if member == "" {
			member = "Item"
		}
		l.element(tokens, member, indent+2)
	}
	_, _ = tokens.Token()
	l.addf(indent, "</%s>", name)
}

// xmlRune replaces the characters that XML cannot hold.
func xmlRune(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
		return '\uFFFD'
	}
	return r
}
