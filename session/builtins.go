package session

import (
	"maps"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
)

// builtinRoutines describes Dowser's own procedures and functions, with their grants. A procedure has no Result.
func builtinRoutines(state *catalog.State, database string) (all []*catalog.Function) {
	describe := func(name, result string) *catalog.Function {
		f := catalog.Clone(state.Builtin(database, name))
		f.Language, f.Body, f.Result = "internal", name, result
		all = append(all, f)
		return f
	}
	for _, name := range slices.Sorted(maps.Keys(procedures)) {
		f := describe(name, "")
		for _, p := range procedures[name].parameters {
			f.Parameters = append(f.Parameters, catalog.Column{Name: p.name, Type: bind.Spelling(p.sqlType())})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tableFunctions)) {
		f := describe(name, "record")
		for _, p := range tableFunctions[name].params {
			f.Parameters = append(f.Parameters, catalog.Column{Name: p.Name, Type: bind.Spelling(p.Type)})
		}
	}
	return all
}
