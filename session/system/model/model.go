// Package model describes what one statement can see of the server: schemas,
// relations, types, functions and sessions, each with its OID. The system's
// tables (see Declare) and functions (see Function) are written over it.
//
// It has only what the statement's role may see, so whatever is written over it hides the rest.
//
// A Model reads nothing until it is asked, and nothing twice, so a statement
// sees one catalog however often it looks. It is safe for concurrent use,
// because the engine's threads call into it.
package model

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/jobs"
	"github.com/dowser/dowser/upkeep/profile"
	"github.com/dowser/dowser/upkeep/workload"
)

// The schemas that the server provides.
const (
	PGCatalog         = "pg_catalog"
	InformationSchema = "information_schema"
	Dowser            = "dowser"
)

// OIDs that are fixed.
const (
	AdministratorOID   = 10
	PGCatalogOID       = 11
	ServerOID          = 13002
	defaultDatabaseOID = firstNumbered - 1
)

var schemaOIDs = map[string]uint32{PGCatalog: PGCatalogOID, lake.DefaultSchema: 2200, InformationSchema: 13000, Dowser: 13001}

// Sources is what a Model is made from.
type Sources struct {
	// Database is the session's, by its name in State. Rights are those of its current role.
	Database string
	State    *catalog.State
	Rights   catalog.Rights
	// Failure is why the State could not be read. It is then empty.
	Failure error

	// Editor reads definitions as the role.
	Editor define.Editor

	Lake     *lake.Lake
	Indexes  *index.Repository
	Jobs     *jobs.Runner
	Workload *workload.Log
	Profiler *profile.Profiler
	// Views lists the views that users have made.
	Views func() ([]View, error)
	// Materialized describes an index that is a materialized view.
	Materialized func(*index.Definition) View
	// Builtins describes the routines of the schema dowser, which every role may know of.
	Builtins  func() []*catalog.Function
	Numbering *Numbering
	Session   Session
}

// View is a view that a user has made.
type View struct {
	Schema, Name string
	// Query is the text of its SELECT.
	Query   string
	Columns func() ([]types.Field, error)
}

// System is the part of the catalog that never changes.
type System struct {
	Tables     []*Table
	Procedures func() []Procedure
}

// Model is the catalog as one statement sees it.
type Model struct {
	Sources
	System *System
	// Context is the statement's.
	Context context.Context

	once    sync.Once
	objects objects
	failure atomic.Pointer[error]

	functionsOnce sync.Once
	functions     []Procedure
	rolesOnce     sync.Once
	roles         []*Role
}

type objects struct {
	schemas   []*Schema
	relations []*Relation
	byOID     map[uint32]*Relation
	byName    map[lake.TableName]*Relation
}

// Schema is a row of pg_namespace.
type Schema struct {
	Model *Model
	OID   uint32
	Name  string
	// Object has its owner and grants.
	Object *catalog.Schema
}

// IsSystem reports whether the server provides the schema.
func (s *Schema) IsSystem() bool { return s.Name != lake.DefaultSchema && schemaOIDs[s.Name] != 0 }

// Err returns why the model's lists are incomplete, if they are. Ask after using them.
func (m *Model) Err() error {
	if failure := m.failure.Load(); failure != nil {
		return *failure
	}
	return m.Failure
}

// Schemas returns every schema.
func (m *Model) Schemas() []*Schema { return m.load().schemas }

// Relations returns every table, view and index, the system's first.
func (m *Model) Relations() []*Relation { return m.load().relations }

// Relation returns the relation with an OID, or nil.
func (m *Model) Relation(oid uint32) *Relation { return m.load().byOID[oid] }

// Schema returns the schema with an OID, or nil.
func (m *Model) Schema(oid uint32) *Schema {
	return first(m.Schemas(), func(s *Schema) bool { return s.OID == oid })
}

// SchemaNamed returns the schema with a name, or nil.
func (m *Model) SchemaNamed(name string) *Schema {
	return first(m.Schemas(), func(s *Schema) bool { return s.Name == name })
}

// Columns returns the columns of every relation.
func (m *Model) Columns() []*Column {
	var all []*Column
	for _, r := range m.Relations() {
		all = append(all, r.Columns()...)
	}
	return all
}

// RelationsOf returns the relations of the given kinds.
func (m *Model) RelationsOf(kinds ...Kind) []*Relation {
	return slices.DeleteFunc(slices.Clone(m.Relations()), func(r *Relation) bool { return !slices.Contains(kinds, r.Kind) })
}

func first[T any](all []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return nil
}
