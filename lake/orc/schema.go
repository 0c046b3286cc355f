package orc

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

const maxDepth = 100

// The fields of a Type, and those of its kinds that take more than a name.
const (
	typeKind, typeSubtypes, typeFieldNames, typePrecision, typeScale = 1, 2, 3, 5, 6
	listKind, mapKind, structKind, unionKind, decimalKind            = 10, 11, 12, 13, 14
)

// hiveScale is the scale that Hive gives to a decimal without a precision.
const hiveScale = 18

var scalars = map[uint64]types.Kind{
	0: types.Bool, 1: types.Int2, 2: types.Int2, 3: types.Int4, 4: types.Int8, 5: types.Float4, 6: types.Float8,
	7: types.Text, 8: types.Bytea, 9: types.Timestamp, 15: types.Date, 16: types.Text, 17: types.Text, 18: types.TimestampTZ,
}

// typeList is a file's tree of types, in which each parent comes before its children.
type typeList struct {
	encoded [][]byte
	// next is the place of the first type that has not been read.
	next uint64
}

func (l *typeList) read(place uint64, depth int) (none types.Type, _ error) {
	if place != l.next || place >= uint64(len(l.encoded)) {
		return none, damaged("its types do not form a tree")
	} else if depth > maxDepth {
		return none, types.Errorf(types.ProgramLimitExceeded, "its types are nested more than %d deep", maxDepth)
	}
	l.next++
	m, err := parseMessage(l.encoded[place])
	if err != nil {
		return none, err
	}
	subtypes, err := m.list(typeSubtypes)
	if err != nil {
		return none, err
	}
	var fields []types.Field
	for _, subtype := range subtypes {
		t, err := l.read(subtype, depth+1)
		if err != nil {
			return none, err
		}
		fields = append(fields, types.Field{Type: t})
	}
	return typeOf(m, fields)
}

func typeOf(m message, fields []types.Field) (none types.Type, _ error) {
	kind, names := m.number(typeKind), m.strings[typeFieldNames]
	scalar, isScalar := scalars[kind]
	switch precision, scale := m.number(typePrecision), m.number(typeScale); {
	case isScalar:
		return types.Of(scalar), nil
	case kind == decimalKind && precision == 0:
		return types.NumericOf(types.MaxPrecision, hiveScale), nil
	case kind == decimalKind && precision <= types.MaxPrecision && scale <= precision:
		return types.NumericOf(int(precision), int(scale)), nil
	case kind == listKind && len(fields) == 1:
		return types.ArrayOf(fields[0].Type), nil
	case kind == mapKind && len(fields) == 2:
		return types.MapOf(fields[0].Type, fields[1].Type), nil
	case kind == structKind && len(fields) == len(names):
		for i, name := range names {
			if fields[i].Name = string(name); !utf8.Valid(name) || strings.Contains(fields[i].Name, "\x00") {
				return none, damaged("the name of a column is not text")
			}
		}
		return types.StructOf(fields...), nil
	case kind == unionKind:
		for i := range fields {
			fields[i].Name = fmt.Sprint("field", i)
		}
		return types.StructOf(append([]types.Field{{Name: "tag", Type: types.Of(types.Int2)}}, fields...)...), nil
	case kind <= decimalKind:
		return none, damaged("a type has the wrong parts")
	}
	return none, types.Errorf(types.FeatureNotSupported, "ORC type %d is not supported", kind)
}
