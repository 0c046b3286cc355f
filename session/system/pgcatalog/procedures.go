package pgcatalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type procedure = model.Procedure

// Procedures lists the functions that queries may call, after the types' input
// and output functions, by whose names drivers know the types.
var Procedures = sync.OnceValue(func() []procedure {
	var all []procedure
	add := func(name string, class builtin.Class, params []string, result string) {
		p := procedure{OID: model.FirstProcedureOID + uint32(len(all)), Name: name, Class: class, Result: typeOrAny(result)}
		for _, param := range params {
			p.Params = append(p.Params, typeOrAny(param))
		}
		all = append(all, p)
	}
	addIO := func(prefix, typeName string) {
		add(prefix+"in", builtin.Scalar, []string{"cstring"}, typeName)
		add(prefix+"out", builtin.Scalar, []string{typeName}, "cstring")
		if typeName != "aclitem" {
			add(prefix+"recv", builtin.Scalar, []string{"internal"}, typeName)
			add(prefix+"send", builtin.Scalar, []string{typeName}, "bytea")
		}
	}
	addIO("array_", "anyarray")
	for _, t := range model.Types {
		if t.IO != "" && t.IO != "array_" {
			addIO(t.IO, t.Name)
		}
	}
	signatures := builtin.All()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for _, f := range functions[name] {
			signatures = append(signatures, f.Signature)
		}
	}
	for _, s := range signatures {
		// This leaves out operators, other schemas' functions, and casts to arrays.
		if params, result := s.TypeNames(); s.Name[0] >= 'a' && s.Name[0] <= 'z' && !strings.Contains(s.Name, ".") {
			add(s.Name, s.Class, params, result)
		}
	}
	return all
})

func typeOrAny(name string) *model.Type { return cmp.Or(model.TypeNamed(name), model.TypeNamed("any")) }

var procedureKinds = map[builtin.Class]string{builtin.Aggregate: "a", builtin.OrderedSet: "a", builtin.Window: "w"}

func init() {
	serve("pg_proc", (*model.Model).Procedures, model.Cells[procedure]{
		"oid":             func(p procedure) value { return oid(p.OID) },
		"proname":         func(p procedure) value { return name(p.Name) },
		"pronamespace":    func(p procedure) value { return oid(p.SchemaOID()) },
		"prolang":         func(p procedure) value { return oid(languageOIDs[recordOf(&p).Language]) },
		"proisstrict":     func(p procedure) value { return types.NewBool(recordOf(&p).Strict) },
		"pronargdefaults": func(p procedure) value { return model.Int(len(recordOf(&p).Defaults)) },
		"proowner":        procedureOwner,
		"proacl":          procedureACL,
		"proargnames":     parameterNames,
		"prosrc": func(p procedure) value {
			if recordOf(&p).Form != "" {
				return model.Text("")
			}
			return model.Text(p.Body())
		},
		"prokind":     procedureKind,
		"proretset":   func(p procedure) value { return types.NewBool(p.Class == builtin.SetReturning) },
		"pronargs":    func(p procedure) value { return model.Int(len(p.Params)) },
		"prorettype":  func(p procedure) value { return oid(p.Result.OID) },
		"proargtypes": func(p procedure) value { return model.List(p.Params, func(t pgType) value { return oid(t.OID) }) },
		"provolatile": func(p procedure) value {
			if p.Class == builtin.Volatile {
				return model.Text("v")
			}
			return model.Text(cmp.Or(recordOf(&p).Volatility, "volatile")[:1])
		},
	})
	ofProcedure("pg_function_is_visible", "oid -> bool", func(p *procedure) value { return types.NewBool(p.Visible()) })
	ofProcedure("pg_get_function_result", "oid -> text", func(p *procedure) value {
		if p.Called {
			return types.Null
		}
		if p.Class == builtin.SetReturning {
			return model.Text("SETOF " + p.Result.SQLName)
		}
		return model.Text(p.Result.SQLName)
	})
}

func procedureKind(p procedure) value {
	if p.Called {
		return model.Text("p")
	}
	return model.Text(cmp.Or(procedureKinds[p.Class], "f"))
}

func ofProcedure(names, signatures string, call func(*procedure) value) {
	function(names, signatures, func(m *model.Model, args []value) value {
		if p := m.Procedure(oidOf(args[0])); p != nil {
			return call(p)
		}
		return types.Null
	})
}
