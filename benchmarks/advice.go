package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/tpc"
)

const (
	// adviceSeconds is how long dowser.recommend may take.
	adviceSeconds = 30
	// adviceRuns bounds the runs of an advised suite, which has its indexes to build as well.
	adviceRuns = 3
	// sizeFactor is how many times too large or too small an estimate may be.
	sizeFactor = 2
)

// advice is what dowser.recommend said to build, and how long it took to.
type advice struct {
	statements []string
	// bytes has the estimate for each statement.
	bytes   []float64
	seconds float64
}

func adviceRows(suite string) []row {
	return []row{
		{suite + " as advised, geometric mean", duckDB, faster(3)},
		{suite + " as advised, worst query", duckDB, noSlower},
		{suite + " as advised without views, geometric mean", duckDB, faster(3)},
		{suite + " as advised without views, worst query", duckDB, noSlower},
		{"Advice for " + suite, fixedLimit, within(1)},
		{"Advice for " + suite + ", worst estimate of a size", "the index as built", sized(sizeFactor)},
	}
}

func adviceH(r *rig) ([]outcome, error)  { return r.advised(tpc.H, r.scale) }
func adviceDS(r *rig) ([]outcome, error) { return r.advised(tpc.DS, r.scaleDS()) }

// advised builds what the advisor makes of a suite, with views and without, and times the suite with other constants.
func (r *rig) advised(suite tpc.Suite, scale float64) ([]outcome, error) {
	l, err := r.generate(suite, scale)
	if err != nil {
		return nil, err
	}
	source, err := sizeOf(l.dir)
	if err != nil {
		return nil, err
	}
	variants, err := r.consult(l, suite, indexBudget*source)
	if err != nil {
		return nil, err
	}
	withViews, withErr := r.dowser(l, variants[0].statements...)
	without, withoutErr := r.dowser(l, variants[1].statements...)
	bare, bareErr := r.duckDB(l, 0)
	queries, queriesErr := suite.OtherQueries(r.ctx)
	if err := errors.Join(withErr, withoutErr, bareErr, queriesErr); err != nil {
		return nil, err
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	runs := min(r.runs, adviceRuns)
	s, err := r.raceSuite(l, queries, runs, withViews, without, bare)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	var sizes []size
	for i, dowser := range []*server{withViews, without} {
		built, err := r.sizes(dowser, variants[i])
		if err != nil {
			return nil, err
		}
		mean, worst := s.mean(s.dowser[i]), s.worst(s.dowser[i])
		mean.Note, mean.Void = describeBuilt(built, float64(source))
		mean.Runs, worst.Runs = runs, runs
		outcomes, sizes = append(outcomes, mean, worst), append(sizes, built...)
	}
	slowest := outcome{Dowser: timing{Warm: max(variants[0].seconds, variants[1].seconds)}, Peer: timing{Warm: adviceSeconds}, Runs: 1}
	outcomes, err = s.checked(outcomes...)
	return append(outcomes, slowest, worstEstimate(sizes)), err
}

// consult runs each query once on a server without indexes, and asks it for advice with views and then without.
func (r *rig) consult(l lake, suite tpc.Suite, budget int64) (variants [2]advice, err error) {
	queries, err := suite.Queries(r.ctx)
	if err != nil {
		return variants, err
	}
	observer, err := r.dowser(l)
	if err != nil {
		return variants, err
	}
	defer observer.stop()
	if err := errors.Join(r.warmFiles(), observer.run(r.ctx, queries...)); err != nil {
		return variants, err
	}
	for i, option := range []string{"", ", views => false"} {
		answer, seconds, err := r.ask(observer, fmt.Sprintf("SELECT ddl, bytes FROM dowser.recommend(budget => '%dB'%s)", budget, option))
		if err != nil {
			return variants, err
		}
		if variants[i].seconds = seconds; len(answer.Rows) == 0 {
			return variants, errors.New("the advisor recommends nothing")
		}
		for _, row := range answer.Rows {
			bytes, err := strconv.ParseFloat(row[1], 64)
			if err != nil {
				return variants, err
			}
			log.Printf("advised%s: %s", option, row[0])
			variants[i].statements, variants[i].bytes = append(variants[i].statements, row[0]), append(variants[i].bytes, bytes)
		}
	}
	return variants, nil
}

// size is an advised index's, in bytes.
type size struct {
	statement        string
	estimated, built float64
}

// miss is how many times too large or too small the estimate is.
func (s size) miss() float64 { return math.Max(s.estimated/s.built, s.built/s.estimated) }

func (r *rig) sizes(dowser *server, a advice) ([]size, error) {
	sizes := make([]size, len(a.statements))
	for i, statement := range a.statements {
		built, err := r.indexBytes(dowser, statement)
		if err != nil {
			return nil, err
		}
		sizes[i] = size{statement, a.bytes[i], built}
	}
	return sizes, nil
}

// describeBuilt also reports whether the budget is exceeded.
func describeBuilt(sizes []size, source float64) (string, bool) {
	var built, estimated float64
	views := 0
	for _, s := range sizes {
		built, estimated = built+s.built, estimated+s.estimated
		if strings.HasPrefix(s.statement, "CREATE MATERIALIZED VIEW") {
			views++
		}
	}
	return fmt.Sprintf("%d indexes and %d views take %s× the source's bytes, of %d× allowed and %s× estimated.",
		len(sizes)-views, views, figure(built/source), indexBudget, figure(estimated/source)), built > indexBudget*source
}

func worstEstimate(sizes []size) outcome {
	slices.SortFunc(sizes, func(a, b size) int { return strings.Compare(a.statement, b.statement) })
	sizes = slices.Compact(sizes)
	worst, missed := sizes[0], 0
	for _, s := range sizes {
		if s.miss() > worst.miss() {
			worst = s
		}
		if s.miss() > sizeFactor {
			missed++
		}
	}
	return outcome{
		Dowser: timing{Warm: worst.estimated}, Peer: timing{Warm: worst.built}, Void: missed > 0, Runs: 1,
		Note: fmt.Sprintf("It is `%s`. %d of %d are more than %d× too large or too small.", indexName(worst.statement), missed, len(sizes), sizeFactor),
	}
}

// indexBytes returns the size of an index's data files, as its server tells it.
func (r *rig) indexBytes(dowser *server, definition string) (float64, error) {
	answer, _, err := r.ask(dowser, "SELECT sum(bytes) FROM dowser.indexes WHERE name = "+emit.String(indexName(definition)))
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(answer.Rows[0][0], 64)
}
