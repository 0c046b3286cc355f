package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dowser/dowser/tpc"
)

// duel gives Dowser and DuckDB the same statements, as text.
type duel struct {
	lake    func(*rig) (lake, error)
	indexes []string
	// query draws a statement, and a run is the mean of perRun of them.
	query  func(lake) string
	perRun int
	// warmUp is how many statements Dowser gets after its first. One of DuckDB's
	// touches every source file, but it takes many lookups to touch every index file.
	warmUp int
	// unindexed adds a third side, for the note: a Dowser without the indexes.
	unindexed bool
}

var (
	textLookup   = duel{lake: (*rig).source, indexes: []string{partIndex}, query: lake.randomLookup, perRun: 3, warmUp: 400}
	hybridLookup = duel{lake: (*rig).growing, indexes: []string{partIndex}, query: lake.randomLookup, perRun: 3, warmUp: 400}
	partRange    = duel{
		lake: (*rig).source, indexes: []string{partIndex}, perRun: 3, warmUp: 50,
		query: func(l lake) string {
			width := max(1, l.parts/1000)
			from := 1 + rand.IntN(l.parts-width)
			return fmt.Sprintf("SELECT count(*), max(l_orderkey), sum(l_quantity), sum(l_extendedprice), max(l_shipdate) "+
				"FROM lineitem WHERE l_partkey >= %d AND l_partkey < %d", from, from+width)
		},
	}
	customerOrders = duel{
		lake: (*rig).source, indexes: []string{"by_customer ON orders (o_custkey)"}, perRun: 3, warmUp: 20,
		query: func(l lake) string {
			// Every third customer has no orders, and would be too easy.
			trios := max(1, l.parts*customersPerScale/partsPerScale/3)
			return fmt.Sprint("SELECT * FROM orders WHERE o_custkey = ", 3*rand.IntN(trios)+1+rand.IntN(2))
		},
	}
	fewPartsJoin = duel{
		lake: (*rig).source, indexes: []string{partIndex}, perRun: 1,
		query: always("SELECT count(*), sum(l_quantity), sum(l_extendedprice) FROM lineitem JOIN part ON p_partkey = l_partkey " +
			"WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'"),
	}
	wholeJoin = duel{
		lake: (*rig).source, perRun: 1,
		indexes: []string{
			"by_offer ON lineitem (l_partkey, l_suppkey) INCLUDE (l_quantity)",
			"offers ON partsupp (ps_partkey, ps_suppkey) INCLUDE (ps_supplycost)",
		},
		query: always("SELECT count(*), sum(l_quantity * ps_supplycost) FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey"),
	}
)

func always(sql string) func(lake) string { return func(lake) string { return sql } }

// firstQuery is Q1, which reads nearly every row, beside the suite's index that covers it.
func firstQuery(r *rig) ([]outcome, error) {
	queries, err := tpc.H.Queries(r.ctx)
	if err != nil {
		return nil, err
	}
	byDate := slices.DeleteFunc(tpc.H.Indexes(), func(index string) bool { return !strings.Contains(index, "ON lineitem (l_shipdate") })
	if len(byDate) == 0 {
		return nil, errors.New("TPC-H's indexes include none on l_shipdate")
	}
	return duel{lake: (*rig).source, indexes: byDate, query: always(queries[0]), perRun: 1}.measure(r)
}

func (d duel) measure(r *rig) ([]outcome, error) {
	l, err := d.lake(r)
	if err != nil {
		return nil, err
	}
	dowser, err := r.dowser(l, d.indexes...)
	if err != nil {
		return nil, err
	}
	bare, err := r.duckDB(l, 0)
	if err != nil {
		return nil, err
	}
	others := []tpc.Asker{bare}
	if d.unindexed {
		plain, err := r.dowser(l)
		if err != nil {
			return nil, err
		}
		others = append(others, plain)
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	draw := func(count int) []string {
		statements := make([]string, count)
		for i := range statements {
			statements[i] = d.query(l)
		}
		return statements
	}
	scripts := [][]string{draw(1)}
	for range r.runs {
		scripts = append(scripts, draw(d.perRun))
	}
	sides := []func(int) (pass, error){func(run int) (pass, error) {
		if run == 1 {
			if err := dowser.run(r.ctx, draw(d.warmUp)...); err != nil {
				return pass{}, err
			}
		}
		return r.pass(dowser, scripts[run])
	}}
	for _, other := range others {
		sides = append(sides, func(run int) (pass, error) { return r.pass(other, scripts[run]) })
	}
	passes, err := interleave(len(scripts), sides...)
	if err != nil {
		return nil, err
	}
	times := make([]timing, len(sides))
	for side := range sides {
		if err := sameAnswers(scripts, passes[side], passes[1]); err != nil {
			return nil, err
		}
		times[side] = coldThenWarm(each(passes[side], pass.mean))
	}
	result := outcome{Dowser: times[0], Peer: times[1]}
	if d.unindexed {
		result.Note = fmt.Sprintf("Without the index Dowser takes %s, which is %s× as long.", duration(times[2].Warm), figure(times[2].Warm/times[0].Warm))
	}
	return []outcome{result}, nil
}

func sameAnswers(scripts [][]string, got, want []pass) error {
	for run, script := range scripts {
		for i, sql := range script {
			if err := got[run].answers[i].Differs(want[run].answers[i]); err != nil {
				return fmt.Errorf("wrong answer to %s: %w", sql, err)
			}
		}
	}
	return nil
}

// pass is one side's answers to some statements, and the time of each.
type pass struct {
	answers []tpc.Answer
	times   []float64
}

func (r *rig) pass(side tpc.Asker, statements []string) (p pass, err error) {
	for _, sql := range statements {
		answer, seconds, err := r.ask(side, sql)
		if err != nil {
			return p, err
		}
		p.answers, p.times = append(p.answers, answer), append(p.times, seconds)
	}
	return p, nil
}

func (p pass) mean() (seconds float64) {
	for _, t := range p.times {
		seconds += t / float64(len(p.times))
	}
	return seconds
}

func (r *rig) ask(side tpc.Asker, sql string) (answer tpc.Answer, seconds float64, err error) {
	seconds, err = timed(func() (err error) {
		answer, err = side.Ask(r.ctx, sql)
		return err
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", sql, err)
	}
	return answer, seconds, err
}

// expect fails unless a side gives the wanted answer.
func (r *rig) expect(side tpc.Asker, sql string, want tpc.Answer) error {
	got, _, err := r.ask(side, sql)
	if err != nil {
		return err
	}
	if err := got.Differs(want); err != nil {
		return fmt.Errorf("wrong answer to %s: %w", sql, err)
	}
	return nil
}

// receipt stands for the rows of a large result, in any order.
type receipt struct {
	seconds      float64
	rows, digest uint64
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (r *rig) receive(s *server) func(int) (receipt, error) {
	return func(int) (got receipt, err error) {
		var line []byte
		got.seconds, err = timed(func() error {
			return s.Stream(r.ctx, "SELECT * FROM export", func(cells [][]byte) {
				line = line[:0]
				for _, cell := range cells {
					line = append(append(line, cell...), '|')
				}
				got.rows, got.digest = got.rows+1, got.digest+uint64(crc32.Checksum(line, castagnoli))
			})
		})
		return got, err
	}
}

func export(r *rig) ([]outcome, error) {
	l, err := r.exportLake()
	if err != nil {
		return nil, err
	}
	pg, err := r.postgres("export")
	if err != nil {
		return nil, err
	}
	dowser, err := r.dowser(l)
	if err != nil {
		return nil, err
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	receipts, err := interleave(1+r.runs, r.receive(dowser), r.receive(pg))
	if err != nil {
		return nil, err
	}
	want := receipts[1][0]
	for _, got := range slices.Concat(receipts...) {
		if got.rows != want.rows || got.digest != want.digest {
			return nil, fmt.Errorf("wrong answer: %d rows with the digest %x, want %d with %x", got.rows, got.digest, want.rows, want.digest)
		}
	}
	seconds := func(got receipt) float64 { return got.seconds }
	return []outcome{{
		Dowser: coldThenWarm(each(receipts[0], seconds)), Peer: coldThenWarm(each(receipts[1], seconds)),
		Note: figure(float64(want.rows)) + " rows.",
	}}, nil
}
