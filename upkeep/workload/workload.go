// Package workload counts the queries that a server runs, and the indexes that they use.
//
//	query ─Record─▶ Statement ─settle─▶ unsaved ─save─▶ workload.json
//
// Only Record is on a query's path, and all it does is add to the counters of a Statement.
// Those are later settled: each gets its fingerprint and joins the Query that has it.
// From there on nothing holds a literal, the value of a parameter or a comment.
//
// The file has the sums of all servers that share it. Each adds what it has counted since it last did.
package workload

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/shape"
)

const (
	// maxQueries is how many fingerprints are kept. The newest recentQueries of them
	// stay whatever they have cost, so that a newcomer has a chance to add up.
	maxQueries    = 1000
	recentQueries = 250
	// halfLife is how long a query must go unused for its time to count half as much towards keeping it.
	halfLife = 7 * 24 * time.Hour
	// maxIndexNames bounds Query.Indexes, and maxUses the indexes whose use is kept.
	maxIndexNames = 32
	maxUses       = 10_000
)

// Workload is what has been counted.
type Workload struct {
	// Since is when counting began, or was last reset.
	Since time.Time `json:"since"`
	// Queries are by fingerprint.
	Queries map[string]Query `json:"queries"`
	// Uses are by index ID.
	Uses map[string]Use `json:"uses"`
}

// Query stands for all the statements that have one fingerprint.
type Query struct {
	// Text has a parameter in the place of each value.
	Text string `json:"text"`
	// Role is the ID of the one that ran it, or 0 for the administrator.
	Role int64 `json:"role,omitempty"`
	// Tables are those of the lake that it reads, through views too.
	Tables []lake.TableName `json:"tables"`
	// Indexes names those that any of its calls has used.
	Indexes []string `json:"indexes"`
	// Shape is that of a recent call, from which the advisor plans it again. It may be nil.
	Shape *shape.Query `json:"shape,omitempty"`
	Totals
}

// Totals add up the calls of a query.
type Totals struct {
	// Errors are among the Calls.
	Calls  int64 `json:"calls"`
	Errors int64 `json:"errors"`
	// Time leaves out what was spent waiting for the client.
	Time    time.Duration `json:"nanoseconds"`
	MaxTime time.Duration `json:"max_nanoseconds"`
	Rows    int64         `json:"rows"`
	// Bytes estimates how much was read.
	Bytes int64     `json:"bytes"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// Use counts the queries that read an index.
type Use struct {
	Count int64     `json:"count"`
	Last  time.Time `json:"last"`
}

func empty(since time.Time) *Workload {
	return &Workload{Since: since, Queries: map[string]Query{}, Uses: map[string]Use{}}
}

// ByTime returns the fingerprints, from the query that has taken longest in all.
func (w *Workload) ByTime() []string {
	return ranked(w.Queries, func(a, b Query) int { return cmp.Compare(a.Time, b.Time) })
}

// ranked returns a map's keys, from that of the greatest value.
func ranked[V any](m map[string]V, compare func(a, b V) int) []string {
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(compare(m[b], m[a]), cmp.Compare(a, b)) })
}

// add takes in what was counted afterwards.
func (w *Workload) add(later *Workload) {
	for fingerprint, q := range later.Queries {
		w.addQuery(fingerprint, q)
	}
	for id, use := range later.Uses {
		w.addUse(id, use)
	}
	w.evict()
}

func (w *Workload) addQuery(fingerprint string, q Query) {
	known := w.Queries[fingerprint]
	q.add(known.Totals)
	q.Shape, q.Indexes = cmp.Or(q.Shape, known.Shape), slices.Clone(q.Indexes)
	for _, name := range known.Indexes {
		if len(q.Indexes) < maxIndexNames && !slices.Contains(q.Indexes, name) {
			q.Indexes = append(q.Indexes, name)
		}
	}
	slices.Sort(q.Indexes)
	w.Queries[fingerprint] = q
}

func (w *Workload) addUse(id string, use Use) {
	known := w.Uses[id]
	w.Uses[id] = Use{known.Count + use.Count, latest(known.Last, use.Last)}
}

func (t *Totals) add(other Totals) {
	if other.Calls == 0 {
		return
	}
	if t.Calls == 0 || other.First.Before(t.First) {
		t.First = other.First
	}
	t.Calls, t.Errors, t.Rows, t.Bytes = t.Calls+other.Calls, t.Errors+other.Errors, t.Rows+other.Rows, t.Bytes+other.Bytes
	t.Time, t.MaxTime, t.Last = t.Time+other.Time, max(t.MaxTime, other.MaxTime), latest(t.Last, other.Last)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// evict drops what is past the limits.
func (w *Workload) evict() {
	if len(w.Queries) > maxQueries {
		older := ranked(w.Queries, func(a, b Query) int { return a.Last.Compare(b.Last) })[recentQueries:]
		slices.SortStableFunc(older, func(a, b string) int { return cmp.Compare(w.Queries[b].weight(), w.Queries[a].weight()) })
		for _, fingerprint := range older[maxQueries-recentQueries:] {
			delete(w.Queries, fingerprint)
		}
	}
	if len(w.Uses) > maxUses {
		for _, id := range ranked(w.Uses, func(a, b Use) int { return a.Last.Compare(b.Last) })[maxUses:] {
			delete(w.Uses, id)
		}
	}
}

// weight grows by one with twice the time, and with a last call that is a half-life later.
func (t Totals) weight() float64 {
	return math.Log2(float64(t.Time+1)) + float64(t.Last.Unix())/halfLife.Seconds()
}
