package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

// namePart matches the next part of a dotted name, quoted or not.
var namePart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([^".\s]+))\s*(\.|$)`)

// SplitName reads a dotted name.
func SplitName(text string) ([]string, error) {
	var parts []string
	for {
		m := namePart.FindStringSubmatch(text)
		if m == nil {
			return nil, types.Errorf(types.InvalidName, "invalid name syntax")
		}
		parts, text = append(parts, strings.ReplaceAll(m[1], `""`, `"`)+strings.ToLower(m[2])), text[len(m[0]):]
		if m[3] == "" {
			return parts, nil
		}
	}
}

// SearchPath returns the schemas in which a name is looked for. pg_catalog is first unless the session places it.
func (s *Session) SearchPath() []string {
	if slices.Contains(s.Path, PGCatalog) {
		return s.Path
	}
	return append([]string{PGCatalog}, s.Path...)
}

// Visible reports whether the relation's name finds it without its schema.
func (r *Relation) Visible() bool {
	for _, schema := range r.Model.Session.SearchPath() {
		if schema == r.Schema.Name || r.Model.load().byName[lake.TableName{Schema: schema, Name: r.Name}] != nil {
			return schema == r.Schema.Name
		}
	}
	return false
}

// QualifiedName returns the relation's name after its schema's.
func (r *Relation) QualifiedName() string {
	return parser.Quote(r.Schema.Name) + "." + parser.Quote(r.Name)
}

// ShortestName returns the relation's name, after its schema's unless it is visible.
func (r *Relation) ShortestName() string {
	if r.Visible() {
		return parser.Quote(r.Name)
	}
	return r.QualifiedName()
}

// findRelation looks up a dotted name as a query does.
func (m *Model) findRelation(text string) (*Relation, error) {
	parts, err := SplitName(text)
	if err != nil {
		return nil, err
	}
	if len(parts) > 3 || len(parts) == 3 && parts[0] != m.Session.Database {
		return nil, types.Errorf(types.FeatureNotSupported, `cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	parts = append([]string{""}, parts...)
	return m.FindRelation(parts[len(parts)-2], parts[len(parts)-1])
}

// FindRelation looks in a schema or, with none, along the search path. An exact name comes before one that differs in case.
func (m *Model) FindRelation(written, name string) (*Relation, error) {
	schemas, whole := m.Session.SearchPath(), name
	if written != "" {
		schemas, whole = nil, written+"."+name
		if schema, err := m.FindSchema(written); err == nil {
			schemas = []string{schema.Name}
		}
	}
	for _, schema := range schemas {
		if r := m.load().byName[lake.TableName{Schema: schema, Name: name}]; r != nil {
			return r, nil
		}
	}
	for _, schema := range schemas {
		members := slices.DeleteFunc(slices.Clone(m.Relations()), func(r *Relation) bool { return r.Schema.Name != schema })
		if r := findNamed(members, name, func(r *Relation) string { return r.Name }); r != nil {
			return r, nil
		}
	}
	return nil, types.Errorf(types.UndefinedTable, `relation "%s" does not exist`, whole)
}

// FindSchema prefers an exact name to one that differs in case.
func (m *Model) FindSchema(name string) (*Schema, error) {
	if s := findNamed(m.Schemas(), name, func(s *Schema) string { return s.Name }); s != nil {
		return s, nil
	}
	return nil, types.Errorf(types.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func findNamed[T any](all []*T, name string, nameOf func(*T) string) *T {
	names := make([]string, len(all))
	for i, item := range all {
		names[i] = nameOf(item)
	}
	if i, ok := bind.FindName(name, names); ok {
		return all[i]
	}
	return nil
}
