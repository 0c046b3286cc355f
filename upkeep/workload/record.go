package workload

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/shape"
)

const (
	// A statement that waits to be settled counts statementBytes besides its SQL.
	statementBytes = 1 << 10
	// At settleBytes of those the background is woken. If they reach maxPendingBytes even so, queries do its work.
	settleBytes     = 256 << 10
	maxPendingBytes = 4 << 20
)

// Statement is a bound query that reads the lake. One is best used for as many calls as may be, since each is fingerprinted once.
type Statement struct {
	Tree  *pg.SelectStmt
	Query *plan.Query
	// Path has the schemas in which its names were looked for.
	Path []string
	// Length is that of its SQL.
	Length int
	// Role is as in Query.
	Role int64

	// unsettled is guarded by Log.recording, and the rest by Log.mu.
	unsettled   tally
	fingerprint string
	named       Query
}

// tally is the calls of a statement since it was last settled.
type tally struct {
	Totals
	uses []indexUse
	// params are those of the last call.
	params []types.Value
}

type indexUse struct {
	id, name string
	Use
}

// Call is one run of a statement.
type Call struct {
	Params      []types.Value
	Began       time.Time
	Time        time.Duration
	Rows, Bytes int64
	// Indexes has each index once.
	Indexes []*index.Snapshot
	Failed  bool
}

// Record counts a call. It makes no system call, and once a statement is known it allocates nothing.
// A nil Log counts nothing.
func (l *Log) Record(s *Statement, call *Call) {
	if l == nil {
		return
	}
	l.recording.Lock()
	backlog := 0
	if s.unsettled.Calls == 0 {
		l.pending, l.pendingBytes = append(l.pending, s), l.pendingBytes+statementBytes+s.Length
		backlog = l.pendingBytes
	}
	s.unsettled.count(call)
	l.recording.Unlock()

	switch {
	case backlog >= maxPendingBytes:
		l.Settle()
	case backlog >= settleBytes:
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

func (t *tally) count(call *Call) {
	one := Totals{Calls: 1, Time: call.Time, MaxTime: call.Time, Rows: call.Rows, Bytes: call.Bytes, First: call.Began, Last: call.Began}
	if call.Failed {
		one.Errors = 1
	}
	t.add(one)
	t.params = call.Params
	for _, ix := range call.Indexes {
		i := slices.IndexFunc(t.uses, func(use indexUse) bool { return use.id == ix.ID })
		if i < 0 {
			i, t.uses = len(t.uses), append(t.uses, indexUse{id: ix.ID, name: ix.Name})
		}
		t.uses[i].Use = Use{t.uses[i].Count + 1, t.Last}
	}
}

// Settle lets go of the statements that have been recorded, and so of their literals and parameters.
func (l *Log) Settle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle()
}

func (l *Log) settle() {
	l.recording.Lock()
	statements, tallies := l.pending, make([]tally, len(l.pending))
	for i, s := range statements {
		tallies[i], s.unsettled = s.unsettled, tally{}
	}
	l.pending, l.pendingBytes = nil, 0
	l.recording.Unlock()

	for i, s := range statements {
		l.settleOne(s, tallies[i])
	}
	l.unsaved.evict()
}

func (l *Log) settleOne(s *Statement, calls tally) {
	defer func() {
		if failure := recover(); failure != nil {
			slog.Error("a query is left out of dowser.queries", "panic", failure)
		}
	}()
	var names []string
	for _, use := range calls.uses {
		l.unsaved.addUse(use.id, use.Use)
		names = append(names, use.name)
	}
	if s.fingerprint == "" {
		text, err := normalize(s.Tree)
		if err != nil {
			slog.Error("a query is left out of dowser.queries", "error", err)
			return
		}
		s.named = Query{Text: shortened(text), Tables: tablesOf(s.Query), Role: s.Role}
		s.fingerprint = fingerprint(text, s.Role, s.named.Tables)
	}
	q := s.named
	q.Totals, q.Indexes = calls.Totals, slices.Compact(slices.Sorted(slices.Values(names)))
	if _, shaped := l.unsaved.Queries[s.fingerprint]; !shaped { // Once between saves is enough.
		q.Shape = shape.Of(s.Tree, s.Query, calls.params, s.Path)
		if _, err := json.Marshal(q.Shape); err != nil { // One estimate that is NaN must not keep all from being saved.
			q.Shape = nil
		}
	}
	l.unsaved.addQuery(s.fingerprint, q)
}

func tablesOf(query *plan.Query) (tables []lake.TableName) {
	plan.Walk(query.Root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			tables = append(tables, scan.Table.Table)
		}
	})
	slices.SortFunc(tables, func(a, b lake.TableName) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(tables)
}
