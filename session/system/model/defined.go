package model

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/builtin"
)

// Database is a row of pg_database.
type Database struct {
	OID uint32
	// Name is, for the session's own, the one that its client asked for.
	Name   string
	Object *catalog.Database
	Model  *Model
}

// Databases returns those that the role may see.
func (m *Model) Databases() (all []*Database) {
	for _, d := range m.State.Databases() {
		if d.Name == m.Database {
			all = append(all, &Database{OID: m.DatabaseOID(d.Name), Name: m.Session.Database, Object: d, Model: m})
		} else if m.Rights.Sees(d) {
			all = append(all, &Database{OID: m.DatabaseOID(d.Name), Name: d.Name, Object: d, Model: m})
		}
	}
	return all
}

// DatabaseOID returns the OID of the database that a client reaches by a name.
func (m *Model) DatabaseOID(name string) uint32 {
	if d := m.State.Database(name); d != nil && d.UUID != "" {
		return m.Numbering.number(object{index: d.UUID})
	}
	return defaultDatabaseOID
}

// Procedures returns the system's functions, and then those of users that the role may see.
func (m *Model) Procedures() []Procedure { return slices.Concat(m.System.Procedures(), m.Functions()) }

// Functions returns the functions that users have defined and the role may see, and then the routines of the schema dowser.
func (m *Model) Functions() []Procedure {
	m.functionsOnce.Do(func() {
		add := func(f *catalog.Function, p Procedure) {
			p.Name, p.Function, p.Model = f.Name, f, m
			for _, parameter := range f.Parameters {
				p.Params = append(p.Params, spelledType(parameter.Type))
			}
			m.functions = append(m.functions, p)
		}
		for _, f := range m.State.Functions(m.Database) {
			if !f.Builtin && m.Rights.Sees(f) {
				add(f, Procedure{OID: m.Numbering.Row("pg_proc", strconv.FormatInt(f.ID, 10)), Result: spelledType(f.Result), Veiled: !m.guard().ReadsBody(f)})
			}
		}
		for _, f := range m.Builtins() {
			p := Procedure{OID: m.Numbering.Row("pg_proc", Dowser, f.Name), Result: TypeNamed(cmp.Or(f.Result, "void")), Called: f.Result == ""}
			if !p.Called {
				p.Class = builtin.SetReturning
			}
			add(f, p)
		}
	})
	return m.functions
}

// spelledType gives "any" for the result of a function from Hive, which has no types.
func spelledType(spelling string) *Type {
	if t, err := bind.TypeSpelled(spelling); err == nil && TypeOf(t.OID()) != nil {
		return TypeOf(t.OID())
	}
	return TypeNamed("any")
}

// Schema returns the name of a function's schema.
func (p *Procedure) Schema() string {
	if p.Function == nil {
		return PGCatalog
	}
	return p.Function.Schema
}

// SchemaOID returns that schema's OID.
func (p *Procedure) SchemaOID() uint32 {
	if oid := schemaOIDs[p.Schema()]; oid != 0 {
		return oid
	}
	return p.Model.Numbering.number(object{schema: p.Schema()})
}

// Visible reports whether a function's name alone finds it: no namesake with its types is earlier on the search path.
func (p *Procedure) Visible() bool {
	if p.Function == nil {
		return true
	}
	path := p.Model.Session.SearchPath()
	place := slices.Index(path, p.Schema())
	hides := func(o Procedure) bool {
		return o.Name == p.Name && slices.Equal(o.Params, p.Params) && slices.Contains(path[:place], o.Schema())
	}
	return place >= 0 && !slices.ContainsFunc(p.Model.System.Procedures(), hides) && !slices.ContainsFunc(p.Model.Functions(), hides)
}

// QualifiedName returns a function's name with its schema, as it must be typed.
func (p *Procedure) QualifiedName() string {
	return parser.Quote(p.Schema()) + "." + parser.Quote(p.Name)
}

// ShortestName leaves out the schema if it can.
func (p *Procedure) ShortestName() string {
	if p.Visible() {
		return parser.Quote(p.Name)
	}
	return p.QualifiedName()
}

// isNamed reports whether the parts of a name find the function.
func (p *Procedure) isNamed(parts []string) bool {
	last := len(parts) - 1
	return parts[last] == p.Name && (last == 0 && p.Visible() || last > 0 && parts[last-1] == p.Schema())
}

// Body returns a function's SQL or its class, or nothing if the role may not read that.
func (p *Procedure) Body() string {
	if p.Veiled {
		return ""
	}
	return cmp.Or(p.Function, &catalog.Function{Body: p.Name}).Body
}
