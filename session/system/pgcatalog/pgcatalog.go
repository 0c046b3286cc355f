// Package pgcatalog serves pg_catalog: its relations, and its functions that
// look at the catalog or the session.
//
// relations.txt gives every relation its columns. A relation is empty unless
// some file here serves it with rows.
package pgcatalog

import (
	_ "embed"
	"strconv"
	"strings"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type value = types.Value

//go:embed relations.txt
var relationsText string

// served holds, by name, the relations that have rows.
var served = map[string]func(columns string) *model.Table{}

func serve[T any](name string, objects func(*model.Model) []T, cells model.Cells[T]) {
	served[name] = func(columns string) *model.Table {
		return model.Declare(model.PGCatalog, name, columns, objects, cells)
	}
}

// fixed lists objects that every statement sees alike.
func fixed[T any](objects ...T) func(*model.Model) []T {
	return func(*model.Model) []T { return objects }
}

// Tables returns the relations.
func Tables() []*model.Table {
	var tables []*model.Table
	for _, entry := range strings.Split(relationsText, "\n\n")[1:] {
		head, columns, _ := strings.Cut(entry, "\n")
		words := strings.Fields(head)
		table := model.Empty(model.PGCatalog, words[0], columns)
		if declare, ok := served[words[0]]; ok {
			table = declare(columns)
		}
		oid, _ := strconv.ParseUint(words[1], 10, 32)
		table.OID, table.Kind = uint32(oid), model.Kind(words[2])
		tables = append(tables, table)
	}
	return tables
}

var functions = map[string][]model.Function{}

// Functions returns the overloads of a function, if it is one of the catalog's.
func Functions(name string) []model.Function { return functions[name] }

// define adds functions. Names are divided by spaces, and signatures, which are as in package builtin, by semicolons.
func define(class builtin.Class, names, signatures string, f model.Function) {
	for name := range strings.FieldsSeq(names) {
		for signature := range strings.SplitSeq(signatures, ";") {
			f.Signature = builtin.NewSignature(name, class, signature)
			functions[name] = append(functions[name], f)
		}
	}
}

func fallible(names, signatures string, call func(*model.Model, []value) (value, error)) {
	define(builtin.Scalar, names, signatures, model.Function{Call: call})
}

func function(names, signatures string, call func(*model.Model, []value) value) {
	fallible(names, signatures, func(m *model.Model, args []value) (value, error) { return call(m, args), nil })
}

// constant adds functions whose answer does not depend on their arguments.
func constant(names, signatures string, answer value) {
	function(names, signatures, func(*model.Model, []value) value { return answer })
}

// setOf adds functions that return rows, each a struct with the given columns.
func setOf(names, params, columns string, rows func([]value) []value) {
	fields, _ := model.ParseColumns(columns)
	define(builtin.SetReturning, names, params+" -> any", model.Function{
		Columns: fields,
		Call: func(_ *model.Model, args []value) (value, error) {
			return types.NewNested(types.Array, rows(args)), nil
		},
	})
}

func row(fields ...value) value { return types.NewNested(types.Struct, fields) }

// oidOf returns the OID in a number or a resolved reference.
func oidOf(v value) uint32 {
	if v.Kind().IsReference() {
		oid, _, _ := v.Reference()
		return oid
	}
	return uint32(v.Int())
}

func oid(n uint32) value { return types.NewInt(types.OID, int64(n)) }

func name(s string) value { return types.NewString(types.Name, s) }

func textOrNull(s string) value {
	if s == "" {
		return types.Null
	}
	return types.NewText(s)
}
