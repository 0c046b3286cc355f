package catalog

// Index is what has been said of an index or a materialized view, which itself lies in the lake.
type Index struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	IndexID  string `json:"index_id"`
	Meta
	ColumnComments map[string]string `json:"column_comments,omitempty"`
}

// Key implements Object.
func (ix *Index) Key() Key {
	return Key{Kind: IndexKind, Database: ix.Database, Schema: ix.Schema, Name: ix.Name, Variant: ix.IndexID}
}

// ColumnComment implements Relation.
func (ix *Index) ColumnComment(column string) string { return ix.ColumnComments[column] }

// SetColumnComment implements Relation.
func (ix *Index) SetColumnComment(column, comment string) {
	ix.ColumnComments = withEntry(ix.ColumnComments, column, comment)
}

// HasColumnComments implements Relation.
func (ix *Index) HasColumnComments() bool { return len(ix.ColumnComments) > 0 }

// Index returns the record of an index, or nil.
func (s *State) Index(database string, name Name, id string) *Index {
	return find(s, &Index{Database: database, Schema: name.Schema, Name: name.Name, IndexID: id})
}
