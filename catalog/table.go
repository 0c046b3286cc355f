package catalog

// Name names a relation within a database.
type Name struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

// Table is a foreign table, which says where its files lie and how to read them, or what has been said of a table that is Found.
type Table struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Meta
	// Found is set if the lake's folders define the table. Its Columns are then only those with a comment, and have no types.
	Found bool `json:"found,omitempty"`
	// Columns is empty if they are to be found from the files. It includes those of PartitionBy.
	Columns []Column `json:"columns,omitempty"`
	// Options include the location and the format.
	Options map[string]string `json:"options,omitempty"`
	// PartitionBy names the partition columns of a table whose files are those of its registered partitions, and no others.
	PartitionBy []string `json:"partition_by,omitempty"`
	// Hive is set if a client of the metastore described the table.
	Hive *HiveTable `json:"hive,omitempty"`
}

// Column is a declared column.
type Column struct {
	Name string `json:"name"`
	// Type is as SQL spells it.
	Type    string `json:"type,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// Key implements Object.
func (t *Table) Key() Key {
	return Key{Kind: TableKind, Database: t.Database, Schema: t.Schema, Name: t.Name}
}

// FullName returns the table's schema and name.
func (t *Table) FullName() Name { return Name{Schema: t.Schema, Name: t.Name} }

// Table returns the record of a table, or nil. One that is found in the lake has none until something is said of it.
func (s *State) Table(database string, name Name) *Table {
	return find(s, &Table{Database: database, Schema: name.Schema, Name: name.Name})
}

// Tables lists a database's records of tables, by schema and name.
func (s *State) Tables(database string) []*Table { return list[*Table](s, database) }
