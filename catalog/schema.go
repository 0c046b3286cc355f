package catalog

// Schema is a set of relations and functions. Hive calls it a database.
// A folder that is read as a schema has no record until something is said of it.
type Schema struct {
	Database string `json:"database"`
	Name     string `json:"name"`
	Meta
	// Location is where other engines put its tables.
	Location string `json:"location,omitempty"`
	// Hive is set if a client of the metastore described the schema.
	Hive *HiveSchema `json:"hive,omitempty"`
}

// Key implements Object.
func (s *Schema) Key() Key { return Key{Kind: SchemaKind, Database: s.Database, Schema: s.Name} }

// Schema returns the record of a schema, or nil.
func (s *State) Schema(database, name string) *Schema {
	return find(s, &Schema{Database: database, Name: name})
}

// Schemas lists a database's records of schemas by name.
func (s *State) Schemas(database string) []*Schema { return list[*Schema](s, database) }
