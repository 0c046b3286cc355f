package advice

import (
	"math"
	"slices"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
)

// Costs are in the planner's unit, which is about a millisecond of one core.
const (
	// The planner counts only scans and their joins. Any query takes overhead besides, and restShare of what those cost with no index.
	overhead  = 2.0
	restShare = 0.03
	// A saving counts only if it is at least leastSaving, and leastShare of the query's cost. The estimates are no finer than that.
	leastSaving = 0.5
	leastShare  = 0.1
	// riskShare is what a query is taken to lose when its plan changes for a saving that does not count.
	riskShare = 0.02
)

// outcome is a query's plan, as far as it matters here.
type outcome struct {
	cost  float64
	reads []*index.Snapshot
}

func (s *search) choose(q *query, indexes []*index.Snapshot) *planner.Decision {
	return planner.Choose(q.bound, planner.Inputs{Indexes: indexes, Rules: s.rules, Memory: s.Memory, Assumed: q.assumed, Sketches: s.Sketches})
}

// plan plans a query as if the lake had just these options.
func (s *search) plan(q *query, options []*option) outcome {
	var indexes []*index.Snapshot
	for _, o := range options {
		if slices.Contains(o.queries, q) {
			indexes = append(indexes, o.ix)
		}
	}
	d := s.choose(q, indexes)
	out := outcome{cost: cost(d)}
	for _, c := range d.Choices {
		for _, ix := range c.Chosen.Access.Indexes() {
			if !slices.Contains(out.reads, ix) {
				out.reads = append(out.reads, ix)
			}
		}
	}
	return out
}

// whole is the cost of all of a query, given the planner's.
func (q *query) whole(cost float64) float64 { return cost + overhead + restShare*q.bare }

func noticeable(before, after float64) bool {
	return before-after >= max(leastSaving, leastShare*before)
}

// gain is what it is worth that a query's cost changes. The share of the workload's time that is saved
// would favour a few long queries, so each query's own speedup counts as well, the more for its calls.
func (q *query) gain(before, after float64) float64 {
	return q.timeShare*(before-after)/q.whole(q.first) + q.callShare*math.Log(q.whole(before)/q.whole(after))
}

// credit is what an index does for the workload.
type credit struct {
	saved   time.Duration
	queries []string
	// logSpeedups is a sum over those queries.
	logSpeedups float64
}

func (c credit) speedup() float64 { return math.Exp(c.logSpeedups / float64(max(len(c.queries), 1))) }

// credits shares each query's saving among the new indexes that it reads, by what it would lose without each.
func (s *search) credits() map[*option]credit {
	credits := map[*option]credit{}
	for _, q := range s.queries {
		losses, total := map[*option]float64{}, 0.0
		for _, o := range s.chosen {
			if o.existing == nil && slices.Contains(q.now.reads, o.ix) {
				losses[o] = max(s.plan(q, s.chosenBut(o)).cost-q.now.cost, leastSaving)
				total += losses[o]
			}
		}
		speedup := q.whole(q.first) / q.whole(q.now.cost)
		for o, loss := range losses {
			c := credits[o]
			c.saved += time.Duration(float64(q.Time) * (1 - 1/speedup) * loss / total)
			c.queries, c.logSpeedups = append(c.queries, q.fingerprint), c.logSpeedups+math.Log(speedup)
			credits[o] = c
		}
	}
	return credits
}
