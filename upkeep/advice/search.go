package advice

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/types"
)

const (
	// maxRounds bounds how often all moves are weighed again, since one index can make another useful, or useless.
	maxRounds = 4
	// Each new index counts as upkeepShare of the budget, or of the tables if they are smaller, besides its bytes.
	// It must be built and refreshed however small it is.
	upkeepShare = 0.002
	// sizeMargin is how much is allowed for estimates that are too low.
	sizeMargin = 0.05
)

// search chooses among options.
type search struct {
	Request
	rules   planner.Rules
	queries []*query
	tables  map[lake.TableName]*lake.Snapshot
	// tableBytes is the size of those tables.
	tableBytes, budget int64
	// known has each option that has been imagined, by its statement. seeds are those that a need suggested.
	known map[string]*option
	seeds []*option

	// chosen starts as the existing indexes. drops are those of them that are no longer.
	chosen []*option
	drops  []drop
	moves  []*move
	// overBudget is set once a move has been of use and has not fitted.
	overBudget bool
}

// move adds an option, perhaps in place of a chosen one that it is merged from.
type move struct {
	add, replaces *option
	// worth is the gain for each byte, as it was when it was last weighed.
	worth float64
	// tried has each query's plan after the move.
	tried map[*query]trial
	// curved is set once z-order indexes have been offered in its place.
	curved bool
}

// trial holds for as long as its query's changes stay the same.
type trial struct {
	outcome
	changes int
}

func (s *search) run(ctx context.Context) (err error) {
	for _, table := range s.tables {
		for _, f := range table.Files {
			s.tableBytes += f.Size
		}
	}
	s.budget = s.Budget.Bytes + int64(s.Budget.Share*float64(s.tableBytes))
	for i, ix := range s.Existing {
		if ix.Snapshot != nil {
			s.chosen = append(s.chosen, s.newOption(ix.Snapshot, &s.Existing[i]))
		}
	}
	for _, q := range s.queries {
		q.now = s.plan(q, s.chosen)
		q.first = q.now.cost
	}
	s.dropUnused()
	s.dropRedundant()
	if s.seeds, err = s.suggest(ctx); err != nil {
		return err
	}
	for _, o := range s.seeds {
		s.moves = append(s.moves, &move{add: o})
	}
	for _, o := range s.chosen {
		s.offerMerges(ctx, o)
	}
	for range maxRounds {
		if moved, err := s.climb(ctx); err != nil || !moved {
			return err
		}
		s.prune()
		s.trim(ctx)
		s.dropRedundant()
	}
	return nil
}

// climb makes the best move for as long as there is one, and reports whether there was.
// A move seldom gains by another being made, so only the best are weighed again in between.
func (s *search) climb(ctx context.Context) (moved bool, _ error) {
	if err := s.weighAll(ctx, s.moves); err != nil {
		return false, err
	}
	for ctx.Err() == nil && len(s.moves) > 0 {
		best := slices.MaxFunc(s.moves, func(a, b *move) int { return cmp.Compare(a.worth, b.worth) })
		was := best.worth
		if was <= 0 {
			break
		}
		if s.weigh(best); best.worth < was {
			continue
		}
		if !s.fits(best) {
			best.worth, s.overBudget = 0, true
			if err := s.weighAll(ctx, s.offerCurves(ctx, best)); err != nil {
				return false, err
			}
			continue
		}
		s.take(best)
		if err := s.weighAll(ctx, s.offerMerges(ctx, best.add)); err != nil {
			return false, err
		}
		moved = true
	}
	return moved, ctx.Err()
}

func (s *search) weighAll(ctx context.Context, moves []*move) error {
	return inParallel(ctx, moves, func(m *move) error {
		s.weigh(m)
		return nil
	})
}

func inParallel[T any](ctx context.Context, items []T, work func(T) error) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return types.Guard(func() error { return work(item) })
		})
	}
	return workers.Wait()
}

// weigh gives a move no worth unless some query gains noticeably and none ends up slower than it began.
func (s *search) weigh(m *move) {
	if m.worth = 0; slices.Contains(s.chosen, m.add) || slices.ContainsFunc(s.chosen, m.add.copies) {
		return
	}
	if m.tried == nil {
		m.tried = map[*query]trial{}
	}
	var gain float64
	options := append(s.chosenBut(m.replaces), m.add)
	for _, q := range m.queries() {
		t, ok := m.tried[q]
		if !ok || t.changes != q.changes {
			t = trial{s.plan(q, options), q.changes}
			m.tried[q] = t
		}
		switch kept := m.replaces != nil && slices.Contains(q.now.reads, m.replaces.ix); {
		case noticeable(t.cost, q.first):
			return
		case kept || noticeable(q.now.cost, t.cost) || t.cost > q.now.cost:
			gain += q.gain(q.now.cost, t.cost)
		case slices.Contains(t.reads, m.add.ix):
			gain -= riskShare * q.callShare
		}
	}
	gains := func(q *query) bool { return noticeable(q.now.cost, m.tried[q].cost) }
	if slices.ContainsFunc(m.add.queries, gains) {
		price := float64(max(m.bytes(), 1))
		if m.replaces == nil || m.replaces.existing != nil {
			price += upkeepShare * float64(min(s.budget, s.tableBytes))
		}
		m.worth = gain / price
	}
}

// queries are those whose plans the move may change.
func (m *move) queries() []*query {
	queries := slices.Clip(m.add.queries)
	if m.replaces != nil {
		for _, q := range m.replaces.queries {
			if !slices.Contains(queries, q) {
				queries = append(queries, q)
			}
		}
	}
	return queries
}

func (m *move) bytes() int64 {
	if m.replaces == nil {
		return m.add.bytes
	}
	return m.add.bytes - m.replaces.bytes
}

// fits reports whether all would be within the budget after a move, even if the new indexes turn out a little larger.
func (s *search) fits(m *move) bool {
	var total float64
	for _, o := range append(s.chosenBut(m.replaces), m.add) {
		if total += float64(o.bytes); o.existing == nil {
			total += sizeMargin * float64(o.bytes)
		}
	}
	return total <= float64(s.budget)
}

// bytes is the size of all that is chosen.
func (s *search) bytes() (total int64) {
	for _, o := range s.chosen {
		total += o.bytes
	}
	return total
}

func (s *search) chosenBut(left *option) []*option {
	return slices.DeleteFunc(slices.Clone(s.chosen), func(o *option) bool { return o == left })
}

func (s *search) take(m *move) {
	s.chosen, m.worth = append(s.chosen, m.add), 0
	if m.replaces != nil {
		s.remove(m.replaces, m.add)
	}
	s.replan(m.add)
}

// remove takes an option out. Its heir, if it has one, serves whatever it did.
func (s *search) remove(o, heir *option) {
	s.chosen = s.chosenBut(o)
	s.moves = slices.DeleteFunc(s.moves, func(m *move) bool { return m.replaces == o })
	for i := range s.drops {
		if s.drops[i].heir == o {
			s.drops[i].heir = heir
		}
	}
	if o.existing != nil {
		s.drops = append(s.drops, drop{option: o, heir: heir})
	}
	s.replan(o)
}

// replan brings up to date the queries of an option which has come or gone.
func (s *search) replan(o *option) {
	for _, q := range o.queries {
		if now := s.plan(q, s.chosen); now.cost != q.now.cost || !slices.Equal(now.reads, q.now.reads) {
			q.now, q.changes = now, q.changes+1
		}
	}
}

// offerMerges adds, and returns, a move for each seed that a chosen option can be merged with.
func (s *search) offerMerges(ctx context.Context, into *option) (moves []*move) {
	for _, seed := range s.seeds {
		def, ok := merged(into.ix.Definition, seed.ix.Definition)
		if !ok {
			continue
		}
		if o := s.imagine(ctx, def); o != nil && o != into && !slices.ContainsFunc(moves, func(m *move) bool { return m.add == o }) {
			moves = append(moves, &move{add: o, replaces: into})
		}
	}
	s.moves = append(s.moves, moves...)
	return moves
}

// offerCurves adds, and returns, the moves that would serve the filters of one that does not fit within a chosen option.
func (s *search) offerCurves(ctx context.Context, unfit *move) (moves []*move) {
	if unfit.replaces != nil || !unfit.add.filtered() || unfit.curved {
		return nil
	}
	unfit.curved = true
	for _, into := range s.chosen {
		if def, ok := curved(into.ix.Definition, unfit.add.ix.Definition); ok && into.existing == nil && into.filtered() {
			if o := s.imagine(ctx, def); o != nil {
				moves = append(moves, &move{add: o, replaces: into})
			}
		}
	}
	s.moves = append(s.moves, moves...)
	return moves
}
