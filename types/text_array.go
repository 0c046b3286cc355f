package types

import (
	"bytes"
	"strings"
	"time"
)

func appendArray(buf []byte, items []Value, elem Type, zone *time.Location) []byte {
	buf = append(buf, '{')
	for i, item := range items {
		if i > 0 {
			buf = append(buf, ',')
		}
		if item.IsNull() {
			buf = append(buf, "NULL"...)
			continue
		}
		start := len(buf)
		buf = AppendText(buf, item, elem, zone)
		text := buf[start:]
		if len(text) == 0 || bytes.ContainsAny(text, `{},"\`+whitespace) || bytes.EqualFold(text, []byte("null")) {
			buf = appendQuotedElement(buf[:start], string(text))
		}
	}
	return append(buf, '}')
}

func appendQuotedElement(buf []byte, text string) []byte {
	buf = append(buf, '"')
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' {
			buf = append(buf, '\\')
		}
		buf = append(buf, text[i])
	}
	return append(buf, '"')
}

var recordEscapes = strings.NewReplacer(`"`, `""`, `\`, `\\`)

func appendRecord(buf []byte, items []Value, t Type, zone *time.Location) []byte {
	buf = append(buf, '(')
	for i, item := range items {
		if i > 0 {
			buf = append(buf, ',')
		}
		if item.IsNull() {
			continue
		}
		text := string(AppendText(nil, item, t.Fields[i].Type, zone))
		if text == "" || strings.ContainsAny(text, `(),"\`+whitespace) {
			text = `"` + recordEscapes.Replace(text) + `"`
		}
		buf = append(buf, text...)
	}
	return append(buf, ')')
}

// arrayInput reads an array literal from left to right.
type arrayInput struct {
	whole, rest string
	zone        *time.Location
}

func parseArray(text string, elem Type, zone *time.Location) (Value, error) {
	in := arrayInput{whole: text, rest: text, zone: zone}
	if in.peek() == '[' {
		return Null, Errorf(FeatureNotSupported, "array literals with explicit bounds are not supported")
	}
	v, err := in.array(elem)
	if err == nil && in.peek() != 0 {
		return Null, in.malformed()
	}
	return v, err
}

func (in *arrayInput) malformed() error {
	return Errorf(InvalidTextRepresentation, `malformed array literal: "%s"`, in.whole)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (in *arrayInput) peek() byte {
	if in.rest = strings.TrimLeft(in.rest, whitespace); in.rest == "" {
		return 0
	}
	return in.rest[0]
}

func (in *arrayInput) accept(c byte) bool {
	if in.peek() != c {
		return false
	}
	in.rest = in.rest[1:]
	return true
}

func (in *arrayInput) array(elem Type) (Value, error) {
	if !in.accept('{') {
		return Null, in.malformed()
	}
	var items []Value
	for !in.accept('}') {
		if len(items) > 0 && !in.accept(',') {
			return Null, in.malformed()
		}
		item, err := in.element(elem)
		if err != nil {
			return Null, err
		}
		items = append(items, item)
	}
	return NewNested(Array, items), nil
}

func (in *arrayInput) element(elem Type) (Value, error) {
	if in.peek() == '{' {
		if elem.Kind != Array {
			return Null, Errorf(FeatureNotSupported, "multidimensional array literals are not supported")
		}
		return in.array(elem.Elem())
	}
	quoted, ends := in.accept('"'), `,{}"`
	if quoted {
		ends = `"`
	}
	var text []byte
	protected := 0 // White space before this place was escaped, and stays.
	for in.rest != "" && strings.IndexByte(ends, in.rest[0]) < 0 {
		if in.rest[0] == '\\' && len(in.rest) > 1 {
			in.rest, protected = in.rest[1:], len(text)+1
		}
		text, in.rest = append(text, in.rest[0]), in.rest[1:]
	}
	if !quoted {
		text = text[:max(protected, len(bytes.TrimRight(text, whitespace)))]
	}
	switch {
	case quoted && !in.accept('"'), !quoted && len(text) == 0:
		return Null, in.malformed()
	case !quoted && protected == 0 && bytes.EqualFold(text, []byte("null")):
		return Null, nil
	}
	return Parse(string(text), elem, in.zone)
}
