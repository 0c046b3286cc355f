package builtin

import "github.com/dowser/dowser/types"

// ExpandArray yields each element of an array as x, with its place as n. The binder gives its rows their type.
const ExpandArray = "information_schema._pg_expandarray"

func init() { define(SetReturning, table{ExpandArray: {"T[] -> T[]"}}) }

// NewSignature reads the signature of a function that is not listed here, because the server computes it.
func NewSignature(name string, class Class, text string) *Signature {
	return parseSignature(name, class, text)
}

// TypeNames returns the names in pg_type of the parameters and the result.
func (s *Signature) TypeNames() (params []string, result string) {
	for _, p := range s.params {
		params = append(params, p.typeName())
	}
	switch r := s.result; {
	case r.shape == first:
		return params, params[0]
	case s.Class == SetReturning && r.shape == array:
		return params, pattern{shape: element}.typeName()
	case s.Class == SetReturning && r.typ.Kind == types.Array:
		return params, r.typ.Elem().ShortName()
	}
	return params, s.result.typeName()
}

func (p pattern) typeName() string {
	switch p.shape {
	case concrete:
		return p.typ.ShortName()
	case element:
		return "anyelement"
	case array:
		return "anyarray"
	case scaled:
		return "numeric"
	}
	return "any"
}
