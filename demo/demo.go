// Package demo shows what indexes do: it makes a TPC-H lake, indexes it through
// a running server as any client would, and times queries with and without.
package demo

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/dowser/dowser/tpc"
)

// timedRuns is how many runs a printed time is the best of.
const timedRuns = 3

// exhibit is a query that shows one rewrite.
type exhibit struct {
	title   string
	indexes []string
	// late is a file that arrives after the indexes are built, or empty.
	late string
	sql  string
}

var exhibits = []exhibit{
	{
		title:   "Filter: one customer's orders",
		indexes: []string{"orders_by_customer ON orders (o_custkey) INCLUDE (o_orderkey, o_orderdate, o_totalprice)"},
		sql:     "SELECT o_orderkey, o_orderdate, o_totalprice FROM orders WHERE o_custkey = 43",
	},
	{
		title: "Join: the cost of every line item",
		indexes: []string{
			"lineitem_by_supply ON lineitem (l_partkey, l_suppkey) INCLUDE (l_quantity)",
			"partsupp_by_supply ON partsupp (ps_partkey, ps_suppkey) INCLUDE (ps_supplycost)",
		},
		sql: "SELECT sum(l_quantity * ps_supplycost) FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey",
	},
	{
		title:   "Hybrid scan: a file newer than the index",
		indexes: []string{"lineitem_by_day ON lineitem (l_shipdate) INCLUDE (l_extendedprice, l_discount)"},
		late:    "lineitem/part-0019.parquet",
		sql:     "SELECT sum(l_extendedprice * (1 - l_discount)) FROM lineitem WHERE l_shipdate = DATE '1995-06-17'",
	},
}

// MakeLake returns the folder of the sample lake, which is generated the first time.
func MakeLake(ctx context.Context, scale float64, out io.Writer) (string, error) {
	dir, err := tpc.H.CacheDir(scale)
	if err != nil {
		return "", err
	}
	dir += "-demo"
	status := newStatus(out)
	status.begin(fmt.Sprintf("TPC-H at scale %g in %s", scale, dir))
	err = tpc.H.Generate(ctx, dir, scale, func(share float64) { status.update(fmt.Sprintf("generating, %.0f%%", 100*share)) })
	return dir, status.end(err)
}

// Show indexes the lake, which the server at addr serves, and prints what that gains.
func Show(ctx context.Context, lake, addr string, out io.Writer) error {
	status := newStatus(out)
	client, err := tpc.Connect(ctx, addr, status.update)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, e := range exhibits {
		if err := e.build(ctx, client, lake, status); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\n%-44s %12s %12s\n", "", "no indexes", "indexes")
	for _, e := range exhibits {
		before, want, err := e.measure(ctx, client, "off")
		if err != nil {
			return err
		}
		after, got, err := e.measure(ctx, client, "on")
		if err != nil {
			return err
		}
		if err := got.Differs(want); err != nil {
			return fmt.Errorf("an index changed the answer to %s: %w", e.sql, err)
		}
		fmt.Fprintf(out, "%-44s %9.1f ms %9.1f ms %6.1fx\n", e.title, before, after, before/after)
	}
	fmt.Fprintln(out, "\nTo see each plan, paste these into psql:")
	for _, e := range exhibits {
		fmt.Fprintf(out, "  EXPLAIN %s;\n", e.sql)
	}
	fmt.Fprintln(out)
	return nil
}

func (e exhibit) build(ctx context.Context, client *tpc.Client, lake string, status *status) error {
	var late []string
	if e.late != "" {
		late = append(late, filepath.Join(lake, e.late))
	}
	return tpc.WithoutFiles(late, func() error {
		for _, index := range e.indexes {
			status.begin("CREATE INDEX " + index)
			// Manual, so that no refresh overtakes the late file or disturbs a timing.
			_, err := client.Ask(ctx, "CREATE INDEX IF NOT EXISTS "+index+" WITH (refresh = 'manual')")
			if status.end(err) != nil {
				return err
			}
		}
		return nil
	})
}

// measure returns the query's best time in milliseconds under a setting of dowser.indexes.
func (e exhibit) measure(ctx context.Context, client *tpc.Client, mode string) (float64, tpc.Answer, error) {
	answer, err := client.Ask(ctx, "SET dowser.indexes = "+mode)
	best := math.Inf(1)
	for run := 0; run < timedRuns && err == nil; run++ {
		start := time.Now()
		answer, err = client.Ask(ctx, e.sql)
		best = min(best, time.Since(start).Seconds()*1000)
	}
	return best, answer, err
}

// status prints each step, and under it a line of progress that a terminal rewrites in place.
type status struct {
	out      io.Writer
	terminal bool
	start    time.Time
}

const (
	clearLine   = "\r\x1b[K"
	statusWidth = 74
)

func newStatus(out io.Writer) *status {
	s := &status{out: out}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		s.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return s
}

func (s *status) begin(step string) {
	s.start = time.Now()
	fmt.Fprintln(s.out, step)
}

func (s *status) update(progress string) {
	if s.terminal {
		fmt.Fprintf(s.out, "%s  %.*s", clearLine, statusWidth, progress)
	}
}

// end closes the step, and returns err.
func (s *status) end(err error) error {
	if s.terminal {
		fmt.Fprint(s.out, clearLine)
	}
	if err == nil {
		fmt.Fprintf(s.out, "  ready in %.1f s\n", time.Since(s.start).Seconds())
	}
	return err
}
