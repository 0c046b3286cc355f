package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// Type is a row of pg_type.
type Type struct {
	OID  uint32
	Name string
	// SQLName is how SQL spells the type, as in "character varying[]".
	SQLName string
	Size    int16
	// Category is pg_type.typcategory.
	Category string
	// Elem and Array are the OIDs of the type's elements and of the array of it, or zero.
	Elem, Array uint32
	Collation   uint32
	// IO opens the names of the type's input and output functions, as "int4" does int4recv.
	IO string
}

// The OIDs of the collations that types have.
const (
	DefaultCollationOID = 100
	CCollationOID       = 950
)

// Types holds every type, in order of OID.
var Types = listTypes()

func listTypes() []*Type {
	all := []*Type{
		{OID: 2249, Name: "record", SQLName: "record", Size: -1, Category: "P", IO: "record_"},
		{OID: 2275, Name: "cstring", SQLName: "cstring", Size: -2, Category: "P", IO: "cstring_"},
		{OID: 2276, Name: "any", SQLName: `"any"`, Size: 4, Category: "P"},
		{OID: 2277, Name: "anyarray", SQLName: "anyarray", Size: -1, Category: "P", IO: "anyarray_"},
		{OID: 2279, Name: "trigger", SQLName: "trigger", Size: 4, Category: "P"},
		{OID: 2281, Name: "internal", SQLName: "internal", Size: 8, Category: "P"},
		{OID: 2283, Name: "anyelement", SQLName: "anyelement", Size: 4, Category: "P"},
	}
	for _, t := range types.All() {
		row := &Type{OID: t.OID(), Name: t.ShortName(), SQLName: t.String(), Size: t.Size(), Category: category(t.Kind), IO: ioPrefix(t)}
		if t.Kind == types.Array {
			row.Elem, t = t.Elem().OID(), t.Elem()
		} else if array, ok := types.Named("_" + row.Name); ok {
			row.Array = array.OID()
		}
		switch t.Kind {
		case types.Text, types.Varchar, types.Char, types.NodeTree:
			row.Collation = DefaultCollationOID
		case types.Name:
			row.Collation = CCollationOID
		}
		all = append(all, row)
	}
	slices.SortFunc(all, func(a, b *Type) int { return cmp.Compare(a.OID, b.OID) })
	return all
}

func category(k types.Kind) string {
	switch {
	case k.IsNumber(), k == types.OID, k.IsReference():
		return "N"
	case k >= types.Text && k <= types.Name:
		return "S"
	case k >= types.Date && k <= types.TimestampTZ:
		return "D"
	}
	return cmp.Or(map[types.Kind]string{
		types.Array: "A", types.Bool: "B", types.Void: "P", types.Interval: "T", types.Unknown: "X", types.Letter: "Z", types.NodeTree: "Z",
	}[k], "U")
}

func ioPrefix(t types.Type) string {
	switch k := t.Kind; {
	case k == types.Array && !t.Vector:
		return "array_"
	case k >= types.Date && k <= types.JSONB, k == types.Numeric, k == types.NodeTree, k == types.Void:
		return t.ShortName() + "_"
	}
	return t.ShortName()
}

// TypeOf returns the type with an OID, or nil.
func TypeOf(oid uint32) *Type {
	if i, ok := slices.BinarySearchFunc(Types, oid, func(t *Type, oid uint32) int { return cmp.Compare(t.OID, oid) }); ok {
		return Types[i]
	}
	return nil
}

// TypeNamed returns the type with a name in pg_type, or nil.
func TypeNamed(name string) *Type { return first(Types, func(t *Type) bool { return t.Name == name }) }

// Format spells the type with a modifier, which is -1 for none.
func (t *Type) Format(modifier int32) string {
	const header = 4
	switch base, zone, _ := strings.Cut(t.SQLName, " with"); {
	case strings.HasPrefix(t.Name, "_"):
		return TypeOf(t.Elem).Format(modifier) + "[]"
	case t.Name == "bpchar" && modifier < 0:
		return t.Name
	case modifier < 0:
	case t.Name == "numeric" && modifier >= header:
		return fmt.Sprintf("numeric(%d,%d)", (modifier-header)>>16, int16(modifier-header))
	case (t.Name == "bpchar" || t.Name == "varchar") && modifier > header:
		return fmt.Sprintf("%s(%d)", t.SQLName, modifier-header)
	case zone != "":
		return fmt.Sprintf("%s(%d) with%s", base, modifier, zone)
	}
	return t.SQLName
}
