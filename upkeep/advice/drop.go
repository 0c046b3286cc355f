package advice

import (
	"fmt"
	"slices"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
)

// An index counts as unused once it has been passed over by unusedCalls queries of its table, or has been idle for
// unusedFor. One that was ever read must have been idle for all of abandonedFor, which allows for a monthly report.
const (
	unusedCalls  = 10
	unusedFor    = 7 * 24 * time.Hour
	abandonedFor = 35 * 24 * time.Hour
)

// drop is an existing index that the lake can do without.
type drop struct {
	*option
	// heir serves whatever it does. If there is none, it has gone unread since idle, during so many calls on its table.
	heir  *option
	idle  time.Time
	calls int64
}

func (d drop) reason() string {
	if d.heir != nil {
		return parser.Quote(d.heir.ix.Name) + " serves every query that this does"
	}
	return fmt.Sprintf("no recorded query has read it since %s, though at least %d read its table; queries that this workload does not record may need it",
		d.idle.UTC().Format("2006-01-02 15:04 UTC"), d.calls)
}

// dropUnused drops the indexes that no query has read for long enough, and none would now.
func (s *search) dropUnused() {
	for _, o := range s.chosen {
		d := drop{option: o, idle: s.Workload.Since}
		use := s.Workload.Uses[o.ix.ID]
		for _, since := range []time.Time{s.Made[o.ix.ID], use.Last} {
			if since.After(d.idle) {
				d.idle = since
			}
		}
		for _, q := range s.Workload.Queries {
			switch {
			case !slices.Contains(q.Tables, o.ix.Table) || q.Last.Before(d.idle):
			case q.First.Before(d.idle): // How many of its calls came afterwards is not known.
				d.calls++
			default:
				d.calls += q.Calls
			}
		}
		idle := time.Since(d.idle)
		unused := use.Count == 0 && (d.calls >= unusedCalls || idle >= unusedFor) || idle >= abandonedFor
		if unused && !slices.ContainsFunc(s.queries, func(q *query) bool { return slices.Contains(q.now.reads, o.ix) }) {
			s.remove(o, nil)
			s.drops[len(s.drops)-1] = d
		}
	}
}

// dropRedundant drops the existing indexes that another one contains.
func (s *search) dropRedundant() {
	for _, o := range slices.Backward(s.chosen) {
		i := slices.IndexFunc(s.chosen, func(other *option) bool { return other != o && contains(other.ix, o.ix) })
		if o.existing != nil && i >= 0 && !s.missed(o) {
			s.remove(o, s.chosen[i])
		}
	}
}

// contains reports whether a has all of b's rows and columns, in its order, and is kept as fresh.
func contains(a, b *index.Snapshot) bool {
	return a.Kind == index.Covering && b.Kind == a.Kind && a.Table == b.Table && a.Location == b.Location && (b.Manual || !a.Manual) &&
		(a.Where == nil || a.Where.Same(b.Where)) && len(without(b.Included, a.Columns())) == 0 &&
		len(a.Keys) >= len(b.Keys) && slices.EqualFunc(a.Keys[:len(b.Keys)], b.Keys, index.Column.Same)
}
