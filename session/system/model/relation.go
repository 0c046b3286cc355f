package model

import (
	"strings"
	"sync"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/kind"
)

// Kind is pg_class.relkind.
type Kind string

// The kinds of relation.
const (
	TableKind            Kind = "r"
	ViewKind             Kind = "v"
	IndexKind            Kind = "i"
	MaterializedViewKind Kind = "m"
)

// Relation is a row of pg_class.
type Relation struct {
	Model  *Model
	OID    uint32
	Schema *Schema
	Name   string
	Kind   Kind
	// Object has its owner, grants and comment. It is a catalog.Table, View or Index.
	Object catalog.Object
	// Indexes are a table's.
	Indexes []*Relation
	// Query is the SELECT of a view that the role owns.
	Query string
	// Index is set for an index or a materialized view, and Table for an index.
	Index *index.Status
	Table *Relation

	snapshot func() *lake.Snapshot
	fields   func() []types.Field
	once     sync.Once
	columns  []*Column
	follow   sync.Once
	granted  catalog.Object
}

// Column is a row of pg_attribute.
type Column struct {
	Relation *Relation
	// Number counts from 1.
	Number int
	Name   string
	// Type is as clients see it.
	Type types.Type
	// ordinal is its place among all the columns, hidden ones too.
	ordinal int
}

// Columns returns those that the role may read, or none if the relation cannot be read.
func (r *Relation) Columns() []*Column {
	r.once.Do(func() { r.columns = r.listColumns(r.fields()) })
	return r.columns
}

// Snapshot returns the files of a table of the lake. It is nil for other relations, and for a table that cannot be read.
func (r *Relation) Snapshot() *lake.Snapshot {
	if r.snapshot == nil {
		return nil
	}
	return r.snapshot()
}

// Size returns the rows and bytes in the files of a table or index. It takes some column to learn the rows, and all to learn the bytes.
func (r *Relation) Size() (rows, bytes int64) {
	// The files of an index follow those of its table, and a materialized view's hold groups that it may not show.
	if !r.readable() && len(r.Columns()) == 0 || r.Index != nil && !r.Model.guard().ReadsWholly(r.Index.Table) {
		return 0, 0
	}
	if table := r.Snapshot(); table != nil {
		for _, f := range table.Files {
			rows, bytes = rows+f.Live(), bytes+f.Size
		}
	}
	if r.Index != nil && r.Index.Snapshot != nil {
		for _, f := range r.Index.Snapshot.Files {
			rows, bytes = rows+f.Rows, bytes+f.Bytes
		}
	}
	if !r.readable() {
		return rows, 0
	}
	return rows, bytes
}

// TableColumns returns the number in its table of each column of an index, or 0 for one that is computed or has gone.
func (r *Relation) TableColumns() []int {
	columns := r.Index.Columns()
	numbers := make([]int, len(columns))
	if table := r.Table.Snapshot(); table != nil {
		for i, c := range columns {
			numbers[i] = r.Table.numberOf(c.Successor(table))
		}
	}
	return numbers
}

// IndexDefinition returns the statement that makes an index. A pretty one names the table's schema only if it must,
// and has no parentheses around its condition.
func (r *Relation) IndexDefinition(pretty bool) string {
	table := r.Table.QualifiedName()
	if pretty {
		table = r.Table.ShortestName()
	}
	named := r.Index.NamedAs(r.Table.Snapshot())
	text := kind.Spell(named, table)
	if pretty && named.Where != nil {
		if head, last := strings.CutSuffix(text, " WHERE "+bind.SpellOperand(named.Where)); last {
			return head + " WHERE " + bind.Spell(named.Where)
		}
	}
	return text
}

func (r *Relation) tableFields() []types.Field {
	var fields []types.Field
	if table := r.Snapshot(); table != nil {
		for _, c := range table.Columns {
			fields = append(fields, types.Field{Name: c.Name, Type: c.Type})
		}
	}
	return fields
}

func (r *Relation) indexFields() []types.Field {
	var fields []types.Field
	named := r.Index.NamedAs(r.Table.Snapshot())
	for _, c := range named.Columns() {
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type})
	}
	return fields
}
