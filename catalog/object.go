package catalog

import (
	"cmp"
	"time"
)

// Kind is a sort of object, as errors and the history call it.
type Kind string

// The kinds.
const (
	DatabaseKind Kind = "database"
	SchemaKind   Kind = "schema"
	TableKind    Kind = "table"
	ViewKind     Kind = "view"
	IndexKind    Kind = "index"
	FunctionKind Kind = "function"
	RoleKind     Kind = "role"
	RuleKind     Kind = "rule"
	ServerKind   Kind = "foreign server"
)

// The objects that every catalog has.
const (
	// DefaultDatabase holds the tables that are found in the lake.
	DefaultDatabase = "lake"
	// Administrator is the role that may do anything, and owns whatever nobody made.
	Administrator = "dowser"
)

// Key names an object. A role has only a Name, a database only a Database, a rule both, and a schema those and its Schema.
type Key struct {
	Kind                   Kind
	Database, Schema, Name string
	// Variant tells namesakes apart: it is an index's ID, or a function's argument types.
	Variant string
}

func (k Key) compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Database, o.Database), cmp.Compare(k.Schema, o.Schema), cmp.Compare(k.Name, o.Name), cmp.Compare(k.Variant, o.Variant))
}

// OwnName returns the last part of the name.
func (k Key) OwnName() string { return cmp.Or(k.Name, k.Schema, k.Database) }

// Object is a pointer to a Database, Schema, Table, View, Index, Function, Role, Rule or Server.
// One that a State returns must not be changed: change a Clone, and Put that.
type Object interface {
	Key() Key
	Common() *Meta
}

// Meta is what all objects have.
type Meta struct {
	// ID survives a rename and is never used again. It is zero until the object is stored.
	ID         int64             `json:"-"`
	Created    time.Time         `json:"created,omitzero"`
	Owner      string            `json:"owner,omitempty"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Grants     []Grant           `json:"grants,omitempty"`
	// Defaults are those of a database or a schema.
	Defaults []Default `json:"defaults,omitempty"`
}

// Common implements Object.
func (m *Meta) Common() *Meta { return m }

// newObject returns an empty object of a kind, or nil.
func newObject(kind Kind) Object {
	switch kind {
	case DatabaseKind:
		return &Database{}
	case SchemaKind:
		return &Schema{}
	case TableKind:
		return &Table{}
	case ViewKind:
		return &View{}
	case IndexKind:
		return &Index{}
	case FunctionKind:
		return &Function{}
	case RoleKind:
		return &Role{}
	case RuleKind:
		return &Rule{}
	case ServerKind:
		return &Server{}
	}
	return nil
}
