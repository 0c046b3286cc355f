package catalog

import "slices"

// ServerName is that of the one foreign server.
const ServerName = "lake"

// builtinSchema holds Dowser's own views, procedures and functions.
const builtinSchema = "dowser"

// IsSystemSchema reports whether the server provides a schema. Every role may use those.
func IsSystemSchema(name string) bool {
	return name == "pg_catalog" || name == "information_schema" || name == builtinSchema
}

// harmless are the builtins that every role may call at first. Each obeys the caller's privileges on tables.
var harmless = []string{
	"cancel_index", "optimize_index", "purge_index", "refresh_index", "restore_index", "vacuum_index", "verify_index",
	"alter_rule", "cancel_job", "create_rule", "drop_rule", "pause_rule", "restore_partition", "resume_rule", "run_rule",
	"recommend", "search", "what_if", "what_if_reset",
	"add_partition", "add_partitions", "alter_partition", "drop_partitions", "partitions", "set_property", "set_schema_location",
}

// Server is the foreign server, which all databases share. USAGE on it is the privilege to register locations.
type Server struct {
	Meta
}

// Key implements Object.
func (*Server) Key() Key { return Key{Kind: ServerKind, Name: ServerName} }

// Server returns the record of the foreign server, or else the one that it starts with.
func (s *State) Server() *Server {
	if server := find(s, &Server{}); server != nil {
		return server
	}
	return &Server{Meta: Meta{Owner: Administrator}}
}

// Builtin returns the record of a procedure or function of the schema dowser, or else the one that it starts with.
func (s *State) Builtin(database, name string) *Function {
	f := &Function{Database: database, Schema: builtinSchema, Name: name, Builtin: true, Meta: Meta{Owner: Administrator}}
	if stored := find(s, f); stored != nil {
		return stored
	}
	if slices.Contains(harmless, name) {
		f.Grants = FunctionKind.InitialGrants()
	}
	return f
}

// SchemaOrFound returns the record of a schema, or else the one that a schema found in the lake, or the system's, starts with.
func (s *State) SchemaOrFound(database, name string) *Schema {
	if schema := s.Schema(database, name); schema != nil {
		return schema
	}
	schema := &Schema{Database: database, Name: name}
	if schema.Meta = s.foundMeta(schema.Key()); IsSystemSchema(name) {
		schema.Grants = []Grant{{Grantee: Public, Privilege: Usage}}
	}
	return schema
}

// TableOrFound returns the record of a table, or else the one that a table found in the lake starts with.
func (s *State) TableOrFound(database string, name Name) *Table {
	if table := s.Table(database, name); table != nil {
		return table
	}
	table := &Table{Database: database, Schema: name.Schema, Name: name.Name, Found: true}
	table.Meta = s.foundMeta(table.Key())
	return table
}

// IndexOrFound returns the record of an index or a materialized view, or else one that gives it to the Administrator alone.
func (s *State) IndexOrFound(database string, name Name, id string) *Index {
	if ix := s.Index(database, name, id); ix != nil {
		return ix
	}
	return &Index{Database: database, Schema: name.Schema, Name: name.Name, IndexID: id, Meta: Meta{Owner: Administrator}}
}

// foundMeta treats what has appeared in the lake as newly made by the Administrator.
func (s *State) foundMeta(key Key) Meta {
	return Meta{Owner: Administrator, Grants: s.defaultGrants(Administrator, key)}
}
