package session

import (
	"cmp"
	"context"
	"sync"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session/system"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// newSystem returns the system tables and functions of one statement.
func (s *Session) newSystem(ctx context.Context) system.Catalog {
	return system.New(ctx, func() model.Sources {
		services, seen := s.services, &statementSettings{settings: s.settings, process: &s.process}
		describe := s.viewDescriber(ctx)
		state, err := services.Catalog.State(ctx)
		if err == nil {
			err = s.checkStanding(state)
		}
		if err != nil {
			state = &catalog.State{}
		}
		others := onlooker{&services.server().registry, state, state.Rights(s.actor()), s.process.id}
		return model.Sources{
			Database: services.Database, State: state, Rights: state.Rights(s.actor()), Failure: err, Editor: services.Editor(s.actor()),
			Lake: services.Lake, Indexes: services.Indexes, Jobs: services.Jobs, Workload: services.Workload, Profiler: services.Profiler, Numbering: &services.oids,
			Views: s.modelViews(ctx), Materialized: func(def *index.Definition) model.View { return describe(asPlainView(def)) },
			Builtins: func() []*catalog.Function { return builtinRoutines(state, services.Database) },
			Session: model.Session{
				Database: s.databaseName(), User: s.actor().Role, Login: s.login().Role, ProcessID: s.ProcessID(), Path: s.schemas(""),
				Setting: seen.show, Configure: seen.configure, Signal: others.signal,
				Settings: s.listSettings, Cursors: s.listCursors, Statements: s.listStatements, Activity: others.activity,
			},
		}
	})
}

// databaseName is the one that the client asked for, which may be another name for the default database.
func (s *Session) databaseName() string { return cmp.Or(s.client.Database, s.services.Database) }

func (s *Session) modelViews(ctx context.Context) func() ([]model.View, error) {
	services, describe := s.services, s.viewDescriber(ctx)
	return func() ([]model.View, error) {
		state, err := services.Catalog.State(ctx)
		if err != nil {
			return nil, err
		}
		stored := state.Views(services.Database)
		views := make([]model.View, len(stored))
		for i, view := range stored {
			views[i] = describe(view)
		}
		return views, nil
	}
}

// viewDescriber binds each view in a stand-in for the session, because the engine's threads may ask for its columns.
func (s *Session) viewDescriber(ctx context.Context) func(*catalog.View) model.View {
	services, client, settings := s.services, s.client, s.settings
	return func(view *catalog.View) model.View {
		return model.View{Schema: view.Schema, Name: view.Name, Query: view.Definition, Columns: func() ([]types.Field, error) {
			standIn := &Session{services: services, client: client, settings: settings}
			columns, err := standIn.newResolver(ctx).viewColumns(view)
			return fieldsOf(columns), err
		}}
	}
}

func fieldsOf(columns []plan.Output) []types.Field {
	var fields []types.Field
	for _, column := range columns {
		fields = append(fields, types.Field{Name: column.Name, Type: column.Type})
	}
	return fields
}

// statementSettings are the settings as current_setting and set_config see them.
// Those run on the engine's threads, which must not touch the session: it
// takes over their changes when the statement has run.
type statementSettings struct {
	mu       sync.Mutex
	settings *settings
	process  *process
}

// assignment is a call of set_config.
type assignment struct {
	name  string
	local bool
}

func (v *statementSettings) show(name string) (string, error) {
	p, err := findParameter(name)
	if err != nil {
		return "", err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	value, known := v.settings.text[p.name]
	if !known {
		return "", unknownParameter(name)
	}
	return value, nil
}

func (v *statementSettings) configure(name, value string, local bool) (string, error) {
	p, err := findParameter(name)
	if err != nil {
		return "", err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	changed, err := v.settings.with(p, value)
	if err != nil {
		return "", err
	}
	v.settings = changed
	v.process.request(assignment{p.name, local}, value)
	return changed.text[p.name], nil
}
