package catalog

import "strings"

// Function is a function that a user has defined, or what has been said of one that is Builtin.
type Function struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Meta
	// Builtin is set for the procedures and functions of the schema dowser.
	Builtin bool `json:"builtin,omitempty"`
	// Language is sql, or java for a function that only other engines can run.
	Language   string   `json:"language,omitempty"`
	Parameters []Column `json:"parameters,omitempty"`
	// Result is a type, as SQL spells it.
	Result string `json:"result,omitempty"`
	// Body is SQL, or the name of a Java class.
	Body string `json:"body,omitempty"`
	// Resources are the files that a Java function needs.
	Resources []Resource `json:"resources,omitempty"`
}

// Resource is a file that a function needs.
type Resource struct {
	// Type is jar, file or archive.
	Type string `json:"type"`
	URI  string `json:"uri"`
}

// Key implements Object.
func (f *Function) Key() Key {
	parameters := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		parameters[i] = p.Type
	}
	return Key{Kind: FunctionKind, Database: f.Database, Schema: f.Schema, Name: f.Name, Variant: strings.Join(parameters, ", ")}
}

// Functions lists a database's records of functions, by schema, name and argument types.
func (s *State) Functions(database string) []*Function { return list[*Function](s, database) }
