package pgfunc

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// document is valid JSON with no space around it. It is taken apart one level
// at a time, so the parts keep their own spelling, as json requires.
type document string

const (
	emptyArray  document = "[]"
	emptyObject document = "{}"
)

// member is an element of an array, or a quoted key and its value.
type member struct{ key, value document }

func (d document) isArray() bool  { return d[0] == '[' }
func (d document) isObject() bool { return d[0] == '{' }
func (d document) isString() bool { return d[0] == '"' }
func (d document) isScalar() bool { return !d.isArray() && !d.isObject() }

func (d document) value() types.Value { return types.NewText(string(d)) }

func (d document) kind() string {
	switch d[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// unquoted returns the text of a string.
func (d document) unquoted() string {
	s := string(d[1 : len(d)-1])
	if strings.Contains(s, `\`) {
		_ = json.Unmarshal([]byte(d), &s) // A document is valid.
	}
	return s
}

// members returns what a container holds, and nothing for a scalar.
func (d document) members() []member {
	if d.isScalar() {
		return nil
	}
	var members []member
	var key document
	start, depth := 1, 0
	cut := func(end int) document {
		part := strings.TrimSpace(string(d[start:end]))
		start = end + 1
		return document(part)
	}
	for i := 1; i < len(d); i++ {
		switch c := d[i]; {
		case c == '"':
			for i++; d[i] != '"'; i++ {
				if d[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth > 0:
			if c == ']' || c == '}' {
				depth--
			}
		case c == ':':
			key = cut(i)
		case c == ',' || i == len(d)-1:
			if value := cut(i); value != "" {
				members = append(members, member{key, value})
			}
		}
	}
	return members
}

// holding returns a container of d's kind with other members.
func (d document) holding(members []member, comma, colon string) document {
	parts := make([]string, len(members))
	for i, m := range members {
		if parts[i] = string(m.value); d.isObject() {
			parts[i] = string(m.key) + colon + parts[i]
		}
	}
	return d[:1] + document(strings.Join(parts, comma)) + d[len(d)-1:]
}

// lastWithKey returns the place of a key among an object's members, or -1.
func lastWithKey(members []member, key string) int {
	for i, m := range slices.Backward(members) {
		if m.key.unquoted() == key {
			return i
		}
	}
	return -1
}
