package parser

import "strings"

const (
	space         = " \t\n\r\f\v"
	operatorBytes = "+-*/<>=~!@#%^&|`?"
)

type tokenKind uint8

const (
	// symbol is an operator, punctuation, or a number in any form but the plainest.
	symbol tokenKind = iota
	// word is a keyword, or a name with its quotes if it has any.
	word
	number
	quoted
)

// token is a piece of a query. Tokens only have to be good enough for Abstract, whose guess the grammar checks.
type token struct {
	kind tokenKind
	text string
	// at is its place in the query.
	at int
}

// is reports whether the token is one of some keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if len(text) == len(t.text) && strings.EqualFold(text, t.text) {
			return true
		}
	}
	return false
}

func (t token) isLiteral() bool { return t.kind == number || t.kind == quoted }

func (t token) literal() Literal {
	if t.kind == quoted {
		return Literal{Text: strings.ReplaceAll(t.text[1:len(t.text)-1], "''", "'"), Quoted: true}
	}
	return Literal{Text: t.text}
}

// appendTokens splits text that has no backslash or dollar sign. It fails if a quote or a comment is left open.
func appendTokens(tokens []token, sql string) ([]token, bool) {
	for at := 0; at < len(sql); {
		rest := sql[at:]
		length := blankLength(rest)
		if length == 0 {
			var kind tokenKind
			kind, length = nextToken(rest)
			tokens = append(tokens, token{kind, rest[:max(length, 0)], at})
		}
		if length < 0 {
			return nil, false
		}
		at += length
	}
	return tokens, true
}

// blankLength returns the length of the space or comment that text starts with, or -1 if it has no end.
func blankLength(text string) int {
	switch {
	case text[0] == ' ' || text[0] >= '\t' && text[0] <= '\r':
		return 1
	case strings.HasPrefix(text, "--"):
		return span(text, 0, func(c byte) bool { return c != '\n' && c != '\r' })
	case !strings.HasPrefix(text, "/*"):
		return 0
	}
	for i, depth := 2, 1; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// nextToken returns the kind and length of the token that text starts with, or -1 if it has no end.
func nextToken(text string) (tokenKind, int) {
	switch c := text[0]; {
	case c == '\'':
		return quoted, quotedLength(text)
	case c == '"':
		return word, quotedLength(text)
	case isDigit(c) || c == '-' && len(text) > 1 && isDigit(text[1]):
		end := span(text, 1, isDigit)
		if end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]) {
			end = span(text, end+1, isDigit)
		}
		if longer := span(text, end, func(c byte) bool { return isWordByte(c) || c == '.' }); longer > end {
			return symbol, longer
		}
		return number, end
	case isWordByte(c):
		return word, span(text, 1, isWordByte)
	case !isOperatorByte(c):
		return symbol, 1
	}
	end := 1
	for end < len(text) && isOperatorByte(text[end]) && blankLength(text[end:]) == 0 {
		end++
	}
	// In k=-1 the minus is the number's, but !=- is one operator.
	if end > 1 && text[end-1] == '-' && strings.Trim(text[:end-1], "<>=") == "" {
		end--
	}
	return symbol, end
}

func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			if i++; i == len(text) || text[i] != text[0] {
				return i
			}
		}
	}
	return -1
}

// span returns the first place from start on whose byte fails a test, or the text's length.
func span(text string, start int, test func(byte) bool) int {
	for start < len(text) && test(text[start]) {
		start++
	}
	return start
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}

func isOperatorByte(c byte) bool { return strings.IndexByte(operatorBytes, c) >= 0 }
