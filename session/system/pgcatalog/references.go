package pgcatalog

import (
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

func init() {
	for k := types.Regclass; k.IsReference(); k++ {
		typeName := k.String()
		convert := func(m *model.Model, args []value) (value, error) { return toReference(m, k, args[0]) }
		fallible(typeName, "any -> "+typeName, convert)
		fallible("_"+typeName, "T[] -> "+typeName+"[]", convert)
		function("to_"+typeName, "text -> "+typeName, func(m *model.Model, args []value) value {
			v, _ := toReference(m, k, args[0])
			return v
		})
	}
}

// toReference converts a name, an OID, a reference or an array of them. With an error the result is NULL.
func toReference(m *model.Model, k types.Kind, v value) (value, error) {
	var text string
	switch from := v.Kind(); {
	case v.IsNull():
		return v, nil
	case from == types.Array:
		items := make([]value, len(v.Items()))
		for i, item := range v.Items() {
			var err error
			if items[i], err = toReference(m, k, item); err != nil {
				return types.Null, err
			}
		}
		return types.NewNested(types.Array, items), nil
	case from.IsString():
		text = v.Str()
	case from.IsInteger(), from == types.OID:
		return m.Reference(k, oidOf(v)), nil
	case from == k:
		var resolved bool
		if _, text, resolved = v.Reference(); resolved {
			return v, nil
		}
	default:
		return types.Null, types.Errorf(types.CannotCoerce, "cannot cast type %s to %s", from, k)
	}
	found, err := m.Lookup(k, text)
	if err != nil {
		return types.Null, err
	}
	return m.Reference(k, found), nil
}
