package text

import (
	"encoding/json"
	"strings"
)

// parser reads one JSON value, whose depth has been checked. It stands in for
// encoding/json, which refuses the NaN and Infinity that Python writes, and
// keeps the order and the repeats of keys only token by token, at a fraction of the speed.
type parser struct {
	text string
	at   int
	// open holds the items of unfinished objects and arrays, and closed those of finished ones.
	open, closed []value
}

// parse returns a value that lasts until the next call. If it fails, at is where.
func (p *parser) parse(text string) (value, bool) {
	p.text, p.at, p.open, p.closed = text, 0, p.open[:0], p.closed[:0]
	return p.value()
}

// peek returns the next byte that is not a space, or zero at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) value() (value, bool) {
	switch p.peek() {
	case '{':
		return p.container(jsonObject, '}')
	case '[':
		return p.container(jsonArray, ']')
	case '"':
		text, ok := p.string()
		return value{form: jsonString, text: text}, ok
	}
	end := p.at
	for end < len(p.text) && p.text[end] > ' ' && p.text[end] != ',' && p.text[end] != '}' && p.text[end] != ']' {
		end++
	}
	v := value{form: jsonLiteral, text: p.text[p.at:end]}
	switch v.text {
	case "null":
		v = value{}
	case "true", "false", "NaN", "Infinity", "-Infinity":
	default:
		if !isJSONNumber(v.text) {
			return v, false
		}
	}
	p.at = end
	return v, true
}

func (p *parser) container(f form, closer byte) (value, bool) {
	start, first := p.at, len(p.open)
	for p.at++; !p.accept(closer); {
		var key string
		if f == jsonObject {
			var ok bool
			if key, ok = p.string(); !ok || !p.accept(':') {
				return value{}, false
			}
		}
		item, ok := p.value()
		if !ok || !p.accept(',') && p.peek() != closer {
			return value{}, false
		}
		item.key = key
		p.open = append(p.open, item)
	}
	from := len(p.closed)
	p.closed, p.open = append(p.closed, p.open[first:]...), p.open[:first]
	return value{form: f, text: p.text[start:p.at], items: p.closed[from:]}, true
}

func (p *parser) string() (string, bool) {
	if p.peek() != '"' {
		return "", false
	}
	escapes := false
	for i := p.at + 1; i < len(p.text); i++ {
		switch p.text[i] {
		case '\\':
			escapes = true
			i++
		case '"':
			text, ok := p.text[p.at+1:i], true
			if escapes {
				text, ok = unescape(p.text[p.at : i+1])
			}
			if ok {
				p.at = i + 1
			}
			return text, ok
		}
	}
	return "", false
}

func unescape(quoted string) (text string, ok bool) {
	err := json.Unmarshal([]byte(quoted), &text)
	return text, err == nil
}

func isJSONNumber(s string) bool {
	whole, rest := cutDigits(strings.TrimPrefix(s, "-"))
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		if _, rest = cutDigits(after); rest == after {
			return false
		}
	}
	_, ok := readExponent(rest)
	return ok
}
