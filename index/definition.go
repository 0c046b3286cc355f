package index

import (
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Covering is the kind of index that holds rows, hash-bucketed and sorted by its keys.
const Covering = "covering"

type storedDefinition struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Schema   string         `json:"schema"`
	Table    string         `json:"table"`
	Location string         `json:"location"`
	Keys     []storedColumn `json:"keys"`
	Included []storedColumn `json:"included,omitempty"`
	Buckets  int            `json:"buckets,omitempty"`
	Manual   bool           `json:"manual,omitempty"`
}

// storedColumn is a column, or a field of a nested type.
type storedColumn struct {
	ID        string         `json:"id,omitempty"`
	Name      string         `json:"name,omitempty"`
	Type      string         `json:"type"`
	Precision int            `json:"precision,omitempty"`
	Scale     int            `json:"scale,omitempty"`
	Length    int            `json:"length,omitempty"`
	Fields    []storedColumn `json:"fields,omitempty"`
}

// typeNames are part of the stored format.
var typeNames = map[types.Kind]string{
	types.Unknown: "unknown", types.Bool: "bool", types.Int2: "int2", types.Int4: "int4", types.Int8: "int8",
	types.Numeric: "numeric", types.Quotient: "quotient", types.Float4: "float4", types.Float8: "float8",
	types.Text: "text", types.Varchar: "varchar", types.Char: "char", types.Bytea: "bytea",
	types.Date: "date", types.Time: "time", types.Timestamp: "timestamp", types.TimestampTZ: "timestamptz",
	types.Interval: "interval", types.UUID: "uuid", types.JSON: "json", types.JSONB: "jsonb",
	types.Array: "array", types.Struct: "struct", types.Map: "map",
}

func storeDefinition(d Definition) storedDefinition {
	return storedDefinition{
		Kind: Covering, Name: d.Name, Schema: d.Table.Schema, Table: d.Table.Name, Location: d.Location,
		Keys: storeColumns(d.Keys), Included: storeColumns(d.Included), Buckets: d.FixedBuckets, Manual: d.Manual,
	}
}

func storeColumns(columns []Column) []storedColumn {
	var stored []storedColumn
	for _, c := range columns {
		t := c.Type
		fields := make([]Column, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = Column{Name: f.Name, Type: f.Type}
		}
		stored = append(stored, storedColumn{
			ID: c.ID, Name: c.Name, Type: typeNames[t.Kind],
			Precision: t.Precision, Scale: t.Scale, Length: t.Length, Fields: storeColumns(fields),
		})
	}
	return stored
}

// load returns the definition. With an error, it still has its names.
func (s storedDefinition) load() (Definition, error) {
	d := Definition{
		Name: s.Name, Table: lake.TableName{Schema: s.Schema, Name: s.Table}, Location: s.Location,
		FixedBuckets: s.Buckets, Manual: s.Manual,
	}
	if s.Kind != Covering {
		return d, unknownFeature("index kind", s.Kind)
	}
	var err error
	if d.Keys, err = loadColumns(s.Keys); err != nil {
		return d, err
	}
	d.Included, err = loadColumns(s.Included)
	return d, err
}

func loadColumns(stored []storedColumn) ([]Column, error) {
	var columns []Column
	for _, s := range stored {
		kind, ok := kindNamed(s.Type)
		if !ok {
			return nil, unknownFeature("type", s.Type)
		}
		fields, err := loadColumns(s.Fields)
		if err != nil {
			return nil, err
		}
		t := types.Type{Kind: kind, Precision: s.Precision, Scale: s.Scale, Length: s.Length}
		for _, f := range fields {
			t.Fields = append(t.Fields, types.Field{Name: f.Name, Type: f.Type})
		}
		columns = append(columns, Column{ID: s.ID, Name: s.Name, Type: t})
	}
	return columns, nil
}

func kindNamed(name string) (types.Kind, bool) {
	for kind, known := range typeNames {
		if known == name {
			return kind, true
		}
	}
	return types.Unknown, false
}

func unknownFeature(what, name string) error {
	return types.Errorf(types.FeatureNotSupported, "this version of Dowser does not know the %s %q", what, name)
}
