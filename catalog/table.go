package catalog

import "slices"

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
	// Found is set if the lake's folders define the table. It then has no Columns or Options.
	Found bool `json:"found,omitempty"`
	// Columns is empty if they are to be found from the files. It includes those of PartitionBy.
	Columns []Column `json:"columns,omitempty"`
	// ColumnComments are those of a table without Columns. ColumnComment reads either.
	ColumnComments map[string]string `json:"column_comments,omitempty"`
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

// Column returns the declared column of exactly this name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// Relation is a *Table, a *View, or the *Index of a materialized view.
type Relation interface {
	Object
	// ColumnComment returns the comment on a column, which is empty if it has none.
	ColumnComment(column string) string
	SetColumnComment(column, comment string)
	HasColumnComments() bool
}

// ColumnComment implements Relation.
func (t *Table) ColumnComment(column string) string {
	if c := t.Column(column); c != nil {
		return c.Comment
	}
	return t.ColumnComments[column]
}

// SetColumnComment implements Relation.
func (t *Table) SetColumnComment(column, comment string) {
	if c := t.Column(column); c != nil {
		c.Comment = comment
	} else {
		t.ColumnComments = withEntry(t.ColumnComments, column, comment)
	}
}

// HasColumnComments implements Relation.
func (t *Table) HasColumnComments() bool {
	return len(t.ColumnComments) > 0 || slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Comment != "" })
}

// withEntry sets a key of a map that may be nil, or deletes it if the value is empty.
func withEntry(m map[string]string, key, value string) map[string]string {
	if value == "" {
		delete(m, key)
		return m
	}
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}

// Table returns the record of a table, or nil. One that is found in the lake has none until something is said of it.
func (s *State) Table(database string, name Name) *Table {
	return find(s, &Table{Database: database, Schema: name.Schema, Name: name.Name})
}

// Tables lists a database's records of tables, by schema and name.
func (s *State) Tables(database string) []*Table { return list[*Table](s, database) }
