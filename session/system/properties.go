package system

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// property is a row of dowser.properties.
type property struct {
	kind, schema, name, key, value string
}

var propertiesTable = model.Declare(Schema, "properties", "kind text, schema_name text, name text, key text, value text", properties, model.Cells[property]{
	"kind":        func(p property) types.Value { return model.Text(p.kind) },
	"schema_name": func(p property) types.Value { return textOrNull(p.schema) },
	"name":        func(p property) types.Value { return model.Text(p.name) },
	"key":         func(p property) types.Value { return model.Text(p.key) },
	"value":       func(p property) types.Value { return model.Text(p.value) },
})

var relationKinds = map[model.Kind]string{
	model.TableKind: "table", model.ViewKind: "view", model.IndexKind: "index", model.MaterializedViewKind: "materialized view",
}

func properties(m *model.Model) (all []property) {
	add := func(kind, schema, name string, properties map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			all = append(all, property{kind, schema, name, key, properties[key]})
		}
	}
	for _, role := range m.State.Roles() {
		add("role", "", role.Name, role.Properties)
	}
	for _, d := range m.State.Databases() {
		if m.Rights.Sees(d) {
			add("database", "", d.Name, d.Properties)
		}
	}
	for _, s := range m.Schemas() {
		add("schema", "", s.Name, s.Object.Properties)
	}
	for _, r := range m.Relations() {
		if r.Kind == model.IndexKind {
			add("index", r.Schema.Name, r.Name, r.Object.Common().Properties)
		} else {
			add(relationKinds[r.Kind], r.Schema.Name, r.Name, readableProperties(m.Rights, r.Object))
		}
	}
	for _, f := range m.State.Functions(m.Database) {
		if m.Rights.Sees(f) {
			add("function", f.Schema, f.Signature(), f.Properties)
		}
	}
	return all
}

// readableProperties hides a relation's from whoever may not read all of it: engines keep its columns and their statistics there.
func readableProperties(rights catalog.Rights, relation catalog.Object) map[string]string {
	if rights.Can(catalog.Select, relation) {
		return relation.Common().Properties
	}
	return nil
}

func propertiesValue(properties map[string]string) types.Value {
	if len(properties) == 0 {
		return types.NewString(types.JSONB, "{}")
	}
	return jsonValue(properties)
}

// jsonValue is NULL for an object that jsonb cannot hold.
func jsonValue[T string | int64 | json.RawMessage](object map[string]T) types.Value {
	text, _ := json.Marshal(object) // Its members are valid.
	value, _ := types.Parse(string(text), types.Of(types.JSONB), nil)
	return value
}
