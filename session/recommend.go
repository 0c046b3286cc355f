package session

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/advice"
	"github.com/dowser/dowser/upkeep/shape"
	"github.com/dowser/dowser/upkeep/workload"
)

var (
	recommendParams = []types.Field{{Name: "budget", Type: types.Of(types.Text)}, {Name: "views", Type: types.Of(types.Bool)}}
	recommendFields = []types.Field{
		{Name: "ddl", Type: types.Of(types.Text)}, {Name: "benefit", Type: types.Of(types.Float8)}, {Name: "bytes", Type: types.Of(types.Int8)},
		{Name: "name", Type: types.Of(types.Text)}, {Name: "schema_name", Type: types.Of(types.Text)}, {Name: "table_name", Type: types.Of(types.Text)},
		{Name: "kind", Type: types.Of(types.Text)}, {Name: "share", Type: types.Of(types.Float8)}, {Name: "speedup", Type: types.Of(types.Float8)},
		{Name: "queries", Type: types.ArrayOf(types.Of(types.Text))}, {Name: "reason", Type: types.Of(types.Text)},
	}
)

func init() {
	tableFunctions["recommend"] = tableFunction{params: recommendParams, fields: recommendFields, rows: func(s *Session, ctx context.Context, args []types.Value) (types.Table, error) {
		return s.recommend(ctx, args[0], args[1])
	}}
}

func (s *Session) recommend(ctx context.Context, budget, views types.Value) (rows types.Table, err error) {
	request := advice.Request{
		Views: views.IsNull() || views.Bool(), Bind: s.shapeBinder(ctx), Notice: s.notice,
		Engine: s.services.Engine, Samples: &s.services.samples, Memory: s.services.Memory,
		Taken: func(name lake.TableName) (bool, error) {
			if err := s.requireNoRelation(ctx, name.Schema, name.Name); types.CodeOf(err) != types.DuplicateTable {
				return false, err
			}
			return true, nil
		},
	}
	if !views.IsNull() && views.Kind() != types.Bool {
		return nil, types.Errorf(types.DatatypeMismatch, `argument "views" must be of type boolean`)
	}
	if request.Budget, err = readBudget(budget); err != nil {
		return nil, err
	}
	if request.Workload, err = s.services.Workload.Read(); err != nil {
		return nil, err
	}
	if request.Existing, err = s.liveIndexes(ctx); err != nil {
		return nil, err
	}
	// Advice rests on samples and sizes of whole tables.
	g, err := s.guard(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(request.Workload.Queries, func(_ string, q workload.Query) bool {
		return slices.ContainsFunc(q.Tables, func(table lake.TableName) bool { return !g.ReadsWholly(table) })
	})
	request.Existing = slices.DeleteFunc(request.Existing, func(ix index.Status) bool { return !g.ReadsWholly(ix.Table) })
	if request.Made, err = s.indexesMade(ctx); err != nil {
		return nil, err
	}
	request.Sketches = s.allSketches(ctx, request.Existing)
	all, err := advice.Recommend(ctx, request)
	for _, a := range all {
		rows = append(rows, adviceRow(a))
	}
	return rows, err
}

// indexesMade returns, by ID, when each index was created or last restored.
func (s *Session) indexesMade(ctx context.Context) (map[string]time.Time, error) {
	log, err := s.services.Indexes.Log(ctx)
	made := map[string]time.Time{}
	for _, entry := range log {
		if made[entry.ID].IsZero() || entry.Action == "create" || entry.Action == "restore" {
			made[entry.ID] = entry.Time
		}
	}
	return made, err
}

// allSketches leaves out those that cannot be read, as a query would.
func (s *Session) allSketches(ctx context.Context, indexes []index.Status) planner.Sketches {
	held, run := planner.Sketches{}, &queryRun{session: s, unusable: map[string]string{}}
	for _, ix := range indexes {
		if ix.Kind == index.Skipping && ix.Snapshot != nil {
			run.loadSketches(ctx, ix.Snapshot, held)
		}
	}
	return held
}

func adviceRow(a advice.Advice) []types.Value {
	rounded := func(x, unit float64) types.Value { return types.NewFloat(types.Float8, math.Round(x*unit)/unit) }
	queries := make([]types.Value, len(a.Queries))
	for i, fingerprint := range a.Queries {
		queries[i] = types.NewText(fingerprint)
	}
	return []types.Value{
		types.NewText(a.DDL), rounded(float64(a.Benefit)/float64(time.Millisecond), 1000), types.NewInt(types.Int8, a.Bytes),
		types.NewText(a.Index.Name), types.NewText(a.Index.Table.Schema), types.NewText(a.Index.Table.Name), types.NewText(string(a.Index.Kind)),
		rounded(a.Share, 1000), rounded(a.Speedup, 10), types.NewNested(types.Array, queries), types.NewText(a.Reason),
	}
}

// shapeBinder binds each shape in a stand-in for the session that ran it. All share the tables that any has pinned.
func (s *Session) shapeBinder(ctx context.Context) advice.Binder {
	tables := s.newResolver(ctx)
	return func(stmt *pg.SelectStmt, q *shape.Query) (*plan.Query, error) {
		settings := *s.settings
		if zone, known := types.FindZone(q.Zone); known {
			settings.zone = zone
		}
		settings.searchPath = q.Path
		tables.session = &Session{services: s.services, client: s.client, settings: &settings}
		return tables.session.bindQuery(tables, stmt, nil)
	}
}

// budgetUnits are those of PostgreSQL's sizes, in lower case.
var budgetUnits = map[string]float64{"": 1, "b": 1, "bytes": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40, "pb": 1 << 50}

// readBudget takes a size, a number of bytes or a percentage. With none, the indexes may be as large as the tables.
func readBudget(v types.Value) (advice.Budget, error) {
	if v.IsNull() {
		return advice.Budget{Share: 1}, nil
	}
	const mostBytes, mostPercent = 1 << 60, 1e5
	given := string(types.AppendText(nil, v, v.Type(), time.UTC))
	text, percent := strings.CutSuffix(strings.TrimSpace(given), "%")
	if m := amount.FindStringSubmatch(text); m != nil {
		number, _ := strconv.ParseFloat(m[1], 64)
		switch unit, known := budgetUnits[strings.ToLower(m[2])]; {
		case number < 0 || !known:
		case !percent:
			return advice.Budget{Bytes: int64(min(number*unit, mostBytes))}, nil
		case m[2] == "":
			return advice.Budget{Share: min(number, mostPercent) / 100}, nil
		}
	}
	return advice.Budget{}, types.Errorf(types.InvalidParameterValue, `invalid value for argument "budget": "%s"`, given).
		WithHint("Give a size in B, kB, MB, GB, TB or PB, such as '10GB', or a share of the tables' size, such as '50%'.")
}
