// Package system gathers the tables and functions that the server computes,
// and hands them to the binder. They are written over package model:
//
//	pgcatalog   pg_catalog's tables and functions
//	pgviews     pg_tables and the other views of those tables
//	infoschema  information_schema
//
// Dowser's own views, in the schema dowser, each have a file here.
package system

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/access"
	"github.com/dowser/dowser/session/system/infoschema"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/session/system/pgcatalog"
	"github.com/dowser/dowser/session/system/pgviews"
	"github.com/dowser/dowser/types"
)

// Schema holds Dowser's own views.
const Schema = model.Dowser

var provided = sync.OnceValue(func() *model.System {
	own := []*model.Table{
		indexLogView.table("index_log"), indexesView.table("indexes"), jobsView.table("jobs"),
		problemsView.table("problems"), queriesView.table("queries"), rulesView.table("rules"), tablesView.table("tables"),
		partitionsTable, propertiesTable, historyTable(), profileTable, growthTable,
	}
	return &model.System{
		Tables:     slices.Concat(pgcatalog.Tables(), pgviews.Tables, infoschema.Tables, own),
		Procedures: pgcatalog.Procedures,
	}
})

var tables = sync.OnceValue(func() map[lake.TableName]*model.Table {
	byName := map[lake.TableName]*model.Table{}
	for _, t := range provided().Tables {
		byName[lake.TableName{Schema: t.Schema, Name: t.Name}] = t
	}
	return byName
})

// Catalog is the system as one statement sees it.
type Catalog struct {
	model func() *model.Model
}

// New returns the catalog of the statement that ctx governs. Most statements
// never look at it, so sources is called only when one first does.
func New(ctx context.Context, sources func() model.Sources) Catalog {
	return Catalog{sync.OnceValue(func() *model.Model { return &model.Model{Sources: sources(), System: provided(), Context: ctx} })}
}

// Model returns what the statement's role may see.
func (c Catalog) Model() *model.Model { return c.model() }

// Find returns the system's table of the given name, if it has one.
func (c Catalog) Find(schema, name string) (bind.Relation, bool) {
	t := tables()[lake.TableName{Schema: schema, Name: name}]
	if t == nil {
		return bind.Relation{}, false
	}
	m := c.model()
	table := &plan.SystemTable{Schema: schema, Name: name, Fields: t.Fields, Rows: func() (types.Batch, error) { return t.Rows(m) }}
	if t.Stream != nil {
		table.Stream = func(request plan.StreamRequest) (iter.Seq2[types.Batch, error], error) {
			return t.Stream(m, request), nil
		}
	}
	return bind.Relation{Schema: schema, Name: name, System: table, OID: t.Number(m.Numbering)}, true
}

// Routines is a bind.Routines.
func (c Catalog) Routines(name string) []bind.Routine {
	var routines []bind.Routine
	for _, f := range pgcatalog.Functions(name) {
		m := c.model()
		call := func(args []types.Value) (types.Value, error) {
			v, err := f.Call(m, args)
			if incomplete := m.Err(); incomplete != nil {
				return types.Null, incomplete
			}
			return v, err
		}
		routine := plan.Routine{Call: call, Volatile: f.Class == builtin.Volatile, SeesNull: f.SeesNull}
		routines = append(routines, bind.Routine{Signature: f.Signature, Routine: routine, Columns: f.Columns})
	}
	return routines
}

// view is one of Dowser's own.
type view struct {
	fields []types.Field
	rows   func(context.Context, model.Sources) (types.Table, error)
}

func (v view) table(name string) *model.Table {
	rows := func(m *model.Model) (types.Batch, error) {
		if m.Failure != nil {
			return nil, m.Failure
		}
		return v.rows(m.Context, m.Sources)
	}
	return &model.Table{Schema: Schema, Name: name, Kind: model.ViewKind, Fields: v.fields, Rows: rows}
}

func guardOf(from model.Sources) access.Guard {
	return access.Guard{State: from.State, Rights: from.Rights, Database: from.Database}
}

func field(name string, k types.Kind) types.Field { return types.Field{Name: name, Type: types.Of(k)} }

func bigint[T int | int64](n T) types.Value { return types.NewInt(types.Int8, int64(n)) }

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewText(s)
}
