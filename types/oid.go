package types

import "slices"

// pgType is a row of Postgres's pg_type.
type pgType struct {
	name          string
	oid, arrayOID uint32
	size          int16
}

const variableSize = -1

// pgTypes gives each kind the type that clients see.
var pgTypes = [...]pgType{
	Unknown:     {"unknown", 705, 1009, -2},
	Bool:        {"bool", 16, 1000, 1},
	Int2:        {"int2", 21, 1005, 2},
	Int4:        {"int4", 23, 1007, 4},
	Int8:        {"int8", 20, 1016, 8},
	Numeric:     {"numeric", 1700, 1231, variableSize},
	Quotient:    {"numeric", 1700, 1231, variableSize},
	Float4:      {"float4", 700, 1021, 4},
	Float8:      {"float8", 701, 1022, 8},
	Text:        {"text", 25, 1009, variableSize},
	Varchar:     {"varchar", 1043, 1015, variableSize},
	Char:        {"bpchar", 1042, 1014, variableSize},
	Bytea:       {"bytea", 17, 1001, variableSize},
	Date:        {"date", 1082, 1182, 4},
	Time:        {"time", 1083, 1183, 8},
	Timestamp:   {"timestamp", 1114, 1115, 8},
	TimestampTZ: {"timestamptz", 1184, 1185, 8},
	Interval:    {"interval", 1186, 1187, 16},
	UUID:        {"uuid", 2950, 2951, 16},
	JSON:        {"json", 114, 199, variableSize},
	JSONB:       {"jsonb", 3802, 3807, variableSize},

	Name:         {"name", 19, 1003, 64},
	Letter:       {"char", 18, 1002, 1},
	NodeTree:     {"pg_node_tree", 194, 1009, variableSize},
	ACLItem:      {"aclitem", 1033, 1034, 16},
	Void:         {"void", 2278, 1009, 4},
	OID:          {"oid", 26, 1028, 4},
	XID:          {"xid", 28, 1011, 4},
	Regclass:     {"regclass", 2205, 2210, 4},
	Regtype:      {"regtype", 2206, 2211, 4},
	Regproc:      {"regproc", 24, 1008, 4},
	Regprocedure: {"regprocedure", 2202, 2207, 4},
	Regoperator:  {"regoperator", 2204, 2209, 4},
	Regnamespace: {"regnamespace", 4089, 4090, 4},
	Regrole:      {"regrole", 4096, 4097, 4},
}

// vectorOIDs is keyed by the kind of the elements.
var vectorOIDs = map[Kind]uint32{Int2: 22, OID: 30}

// Shown returns the type as clients see it. Postgres has no type for a struct
// or a map, nor for a list of lists that may be ragged, so those are jsonb.
func (t Type) Shown() Type {
	switch {
	case t.Kind == Struct, t.Kind == Map, t.Kind == Array && t.Elem().Kind == Array:
		return Of(JSONB)
	case t.Kind == Array && t.Elem().Kind.IsNested():
		return ArrayOf(Of(JSONB))
	}
	return t
}

// OID returns the type's number in pg_type.
func (t Type) OID() uint32 {
	if t.Vector {
		return vectorOIDs[t.Elem().Kind]
	}
	if t = t.Shown(); t.Kind == Array {
		return pgTypes[t.Elem().Kind].arrayOID
	}
	return pgTypes[t.Kind].oid
}

// ShortName returns the type's name in pg_type, such as int4 or _text.
func (t Type) ShortName() string {
	if t.Vector {
		return t.Elem().ShortName() + "vector"
	}
	if t = t.Shown(); t.Kind == Array {
		return "_" + t.Elem().ShortName()
	}
	return pgTypes[t.Kind].name
}

// Size returns pg_type.typlen, which is negative when values differ in size.
func (t Type) Size() int16 {
	if t.Kind.IsNested() {
		return variableSize
	}
	return pgTypes[t.Kind].size
}

// Modifier returns Postgres's encoding of the type's bounds, or -1 for none.
func (t Type) Modifier() int32 {
	const header = 4
	switch t = t.Shown(); {
	case t.Kind == Array:
		return t.Elem().Modifier()
	case t.Kind == Numeric && t.Precision > 0 && !t.Computed:
		return int32(t.Precision<<16|t.Scale) + header
	case t.Length > 0:
		return int32(t.Length) + header
	}
	return -1
}

// FromOID returns the type that has the given number in pg_type.
func FromOID(oid uint32) (Type, bool) {
	return findType(func(t Type) bool { return t.OID() == oid })
}

// Named returns the type that has the given name in pg_type.
func Named(typname string) (Type, bool) {
	return findType(func(t Type) bool { return t.ShortName() == typname })
}

var namedTypes = func() []Type {
	all := []Type{Of(Unknown), Of(NodeTree), Of(Void), VectorOf(Int2), VectorOf(OID)}
	for k := Bool; k < Array; k++ {
		if k != Quotient && k != NodeTree && k != Void {
			all = append(all, Of(k), ArrayOf(Of(k)))
		}
	}
	return all
}()

// All returns every type that has a name in pg_type.
func All() []Type { return slices.Clone(namedTypes) }

func findType(matches func(Type) bool) (Type, bool) {
	for _, t := range namedTypes {
		if matches(t) {
			return t, true
		}
	}
	return Type{}, false
}

// Type returns a scalar's own type. A Numeric's has just the digits that the value needs.
func (v Value) Type() Type {
	if v.kind != Numeric {
		return Of(v.kind)
	}
	unscaled, scale := v.Numeric()
	var digits [maxInt128Digits]byte
	t := NumericOf(max(len(unscaled.AppendDigits(digits[:0])), scale), scale)
	t.Computed = true
	return t
}
