package footer

import (
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// FieldID is what a table format knows a file's field by.
type FieldID struct {
	// Name is as the file spells it.
	Name string
	// ID is zero if the file gives none.
	ID int32
	// Children has an entry for each of the Fields of the field's type.
	Children []FieldID
	// Bare is set on the element of a list of an older layout that is the only field of a struct, and is read without it.
	Bare bool
	// Int96 is set on a field of that physical type.
	Int96 bool
}

func idsOf(nodes []*node) []FieldID {
	ids := make([]FieldID, len(nodes))
	for i, n := range nodes {
		ids[i] = FieldID{Name: n.Name, ID: n.FieldID, Children: n.childIDs(), Int96: n.isInt96()}
	}
	return ids
}

func (n *node) isInt96() bool { return n.Type.Valid && n.Type.V == format.Int96 }

// childIDs takes the same turns as sqlType and itemType.
func (n *node) childIDs() []FieldID {
	var ids []FieldID
	switch {
	case n.repeated() && n.is(deprecated.MapKeyValue):
		return idsOf(n.children)
	case len(n.children) == 1 && n.is(deprecated.Map):
		ids = idsOf(n.children[0].children)
	case len(n.children) == 1 && (n.is(deprecated.List) || n.repeated()):
		only := idsOf(n.children)[0]
		if n.repeated() {
			// These are the names by which Parquet's rules for older lists know a struct.
			only.Bare = n.Name == "array" || strings.HasSuffix(n.Name, "_tuple")
			return []FieldID{only}
		}
		return only.Children
	default:
		ids = idsOf(n.children)
	}
	if n.repeated() {
		return []FieldID{{Children: ids, Int96: n.isInt96()}}
	}
	return ids
}
