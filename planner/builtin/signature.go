// Package builtin lists the functions and operators that queries may call, and
// picks among overloads as Postgres does. Whatever is not listed here cannot
// reach the engine.
//
// A signature is written "params -> result", with Postgres's short type names
// and these patterns:
//
//	numeric   as a parameter, any decimal; as a result, one with no fixed scale
//	T, T[]    one type common to all such parameters, and arrays of it
//	any       any type, left as it is
//	text...   the last parameter may repeat
//	(a: text) as a result, a row with named columns
//	$1        as a result, the first argument's type
//	scaled    as a result, a decimal whose digits the binder works out
package builtin

import (
	"maps"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// Class says where a function may be used.
type Class uint8

// The classes of function.
const (
	Scalar Class = iota
	// Volatile is a scalar function that may answer differently each time.
	Volatile
	Aggregate
	// OrderedSet is an aggregate whose last parameter is given by WITHIN GROUP.
	OrderedSet
	Window
	// SetReturning is listed with an array result, whose elements are the rows.
	SetReturning
)

// Signature is one overload of a function or operator.
type Signature struct {
	Name  string
	Class Class
	// Overload is the parameter list as it is written in the tables.
	Overload string
	params   []pattern
	variadic bool
	result   pattern
}

type shape uint8

const (
	concrete shape = iota
	element
	array
	anything
	first
	scaled
)

type pattern struct {
	shape shape
	typ   types.Type
}

// table gives each name, or several names divided by spaces, its overloads.
type table map[string][]string

var signatures = map[string][]*Signature{}

func define(class Class, t table) {
	for _, names := range slices.Sorted(maps.Keys(t)) {
		for name := range strings.FieldsSeq(names) {
			for _, text := range t[names] {
				signatures[name] = append(signatures[name], parseSignature(name, class, text))
			}
		}
	}
}

// each writes a signature once for each type, in place of the letter X.
func each(typeNames, signature string) []string {
	var all []string
	for name := range strings.FieldsSeq(typeNames) {
		all = append(all, strings.ReplaceAll(signature, "X", name))
	}
	return all
}

func parseSignature(name string, class Class, text string) *Signature {
	params, result, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "->")
	s := &Signature{Name: name, Class: class, Overload: params, result: parsePattern(result)}
	if s.result.typ.Kind == types.Numeric {
		s.result.typ = types.Of(types.Quotient)
	}
	params, s.variadic = strings.CutSuffix(params, "...")
	if params != "" {
		for param := range strings.SplitSeq(params, ",") {
			s.params = append(s.params, parsePattern(param))
		}
	}
	return s
}

func parsePattern(text string) pattern {
	shapes := map[string]shape{"T": element, "T[]": array, "any": anything, "$1": first, "scaled": scaled}
	if shape, ok := shapes[text]; ok {
		return pattern{shape: shape}
	}
	if name, isArray := strings.CutSuffix(text, "[]"); isArray {
		return pattern{typ: types.ArrayOf(parsePattern(name).typ)}
	}
	if list, isRow := strings.CutPrefix(text, "("); isRow {
		row := types.Type{Kind: types.Struct, Record: true}
		for column := range strings.SplitSeq(strings.TrimSuffix(list, ")"), ",") {
			name, typeName, _ := strings.Cut(column, ":")
			row.Fields = append(row.Fields, types.Field{Name: name, Type: parsePattern(typeName).typ})
		}
		return pattern{typ: row}
	}
	t, ok := types.Named(text)
	if !ok {
		panic("builtin: no type " + text)
	}
	return pattern{typ: t}
}

// All returns every signature, in order of name.
func All() []*Signature {
	var all []*Signature
	for _, name := range slices.Sorted(maps.Keys(signatures)) {
		all = append(all, signatures[name]...)
	}
	return all
}

// ClassOf returns the class that all overloads of a name share.
func ClassOf(name string) (Class, bool) {
	if overloads := signatures[name]; len(overloads) > 0 {
		return overloads[0].Class, true
	}
	return Scalar, false
}

// IsVariadic reports whether an overload of a name repeats its last parameter.
func IsVariadic(name string) bool {
	return slices.ContainsFunc(signatures[name], func(s *Signature) bool { return s.variadic })
}
