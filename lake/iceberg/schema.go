package iceberg

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// maxDepth bounds the nesting of a schema.
const maxDepth = 100

// schemaJSON is a schema as metadata has it. It is decoded only when used, so an old one cannot make the table unreadable.
type schemaJSON struct {
	ID     int             `json:"schema-id"`
	Fields json.RawMessage `json:"fields"`
	// The rest are only copied into manifests.
	Type        string `json:"type"`
	Identifiers []int  `json:"identifier-field-ids,omitempty"`
}

type fieldJSON struct {
	ID      int             `json:"id"`
	Name    string          `json:"name"`
	Type    typeJSON        `json:"type"`
	Default json.RawMessage `json:"initial-default"`
}

// typeJSON is a type's name, and the parts of a struct, list or map.
type typeJSON struct {
	name  string
	parts []fieldJSON
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *typeJSON) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, &t.name)
	}
	var nested struct {
		Type                string
		Fields              []fieldJSON
		Element, Key, Value typeJSON
		ElementID           int `json:"element-id"`
		KeyID               int `json:"key-id"`
		ValueID             int `json:"value-id"`
	}
	err := json.Unmarshal(raw, &nested)
	switch t.name, t.parts = nested.Type, nested.Fields; t.name {
	case "list":
		t.parts = []fieldJSON{{ID: nested.ElementID, Name: "element", Type: nested.Element}}
	case "map":
		t.parts = []fieldJSON{{ID: nested.KeyID, Name: "key", Type: nested.Key}, {ID: nested.ValueID, Name: "value", Type: nested.Value}}
	}
	return err
}

func (s *schemaJSON) decode() (fields []fieldJSON, err error) {
	if err := json.Unmarshal(s.Fields, &fields); err != nil {
		return nil, damaged("Iceberg schema %d is damaged: %w", s.ID, err)
	}
	return fields, nil
}

var (
	kinds = map[string]types.Kind{
		"boolean": types.Bool, "int": types.Int4, "long": types.Int8, "float": types.Float4, "double": types.Float8,
		"date": types.Date, "time": types.Time, "timestamp": types.Timestamp, "timestamptz": types.TimestampTZ,
		"timestamp_ns": types.Timestamp, "timestamptz_ns": types.TimestampTZ,
		"string": types.Text, "uuid": types.UUID, "binary": types.Bytea,
		"unknown": types.Text, // No file stores it, so it is always NULL.
		"struct":  types.Struct, "list": types.Array, "map": types.Map,
	}
	decimalType = regexp.MustCompile(`^decimal\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)$`)
	fixedType   = regexp.MustCompile(`^fixed\[\s*\d+\s*\]$`)
)

func (t typeJSON) sqlType() (types.Type, bool) {
	if match := decimalType.FindStringSubmatch(t.name); match != nil {
		precision, _ := strconv.Atoi(match[1])
		scale, _ := strconv.Atoi(match[2])
		return types.NumericOf(precision, scale), precision >= max(1, scale) && precision <= types.MaxPrecision
	}
	if fixedType.MatchString(t.name) {
		return types.Of(types.Bytea), true
	}
	kind, known := kinds[t.name]
	return types.Of(kind), known && kind.IsNested() == (len(t.parts) > 0)
}

// field is a column, or a part of a nested one.
type field struct {
	format.Field
	parts []*field
	// nanos says that the field's exact values count nanoseconds.
	nanos bool
	// initial is Default as an exact value.
	initial types.Value
}

func (f *field) id() int { return int(f.ID) }

// fieldMaker makes the fields of any of a table's schemas.
type fieldMaker struct {
	meta *metadata
	nameMapping
}

func newFieldMaker(meta *metadata) (*fieldMaker, error) {
	mapping, err := readNameMapping(meta)
	return &fieldMaker{meta, mapping}, err
}

func (m *fieldMaker) columns(schema *schemaJSON) ([]*field, error) {
	fields, err := schema.decode()
	if err != nil {
		return nil, err
	}
	return m.fields(fields, nil)
}

func (m *fieldMaker) fields(raw []fieldJSON, parents []string) (fields []*field, err error) {
	fields = make([]*field, len(raw))
	for i := range raw {
		if fields[i], err = m.field(raw[i], parents); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (m *fieldMaker) field(raw fieldJSON, parents []string) (*field, error) {
	names := append(slices.Clip(parents), raw.Name)
	if len(names) > maxDepth {
		return nil, types.Errorf(types.ProgramLimitExceeded, "column %q nests more than %d deep", names[0], maxDepth)
	}
	t, known := raw.Type.sqlType()
	if !known {
		return nil, unsupported("column %q has an Iceberg type that is not supported: %s", strings.Join(names, "."), raw.Type.name)
	}
	parts, err := m.fields(raw.Type.parts, names)
	if err != nil {
		return nil, err
	}
	f := &field{parts: parts, nanos: strings.HasSuffix(raw.Type.name, "_ns")}
	f.Field = format.Field{Name: raw.Name, Type: t, Identity: strconv.Itoa(raw.ID), ID: int32(raw.ID), HasID: true, Stored: m.stored[raw.ID]}
	f.Revision = m.revision(raw.ID)
	for _, part := range parts {
		f.Type.Fields = append(f.Type.Fields, types.Field{Name: part.Name, Type: part.Type})
		f.Children = append(f.Children, part.Field)
	}
	if t.Kind == types.Array {
		f.Type = types.ArrayOf(parts[0].Type)
	}
	if f.initial, err = f.fromJSON(raw.Default); err != nil {
		return nil, damaged("the default of column %q is not of type %s: %s", strings.Join(names, "."), raw.Type.name, raw.Default)
	}
	f.Default = f.toSQL(f.initial)
	return f, nil
}

// keyField is a field that equality deletes compare, after the structs that hold it.
type keyField []*field

func (k keyField) leaf() *field { return k[len(k)-1] }

// keyField finds a field in the newest schema that has it, since a delete outlives its columns.
func (m *fieldMaker) keyField(id int) (keyField, error) {
	for _, schema := range slices.Backward(append(slices.Clip(m.meta.Schemas), m.meta.schema(*m.meta.CurrentSchema))) {
		fields, err := schema.decode()
		if err != nil {
			return nil, err
		}
		if key, err := m.findKey(fields, id); key != nil || err != nil {
			return key, err
		}
	}
	return nil, damaged("an Iceberg equality delete compares field %d, which is no scalar column of any of the table's schemas", id)
}

func (m *fieldMaker) findKey(fields []fieldJSON, id int) (keyField, error) {
	for _, raw := range fields {
		if raw.ID == id && raw.Type.parts == nil {
			leaf, err := m.field(raw, nil)
			return keyField{leaf}, err
		}
		if raw.Type.name != "struct" {
			continue
		}
		if rest, err := m.findKey(raw.Type.parts, id); rest != nil || err != nil {
			parent := &field{Field: format.Field{Name: raw.Name, ID: int32(raw.ID), Stored: m.stored[raw.ID]}}
			return append(keyField{parent}, rest...), err
		}
	}
	return nil, nil
}
