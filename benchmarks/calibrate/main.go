// Calibrate sets the planner's estimates beside measured work, for tuning the constants in planner/cost.go.
//
// It measures processor time, and keeps the least of several runs, so a busy machine disturbs it little.
// The first table has each query on bare DuckDB, and on Dowser with indexes off and on. With -each, the
// second forces one index at a time, and shows the time that it saved and the time that it was expected to save.
// Where those two differ in sign, the planner chooses wrongly.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tpc"
)

var (
	suite   = flag.String("suite", string(tpc.H), "tpch or tpcds")
	scale   = flag.Float64("scale", 1, "the suite's scale")
	folder  = flag.String("indexes", "", "a folder that keeps the indexes between runs; by default they are built afresh")
	only    = flag.String("only", "", "the numbers of the queries to run, divided by commas")
	runs    = flag.Int("runs", 3, "how often each query is run")
	threads = flag.Int("threads", 1, "the threads of each engine")
	each    = flag.Bool("each", false, "force each index in turn")
)

func main() {
	flag.Parse()
	if *folder == "" {
		*folder = must(os.MkdirTemp("", "calibrate"))
		defer os.RemoveAll(*folder)
		defer os.RemoveAll(*folder + "-state")
	}
	ctx, s := context.Background(), tpc.Suite(*suite)
	lake := must(s.CacheDir(*scale))
	check(s.Generate(ctx, lake, *scale, nil))
	srv := must(server.Start(server.Config{Lake: lake, Indexes: *folder, State: *folder + "-state", Threads: *threads, Settle: time.Hour}))
	defer srv.Close()
	c := calibration{client: must(tpc.Connect(ctx, srv.Addr(), nil))}
	defer c.client.Close()
	for i, sql := range must(s.Queries(ctx)) {
		if *only == "" || slices.Contains(strings.Split(*only, ","), strconv.Itoa(i+1)) {
			c.queries = append(c.queries, query{i + 1, sql})
		}
	}
	if *budget != "" {
		c.takeAdvice()
	} else {
		for _, definition := range s.Indexes() {
			c.ask("CREATE INDEX IF NOT EXISTS " + definition)
			c.indexes = append(c.indexes, strings.Fields(definition)[0])
		}
	}
	if *dryRun {
		return
	}
	if *each {
		c.forceEach()
		return
	}
	bare := must(tpc.OpenBare(ctx, lake, duckdb.Options{Threads: *threads}))
	defer bare.Close()
	c.compare(bare)
}

type query struct {
	number int
	sql    string
}

type calibration struct {
	client  *tpc.Client
	queries []query
	indexes []string
}

func (c calibration) compare(bare tpc.Bare) {
	fmt.Printf("%5s %8s %8s %8s %6s %6s  %s\n", "query", "duckdb", "off", "on", "off/d", "on/d", "indexes read")
	var logOff, logOn float64
	for _, q := range c.queries {
		peer, off, on := math.Inf(1), math.Inf(1), math.Inf(1)
		for range *runs {
			peer = min(peer, work(bare, q))
			off = min(off, work(c.in("off"), q))
			on = min(on, work(c.in("on"), q))
		}
		_, read := c.estimate("on", q)
		fmt.Printf("%5d %8.1f %8.1f %8.1f %6.2f %6.2f  %s\n", q.number, peer, off, on, off/peer, on/peer, strings.Join(read, " "))
		logOff, logOn = logOff+math.Log(off/peer), logOn+math.Log(on/peer)
	}
	count := float64(len(c.queries))
	fmt.Printf("%32s %6.2f %6.2f\n", "geometric mean", math.Exp(logOff/count), math.Exp(logOn/count))
}

func (c calibration) forceEach() {
	fmt.Printf("%5s %-24s %8s %8s %8s %8s\n", "query", "index", "off", "estimate", "saved", "estimate")
	for _, name := range c.indexes {
		c.ask("DROP INDEX " + name)
	}
	restore := func(name string) { c.ask("CALL dowser.restore_index('" + name + "')") }
	for _, name := range c.indexes {
		defer restore(name)
		restore(name)
		for _, q := range c.queries {
			forcedCost, read := c.estimate("force", q)
			if len(read) == 0 {
				continue
			}
			offCost, _ := c.estimate("off", q)
			off, forced := math.Inf(1), math.Inf(1)
			for range *runs {
				off = min(off, work(c.in("off"), q))
				forced = min(forced, work(c.in("force"), q))
			}
			fmt.Printf("%5d %-24s %8.1f %8.1f %8.1f %8.1f\n", q.number, name, off, offCost, off-forced, offCost-forcedCost)
		}
		c.ask("DROP INDEX " + name)
	}
}

var (
	totalCost = regexp.MustCompile(`cost=[\d.]+\.\.([\d.]+)`)
	indexName = regexp.MustCompile(` using (\w+)`)
)

// estimate returns the cost of a query's plan, and the indexes that it reads.
func (c calibration) estimate(mode string, q query) (cost float64, read []string) {
	c.in(mode)
	plan := fmt.Sprint(c.ask("EXPLAIN " + q.sql).Rows)
	for _, match := range indexName.FindAllStringSubmatch(plan, -1) {
		read = append(read, match[1])
	}
	return must(strconv.ParseFloat(totalCost.FindStringSubmatch(plan)[1], 64)), read
}

// in returns the client, with dowser.indexes set to mode.
func (c calibration) in(mode string) tpc.Asker {
	c.ask("SET dowser.indexes = " + mode)
	return c.client
}

func (c calibration) ask(sql string) tpc.Answer { return must(c.client.Ask(context.Background(), sql)) }

// work returns the milliseconds of processor time that this process spends on a query.
func work(engine tpc.Asker, q query) float64 {
	before := processorTime()
	must(engine.Ask(context.Background(), q.sql))
	return float64(processorTime()-before) / float64(time.Millisecond)
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
