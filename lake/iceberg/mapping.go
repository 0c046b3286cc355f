package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
)

// nameMapping says how fields are found in files without field IDs. Its zero value is that of a table without one.
type nameMapping struct {
	// stored has the names that the mapping gives each field ID, and held those that the schemas have, oldest first.
	stored, held map[int][]string
}

func readNameMapping(meta *metadata) (nameMapping, error) {
	text, mapped := meta.Properties[nameMappingProperty]
	if !mapped {
		return nameMapping{}, nil
	}
	var fields ice.NameMapping
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return nameMapping{}, damaged("the Iceberg property %s is damaged: %w", nameMappingProperty, err)
	}
	m := nameMapping{map[int][]string{}, map[int][]string{}}
	m.addStored(fields)
	for _, schema := range meta.Schemas {
		fields, err := schema.decode()
		if err != nil {
			return nameMapping{}, err
		}
		m.addHeld(fields)
	}
	return m, nil
}

func (m nameMapping) addStored(fields []ice.MappedField) {
	for _, f := range fields {
		for _, name := range f.Names {
			if f.FieldID != nil && !slices.Contains(m.stored[*f.FieldID], name) {
				m.stored[*f.FieldID] = append(m.stored[*f.FieldID], name)
			}
		}
		m.addStored(f.Fields)
	}
}

func (m nameMapping) addHeld(fields []fieldJSON) {
	for _, f := range fields {
		if !slices.Contains(m.held[f.ID], f.Name) {
			m.held[f.ID] = append(m.held[f.ID], f.Name)
		}
		m.addHeld(f.Type.parts)
	}
}

// revision returns a field's format.Field.Revision. It is empty while the mapping gives the field just the
// one name that it has always held. Any further name may find a column in a file that had none for the field.
func (m nameMapping) revision(id int) string {
	stored := m.stored[id]
	if len(stored) <= 1 && slices.Equal(stored, m.held[id]) {
		return ""
	}
	return fmt.Sprintf("%q", stored)
}
