package model

import (
	"cmp"
	"errors"
	"sync"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

func (m *Model) load() *objects {
	m.once.Do(func() {
		m.objects = objects{byOID: map[uint32]*Relation{}, byName: map[lake.TableName]*Relation{}}
		for _, name := range []string{PGCatalog, lake.DefaultSchema, InformationSchema, Dowser} {
			m.schema(name)
		}
		for _, schema := range m.State.Schemas(m.Database) {
			m.schema(schema.Name)
		}
		for _, t := range m.System.Tables {
			m.add(t.Schema, &Relation{OID: t.Number(m.Numbering), Name: t.Name, Kind: t.Kind, fields: func() []types.Field { return t.Fields }})
		}
		if err := cmp.Or(m.addTables(), m.addViews(), m.addIndexes()); err != nil {
			m.failure.Store(&err)
		}
	})
	return &m.objects
}

// schema lists a schema, unless it is listed. It returns nil for one that the role may not see.
func (m *Model) schema(name string) *Schema {
	s := first(m.objects.schemas, func(s *Schema) bool { return s.Name == name })
	if s == nil {
		if s = (&Schema{Model: m, OID: schemaOIDs[name], Name: name, Object: m.State.SchemaOrFound(m.Database, name)}); !m.Rights.Sees(s.Object) {
			return nil
		}
		if s.OID == 0 {
			s.OID = m.Numbering.number(object{schema: name})
		}
		m.objects.schemas = append(m.objects.schemas, s)
	}
	return s
}

// add reports whether it lists a relation. It leaves out one that the role may not see, and
// a table or view whose name is taken, since no query can reach it.
func (m *Model) add(schema string, r *Relation) bool {
	if r.Model, r.Schema, r.Object = m, m.schema(schema), m.objectOf(schema, r); r.Schema == nil || !m.sees(r) {
		return false
	}
	name := lake.TableName{Schema: schema, Name: r.Name}
	if m.objects.byName[name] == nil {
		m.objects.byName[name] = r
	} else if r.Kind != IndexKind {
		return false
	}
	if r.Query != "" && !m.Rights.Owns(r.Object) {
		r.Query = ""
	}
	m.objects.relations, m.objects.byOID[r.OID] = append(m.objects.relations, r), r
	return true
}

// addTables gives a table that cannot be read no columns; dowser.problems says why.
func (m *Model) addTables() error {
	names, err := m.Lake.Tables(m.Context)
	for _, name := range names {
		r := &Relation{OID: m.Numbering.Relation(name.Schema, name.Name), Name: name.Name, Kind: TableKind}
		r.snapshot = sync.OnceValue(func() *lake.Snapshot {
			table, err := m.Lake.Outline(m.Context, name)
			if err != nil && errors.Is(err, m.Context.Err()) {
				m.failure.Store(&err)
			}
			return table
		})
		r.fields = r.tableFields
		m.add(name.Schema, r)
	}
	return err
}

func (m *Model) addViews() error {
	views, err := m.Views()
	for _, v := range views {
		m.add(v.Schema, m.viewRelation(v))
	}
	return err
}

func (m *Model) viewRelation(v View) *Relation {
	return &Relation{
		OID: m.Numbering.Relation(v.Schema, v.Name), Name: v.Name, Kind: ViewKind, Query: v.Query,
		fields: func() []types.Field {
			fields, _ := v.Columns() // A view whose table has gone is still listed.
			return fields
		},
	}
}

// addIndexes leaves out an index whose table has gone; dowser.indexes has it.
func (m *Model) addIndexes() error {
	statuses, err := m.Indexes.List(m.Context)
	for i, status := range statuses {
		if status.Query != nil && status.HoldsName {
			r := m.viewRelation(m.Materialized(&status.Definition))
			r.Kind, r.Index = MaterializedViewKind, &statuses[i]
			m.add(status.Table.Schema, r)
		} else if table := m.objects.byName[status.Table]; table != nil && table.Kind == TableKind && status.HoldsName {
			oid := m.Numbering.number(object{schema: status.Table.Schema, name: status.Name, index: status.ID})
			r := &Relation{OID: oid, Name: status.Name, Kind: IndexKind, Index: &statuses[i], Table: table}
			if r.fields = r.indexFields; m.add(status.Table.Schema, r) {
				table.Indexes = append(table.Indexes, r)
			}
		}
	}
	return err
}
