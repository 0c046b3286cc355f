package session

import (
	"slices"
	"sync/atomic"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/workload"
)

// planCache keeps the steps from text to plan for all sessions. It holds no rows.
//
// Nothing ever invalidates an entry. What binding reads is either part of the key or a
// name, and every use asks the session's own resolver for those names again. So a new
// file, a replaced view, a table earlier on the path, a transaction's pinned snapshot
// and whatever else decides a name for this user are all met in resolver.Relation.
// So are privileges, by the Limits of a relation. Indexes are chosen anew whenever the active ones differ.
type planCache struct {
	// syntax and templates are by SQL.
	syntax    recent[string, parser.Statement]
	templates recent[string, template]
	bound     recent[bindingKey, boundQuery]
}

// bindingKey is all of bind.Env that a query which is not Transient depends on, besides its names.
type bindingKey struct {
	stmt *pg.SelectStmt
	// params tells most lists of parameter types apart.
	params uint64
	zone   string
	// role is the one that the workload counts it for.
	role int64
	// path only keeps sessions whose names differ in meaning from replacing each other's entries.
	path string
}

// boundQuery is a query as it was bound, with the grounds for it. Sessions share it.
type boundQuery struct {
	*plan.Query
	// columns are the Outputs, and never nil.
	columns   []plan.Output
	declared  []types.Type
	names     []resolution
	calls     []functionAnswer
	lookup    atomic.Pointer[lookupPlan]
	permitted atomic.Pointer[permittedIndexes]
	recorded  workload.Statement
}

// resolution is what a name meant to a role. The empty one is the session's.
type resolution struct {
	role, schema, name string
	at                 format.At
	relation           bind.Relation
}

// parse returns the statements of a text. Those that are sent again and again are parsed once.
func (c *planCache) parse(sql string) ([]parser.Statement, error) {
	if known := c.syntax.get(sql); known != nil {
		return []parser.Statement{*known}, nil
	}
	parsed, err := parser.Parse(sql)
	if len(parsed) == 1 && (parsed[0].Tree.GetSelectStmt() != nil || parsed[0].Tree.GetTransactionStmt() != nil) {
		c.syntax.put(sql, &parsed[0], len(sql))
	}
	return parsed, err
}

// bindCached binds a query of st, unless an earlier binding still holds. Either way tables pins what it reads.
func (s *Session) bindCached(tables *resolver, st *Statement, stmt *pg.SelectStmt, params []types.Type) (*boundQuery, error) {
	s.now() // The transaction's time is fixed by its first query.
	role := s.actor().ID
	key := bindingKey{
		stmt: stmt, params: fingerprint(params), zone: s.Zone().String(),
		role: role, path: s.settings.text["search_path"],
	}
	cache := &s.services.plans.bound
	if known := cache.get(key); known != nil && slices.EqualFunc(known.declared, params, types.Type.Equal) && known.holds(tables) {
		return known, nil
	}
	names, functions := &recorder{tables: tables}, &functionFinder{names: tables}
	env := s.bindEnv(tables, params)
	env.Catalog, env.As, env.Functions, env.Printed = names.as(""), names.as, functions, true
	query, err := bind.Select(stmt, env)
	if err != nil {
		return nil, err
	}
	bound := &boundQuery{Query: query, columns: outputs(query), declared: params, names: names.seen, calls: functions.asked}
	length := len(st.syntax.Text) + names.viewBytes + functions.bytes
	bound.recorded = workload.Statement{Tree: stmt, Query: query, Path: s.schemas(""), Length: length, Role: role}
	// A query inside a command is often made for the occasion.
	if !query.Transient && stmt == st.syntax.Tree.GetSelectStmt() {
		cache.put(key, bound, length)
	}
	return bound, nil
}

// holds reports whether every name still means the same. It asks for no name that binding would not.
func (q *boundQuery) holds(tables *resolver) bool {
	for _, was := range q.names {
		if now, _, err := (roleResolver{tables, was.role}).Relation(was.schema, was.name, was.at); err != nil || now != was.relation {
			return false
		}
	}
	return stillHold(q.calls, tables)
}

func fingerprint(params []types.Type) (sum uint64) {
	const prime = 1099511628211
	for _, t := range params {
		if t.Kind == types.Array {
			sum, t = sum*prime+uint64(t.Kind), t.Elem()
		}
		sum = sum*prime + uint64(t.Kind)<<16 + uint64(t.Precision)<<8 + uint64(t.Scale)
	}
	return sum
}

// recorder notes the answers of a resolver.
type recorder struct {
	tables *resolver
	seen   []resolution
	// viewBytes is the length of the SQL of the views among them, once for each use.
	viewBytes int
}

// recording is a recorder as the bind.Catalog of a role.
type recording struct {
	*recorder
	role string
}

func (r *recorder) as(role string) bind.Catalog { return recording{r, role} }

func (r recording) Relation(schema, name string, at format.At) (bind.Relation, bool, error) {
	relation, found, err := roleResolver{r.tables, r.role}.Relation(schema, name, at)
	if answer := (resolution{r.role, schema, name, at, relation}); !slices.Contains(r.seen, answer) {
		r.seen = append(r.seen, answer)
	}
	if relation.View != nil {
		r.viewBytes += len(relation.View.Definition)
	}
	return relation, found, err
}
