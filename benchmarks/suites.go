package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"

	"github.com/dowser/dowser/tpc"
)

// indexBudget is how many times the source's bytes a suite's indexes may take.
const indexBudget = 2

// suiteRun has each query's time on each side.
type suiteRun struct {
	// dowser is for two servers, which have different indexes.
	dowser [2][]timing
	peer   []timing
	// space is the indexes' bytes as a multiple of the source's.
	space float64
	// wrong has the numbers of the queries that were ever answered otherwise than by DuckDB.
	wrong []int
}

func suiteH(r *rig) ([]outcome, error) {
	s, err := r.suite(tpc.H, r.scale)
	if err != nil {
		return nil, err
	}
	mean := s.mean(s.dowser[0])
	mean.Note, mean.Void = fmt.Sprintf("The indexes take %s× the source's bytes, of %d× allowed.", figure(s.space), indexBudget), s.space > indexBudget
	return s.checked(mean, s.worst(s.dowser[0]), s.worst(s.dowser[1]))
}

func suiteDS(r *rig) ([]outcome, error) {
	s, err := r.suite(tpc.DS, r.scaleDS())
	if err != nil {
		return nil, err
	}
	return s.checked(s.worst(s.dowser[0]), s.worst(s.dowser[1]))
}

func (o options) scaleDS() float64 { return max(o.scale/10, tpc.MinScaleDS) }

// suite races a server that has the suite's indexes, and then one that has none.
func (r *rig) suite(suite tpc.Suite, scale float64) (*suiteRun, error) {
	queries, err := suite.Queries(r.ctx)
	if err != nil {
		return nil, err
	}
	l, err := r.generate(suite, scale)
	if err != nil {
		return nil, err
	}
	indexed, indexedErr := r.dowser(l, suite.Indexes()...)
	plain, plainErr := r.dowser(l)
	bare, bareErr := r.duckDB(l, 0)
	if err := errors.Join(indexedErr, plainErr, bareErr); err != nil {
		return nil, err
	}
	space, err := r.space(l, suite.Indexes())
	if err != nil {
		return nil, err
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	s, err := r.raceSuite(l, queries, r.runs, indexed, plain, bare)
	if err == nil {
		s.space = space
	}
	return s, err
}

// raceSuite times each query on two servers and on DuckDB.
func (r *rig) raceSuite(l lake, queries []string, runs int, first, second *server, bare tpc.Bare) (*suiteRun, error) {
	s := &suiteRun{}
	for i, sql := range queries {
		side := func(asker tpc.Asker) func(int) (pass, error) {
			return func(int) (pass, error) { return r.pass(asker, []string{sql}) }
		}
		passes, err := interleave(1+runs, side(first), side(second), side(bare))
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i+1, err)
		}
		if err := r.judge(l, sql, slices.Concat(passes[:2]...), passes[2][0].answers[0]); err != nil {
			log.Printf("wrong answer to Q%d: %v", i+1, err)
			s.wrong = append(s.wrong, i+1)
		}
		for side, times := range []*[]timing{&s.dowser[0], &s.dowser[1], &s.peer} {
			*times = append(*times, coldThenWarm(each(passes[side], pass.mean)))
		}
		log.Printf("Q%d: %s and %s on Dowser, %s on DuckDB", i+1, duration(s.dowser[0][i].Warm), duration(s.dowser[1][i].Warm), duration(s.peer[i].Warm))
	}
	return s, nil
}

// roundAsPostgres mends DuckDB's rounding of ties. It divides in floating point, where
// 23 / 40 falls just short of 0.575, and so rounds down what PostgreSQL rounds up.
const roundAsPostgres = "CREATE MACRO round(x, digits) AS system.main.round(x::DOUBLE * (1 + 1e-14), digits)"

// judge requires DuckDB's answer of each pass, or else the one that it gives, untimed, with roundAsPostgres.
func (r *rig) judge(l lake, sql string, passes []pass, want tpc.Answer) error {
	differs := func(p pass) bool { return p.answers[0].Differs(want) != nil }
	if !slices.ContainsFunc(passes, differs) {
		return nil
	}
	referee, err := r.duckDB(l, 0)
	if err != nil {
		return err
	}
	defer referee.Close()
	if err := referee.Exec(r.ctx, roundAsPostgres); err != nil {
		return err
	}
	if want, err = referee.Ask(r.ctx, sql); err != nil {
		return err
	}
	if i := slices.IndexFunc(passes, differs); i >= 0 {
		return passes[i].answers[0].Differs(want)
	}
	return nil
}

func (r *rig) space(l lake, indexes []string) (float64, error) {
	var total int64
	for _, definition := range indexes {
		store, err := r.index(l, definition)
		if err != nil {
			return 0, err
		}
		bytes, err := sizeOf(store)
		if err != nil {
			return 0, err
		}
		total += bytes
	}
	source, err := sizeOf(l.dir)
	return float64(total) / float64(source), err
}

func (s *suiteRun) mean(times []timing) outcome {
	return outcome{Dowser: geometricMean(times), Peer: geometricMean(s.peer)}
}

func geometricMean(times []timing) timing {
	var cold, warm float64
	for _, t := range times {
		cold, warm = cold+math.Log(t.Cold), warm+math.Log(t.Warm)
	}
	return timing{Cold: math.Exp(cold / float64(len(times))), Warm: math.Exp(warm / float64(len(times)))}
}

// worst returns the query that is nearest to its limit, or furthest over it.
func (s *suiteRun) worst(times []timing) outcome {
	load := func(q int) float64 { return times[q].Warm / noSlower.limit(s.peer[q].Warm) }
	worst := 0
	var over []int
	for q := range times {
		if load(q) > load(worst) {
			worst = q
		}
		if load(q) > 1 {
			over = append(over, q+1)
		}
	}
	verdict := fmt.Sprintf("None of the %d is over its limit", len(times))
	if len(over) > 0 {
		verdict = fmt.Sprintf("Over the limit, of %d: %s", len(times), queryNames(over))
	}
	mean := s.mean(times)
	return outcome{
		Dowser: times[worst], Peer: s.peer[worst],
		Note: fmt.Sprintf("It is Q%d. %s. By geometric mean Dowser is %s× as fast.", worst+1, verdict, figure(mean.Peer.Warm/mean.Dowser.Warm)),
	}
}

// checked voids the outcomes if an answer was wrong. The times are still worth showing.
func (s *suiteRun) checked(outcomes ...outcome) ([]outcome, error) {
	if len(s.wrong) == 0 {
		return outcomes, nil
	}
	for i := range outcomes {
		outcomes[i].Void = true
		outcomes[i].Note += " Answers differ from DuckDB's: " + queryNames(s.wrong) + "."
	}
	return outcomes, errors.New("wrong answers to " + queryNames(s.wrong))
}

func queryNames(numbers []int) string {
	names := make([]string, len(numbers))
	for i, n := range numbers {
		names[i] = fmt.Sprint("Q", n)
	}
	return strings.Join(names, ", ")
}
