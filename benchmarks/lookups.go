package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/tpc"
)

const (
	lookupColumns = "l_partkey, l_orderkey, l_quantity, l_extendedprice, l_shipdate"
	lookupWhere   = "SELECT " + lookupColumns + " FROM lineitem WHERE l_partkey "
	partIndex     = "by_part ON lineitem (l_partkey) INCLUDE (l_orderkey, l_quantity, l_extendedprice, l_shipdate)"

	manyClients = 16
	// sampleSize is how many lookups are checked on each server that pgbench has timed.
	sampleSize = 200
)

// counter is a server that takes lookups on a lake's rows.
type counter struct {
	*server
	lake lake
	// cold is the time of its first lookup.
	cold float64
}

// counters starts a Dowser with the lookup's index on each of the lakes.
func (r *rig) counters(lakes ...func() (lake, error)) ([]*counter, error) {
	var all []*counter
	for _, get := range lakes {
		l, err := get()
		if err != nil {
			return nil, err
		}
		s, err := r.dowser(l, partIndex)
		if err != nil {
			return nil, err
		}
		all = append(all, &counter{server: s, lake: l})
	}
	return all, nil
}

// open times each counter's first lookup, and then warms it up.
func (r *rig) open(counters ...*counter) (err error) {
	if err := r.ready(); err != nil {
		return err
	}
	for _, c := range counters {
		if c.cold, err = timed(func() error { return c.run(r.ctx, c.lake.randomLookup()) }); err != nil {
			return err
		}
		if err := c.run(r.ctx, c.lake.sweep()...); err != nil {
			return err
		}
	}
	return nil
}

// sweep returns lookups of every tenth part. A page holds several times ten, so they touch nearly all.
func (l lake) sweep() (statements []string) {
	var keys []string
	for key := 1; key <= l.parts; key += 10 {
		keys = append(keys, strconv.Itoa(key))
	}
	for some := range slices.Chunk(keys, 100) {
		statements = append(statements, "SELECT count(*), max(l_orderkey), max(l_quantity), max(l_extendedprice), max(l_shipdate) "+
			"FROM lineitem WHERE l_partkey IN ("+strings.Join(some, ", ")+")")
	}
	return statements
}

func (l lake) randomLookup() string { return fmt.Sprint(lookupWhere, "= ", 1+rand.IntN(l.parts)) }

// drive returns a side that is a run of pgbench.
func (r *rig) drive(c *counter, clients int) func(int) (latencies, error) {
	return func(int) (latencies, error) { return r.pgbench(c.server, c.lake.parts, clients, r.pgbenchSeconds()) }
}

// checkSample compares pgbench's statement, prepared as pgbench prepares it, with DuckDB on a lake of the same rows.
func (r *rig) checkSample(l lake, counters ...*counter) error {
	bare, err := r.duckDB(l, 0)
	if err != nil {
		return err
	}
	keys := make([]string, min(sampleSize, l.parts))
	for i, key := range rand.Perm(l.parts)[:len(keys)] {
		keys[i] = strconv.Itoa(1 + key)
	}
	all, err := bare.Ask(r.ctx, lookupWhere+"IN ("+strings.Join(keys, ", ")+")")
	if err != nil {
		return err
	}
	want := map[string][][]string{}
	for _, row := range all.Rows {
		want[row[0]] = append(want[row[0]], row)
	}
	for _, c := range counters {
		if err := c.Prepare(r.ctx, "sample", lookupWhere+"= $1"); err != nil {
			return err
		}
		for _, key := range keys {
			got, err := c.AskPrepared(r.ctx, "sample", key)
			if err != nil {
				return err
			}
			if err := got.Differs(tpc.Answer{Rows: want[key]}); err != nil {
				return fmt.Errorf("wrong answer to the lookup of part %s: %w", key, err)
			}
		}
	}
	return nil
}

// compare sums up one figure of two sides' runs.
func compare(runs [][]latencies, figure func(latencies) float64, dowserCold, peerCold float64) outcome {
	return outcome{Dowser: timing{dowserCold, median(each(runs[0], figure))}, Peer: timing{peerCold, median(each(runs[1], figure))}}
}

func lookupAgainstPostgres(r *rig) ([]outcome, error) {
	pg, err := r.postgres("by_part")
	if err != nil {
		return nil, err
	}
	c, err := r.counters(r.source)
	if err != nil {
		return nil, err
	}
	dowser, peer := c[0], &counter{server: pg, lake: c[0].lake}
	if err := r.open(peer, dowser); err != nil {
		return nil, err
	}
	if err := r.warmBTree(pg); err != nil {
		return nil, err
	}
	runs, err := interleave(r.runs, r.drive(dowser, 1), r.drive(peer, 1), r.drive(dowser, manyClients), r.drive(peer, manyClients))
	if err != nil {
		return nil, err
	}
	if err := r.checkSample(dowser.lake, dowser, peer); err != nil {
		return nil, err
	}
	return []outcome{compare(runs, interval, dowser.cold, peer.cold), compare(runs[2:], interval, 0, 0)}, nil
}

func lookupAgainstDuckDB(r *rig) ([]outcome, error) {
	c, err := r.counters(r.source)
	if err != nil {
		return nil, err
	}
	bare, err := r.duckDB(c[0].lake, 0)
	if err != nil {
		return nil, err
	}
	if err := r.open(c...); err != nil {
		return nil, err
	}
	scan := func(int) (l latencies, err error) {
		sql := c[0].lake.randomLookup()
		want, seconds, err := r.ask(bare, sql)
		if err != nil {
			return l, err
		}
		return latencies{interval: seconds}, r.expect(c[0], sql, want)
	}
	cold, err := scan(0)
	if err != nil {
		return nil, err
	}
	runs, err := interleave(r.runs, r.drive(c[0], 1), scan)
	if err != nil {
		return nil, err
	}
	if err := r.checkSample(c[0].lake, c...); err != nil {
		return nil, err
	}
	return []outcome{compare(runs, interval, c[0].cold, cold.interval)}, nil
}

// lookupOnTwoLakes races one client on each of two lakes of the same rows.
func (r *rig) lookupOnTwoLakes(harder, easier func() (lake, error)) ([]*counter, [][]latencies, error) {
	c, err := r.counters(harder, easier)
	if err != nil {
		return nil, nil, err
	}
	if err := r.open(c...); err != nil {
		return nil, nil, err
	}
	runs, err := interleave(r.runs, r.drive(c[0], 1), r.drive(c[1], 1))
	if err != nil {
		return nil, nil, err
	}
	return c, runs, r.checkSample(c[1].lake, c...)
}

func lookupWithNewFiles(r *rig) ([]outcome, error) {
	c, runs, err := r.lookupOnTwoLakes(r.growing, r.source)
	if err != nil {
		return nil, err
	}
	return []outcome{compare(runs, p50, c[0].cold, c[1].cold), compare(runs, p99, 0, 0)}, nil
}

func lookupOnManyFiles(r *rig) ([]outcome, error) {
	c, runs, err := r.lookupOnTwoLakes(func() (lake, error) { return r.split(10_000) }, func() (lake, error) { return r.split(100) })
	if err != nil {
		return nil, err
	}
	return []outcome{compare(runs, interval, c[0].cold, c[1].cold)}, nil
}

func lookupBesideHeavyQuery(r *rig) ([]outcome, error) {
	c, err := r.counters(r.source)
	if err != nil {
		return nil, err
	}
	if err := r.open(c...); err != nil {
		return nil, err
	}
	beside, err := r.besideHeavyQuery(c[0])
	if err != nil {
		return nil, err
	}
	runs, err := interleave(r.runs, beside, r.drive(c[0], 1))
	if err != nil {
		return nil, err
	}
	if err := r.checkSample(c[0].lake, c...); err != nil {
		return nil, err
	}
	return []outcome{compare(runs, p50, 0, 0), compare(runs, p99, 0, 0)}, nil
}

// besideHeavyQuery returns a side that is a run of pgbench, throughout which another client repeats TPC-H's Q1.
func (r *rig) besideHeavyQuery(c *counter) (func(int) (latencies, error), error) {
	queries, err := tpc.H.Queries(r.ctx)
	if err != nil {
		return nil, err
	}
	bare, err := r.duckDB(c.lake, 0)
	if err != nil {
		return nil, err
	}
	want, err := bare.Ask(r.ctx, queries[0])
	return func(run int) (l latencies, err error) {
		done := make(chan error, 1)
		go func() {
			var err error
			l, err = r.drive(c, 1)(run)
			done <- err
		}()
		for len(done) == 0 && err == nil {
			err = r.expect(c, queries[0], want)
		}
		err = errors.Join(err, <-done)
		return l, err
	}, err
}
