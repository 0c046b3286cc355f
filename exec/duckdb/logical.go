package duckdb

import (
	"fmt"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// scalars gives each of the engine's plain types its storage and the
// narrowest kind that holds it.
var scalars = map[capi.Type]struct {
	storage storage
	kind    types.Kind
}{
	capi.TypeBoolean:     {storedBool, types.Bool},
	capi.TypeTinyInt:     {storedInt8, types.Int2},
	capi.TypeSmallInt:    {storedInt16, types.Int2},
	capi.TypeInteger:     {storedInt32, types.Int4},
	capi.TypeBigInt:      {storedInt64, types.Int8},
	capi.TypeHugeInt:     {storedInt128, types.Numeric},
	capi.TypeUTinyInt:    {storedUint8, types.Int2},
	capi.TypeUSmallInt:   {storedUint16, types.Int4},
	capi.TypeUInteger:    {storedUint32, types.Int8},
	capi.TypeUBigInt:     {storedUint64, types.Numeric},
	capi.TypeFloat:       {storedFloat32, types.Float4},
	capi.TypeDouble:      {storedFloat64, types.Float8},
	capi.TypeVarchar:     {storedString, types.Text},
	capi.TypeBlob:        {storedString, types.Bytea},
	capi.TypeDate:        {storedInt32, types.Date},
	capi.TypeTime:        {storedInt64, types.Time},
	capi.TypeTimestamp:   {storedInt64, types.Timestamp},
	capi.TypeTimestampTZ: {storedInt64, types.TimestampTZ},
	capi.TypeInterval:    {storedInterval, types.Interval},
	capi.TypeUUID:        {storedUUID, types.UUID},
}

// engineTypes gives the engine's type for each kind that has no parameters.
var engineTypes = map[types.Kind]capi.Type{
	types.Unknown: capi.TypeAny, types.Bool: capi.TypeBoolean,
	types.Int2: capi.TypeSmallInt, types.Int4: capi.TypeInteger, types.Int8: capi.TypeBigInt,
	types.Quotient: capi.TypeDouble, types.Float4: capi.TypeFloat, types.Float8: capi.TypeDouble,
	types.Text: capi.TypeVarchar, types.Varchar: capi.TypeVarchar, types.Char: capi.TypeVarchar,
	types.JSON: capi.TypeVarchar, types.JSONB: capi.TypeVarchar, types.Bytea: capi.TypeBlob,
	types.Date: capi.TypeDate, types.Time: capi.TypeTime,
	types.Timestamp: capi.TypeTimestamp, types.TimestampTZ: capi.TypeTimestampTZ,
	types.Interval: capi.TypeInterval, types.UUID: capi.TypeUUID,
	types.Name: capi.TypeVarchar, types.Letter: capi.TypeVarchar, types.NodeTree: capi.TypeVarchar,
	types.ACLItem: capi.TypeVarchar, types.Void: capi.TypeVarchar, types.OID: capi.TypeBigInt, types.XID: capi.TypeBigInt,
	types.Regclass: capi.TypeVarchar, types.Regtype: capi.TypeVarchar, types.Regproc: capi.TypeVarchar,
	types.Regprocedure: capi.TypeVarchar, types.Regoperator: capi.TypeVarchar, types.Regnamespace: capi.TypeVarchar, types.Regrole: capi.TypeVarchar,
}

// newVector returns a reader of the engine's type that yields values of the
// wanted one. It destroys logical.
func newVector(logical capi.LogicalType, want types.Type) (vector, error) {
	defer capi.DestroyLogicalType(&logical)
	id := capi.GetTypeId(logical)
	var v vector
	switch id {
	case capi.TypeSQLNull:
		return v, nil
	case capi.TypeList:
		return nestedVector(storedList, types.Array, want, capi.ListTypeChildType(logical))
	case capi.TypeMap:
		pairs, err := nestedVector(storedStruct, types.Map, want, capi.MapTypeKeyType(logical), capi.MapTypeValueType(logical))
		return vector{storage: storedMap, kind: types.Map, narrows: pairs.narrows, children: []vector{pairs}}, err
	case capi.TypeStruct:
		fields := make([]capi.LogicalType, capi.StructTypeChildCount(logical))
		for i := range fields {
			fields[i] = capi.StructTypeChildType(logical, capi.IdxT(i))
		}
		return nestedVector(storedStruct, types.Struct, want, fields...)
	case capi.TypeDecimal:
		v.storage, v.kind = scalars[capi.DecimalInternalType(logical)].storage, types.Numeric
		v.scale = int(capi.DecimalScale(logical))
	default:
		scalar, ok := scalars[id]
		if !ok {
			return v, fmt.Errorf("the engine returned a type that cannot be read (number %d)", id)
		}
		v.storage, v.kind = scalar.storage, scalar.kind
	}
	switch {
	case want.Kind == types.Unknown:
		return v, nil
	case want.Kind.IsExact() && v.kind.IsExact() && (want.Kind == types.Numeric || v.scale == 0):
		v.narrows = want.Kind < v.kind
	case engineTypes[want.Kind] != id:
		return v, mismatch(v.kind, want)
	}
	v.kind = want.Kind
	return v, nil
}

// nestedVector is newVector for a type with the given parts, which it destroys.
func nestedVector(s storage, kind types.Kind, want types.Type, parts ...capi.LogicalType) (vector, error) {
	v := vector{storage: s, kind: kind, children: make([]vector, len(parts))}
	var failure error
	fields := want.Fields
	if want.Kind != kind || len(fields) != len(parts) {
		fields = make([]types.Field, len(parts))
		if want.Kind != types.Unknown {
			failure = mismatch(kind, want)
		}
	}
	for i, part := range parts {
		child, err := newVector(part, fields[i].Type)
		if failure == nil {
			failure = err
		}
		v.children[i], v.narrows = child, v.narrows || child.narrows
	}
	return v, failure
}

func mismatch(got types.Kind, want types.Type) error {
	return fmt.Errorf("the engine returned %s in place of %s", got, want)
}

// logicalType returns the engine's type for t, which the caller destroys.
// Unknown and a bare Numeric become ANY.
func logicalType(t types.Type) capi.LogicalType {
	parts, names := make([]capi.LogicalType, len(t.Fields)), make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i], names[i] = logicalType(field.Type), field.Name
		defer capi.DestroyLogicalType(&parts[i])
	}
	switch t.Kind {
	case types.Array:
		return capi.CreateListType(parts[0])
	case types.Map:
		return capi.CreateMapType(parts[0], parts[1])
	case types.Struct:
		return capi.CreateStructType(parts, names)
	case types.Numeric:
		if t.Precision == 0 {
			return capi.CreateLogicalType(capi.TypeAny)
		}
		return capi.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	}
	return capi.CreateLogicalType(engineTypes[t.Kind])
}
