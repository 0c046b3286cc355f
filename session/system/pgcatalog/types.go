package pgcatalog

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

type pgType = *model.Type

var preferredTypes = []string{"bool", "text", "oid", "float8", "timestamptz", "interval"}

func init() {
	serve("pg_type", fixed(model.Types...), model.Cells[pgType]{
		"oid":            func(t pgType) value { return oid(t.OID) },
		"typname":        func(t pgType) value { return name(t.Name) },
		"typlen":         func(t pgType) value { return model.Int(t.Size) },
		"typcategory":    func(t pgType) value { return model.Text(t.Category) },
		"typispreferred": func(t pgType) value { return types.NewBool(slices.Contains(preferredTypes, t.Name)) },
		"typdelim":       func(pgType) value { return model.Text(",") },
		"typelem":        func(t pgType) value { return oid(t.Elem) },
		"typarray":       func(t pgType) value { return oid(t.Array) },
		"typcollation":   func(t pgType) value { return oid(t.Collation) },
		"typtype":        typeKind,
		"typbyval":       isByValue,
		"typalign":       alignment,
		"typstorage":     storage,
		"typinput":       ioFunction("in"),
		"typoutput":      ioFunction("out"),
		"typreceive":     ioFunction("recv"),
		"typsend":        ioFunction("send"),
	})
	define(builtin.Scalar, "format_type", "oid, int4 -> text", model.Function{SeesNull: true, Call: formatType})
	function("pg_type_is_visible", "oid -> bool", func(_ *model.Model, args []value) value {
		return trueOrNull(model.TypeOf(oidOf(args[0])) != nil)
	})
}

func trueOrNull(exists bool) value {
	if exists {
		return types.NewBool(true)
	}
	return types.Null
}

func formatType(_ *model.Model, args []value) (value, error) {
	switch t := model.TypeOf(oidOf(args[0])); {
	case args[0].IsNull():
		return types.Null, nil
	case oidOf(args[0]) == 0:
		return model.Text("-"), nil
	case t == nil:
		return model.Text("???"), nil
	case args[1].IsNull():
		return model.Text(t.SQLName), nil
	default:
		return model.Text(t.Format(int32(args[1].Int()))), nil
	}
}

func typeKind(t pgType) value {
	if t.Category == "P" || t.Category == "X" {
		return model.Text("p")
	}
	return model.Text("b")
}

func isByValue(t pgType) value { return types.NewBool(t.Size > 0 && t.Size <= 8) }

func alignment(t pgType) value {
	if strings.HasPrefix(t.Name, "_") && alignment(model.TypeOf(t.Elem)).Str() == "d" {
		return model.Text("d")
	}
	switch {
	case t.Size == 1, t.Size == -2, t.Name == "name", t.Name == "uuid":
		return model.Text("c")
	case t.Size == 2:
		return model.Text("s")
	case t.Size >= 8, t.Size == -1 && t.Category == "P":
		return model.Text("d")
	}
	return model.Text("i")
}

func storage(t pgType) value {
	switch {
	case t.Name == "numeric":
		return model.Text("m")
	case t.Size == -1 && !strings.HasSuffix(t.Name, "vector"):
		return model.Text("x")
	}
	return model.Text("p")
}

func ioFunction(suffix string) func(pgType) value {
	return func(t pgType) value {
		if i := slices.IndexFunc(Procedures(), func(p model.Procedure) bool { return p.Name == t.IO+suffix }); i >= 0 {
			return types.NewReference(types.Regproc, Procedures()[i].OID, t.IO+suffix)
		}
		return types.NewReference(types.Regproc, 0, "-")
	}
}
