// Benchmarks times Dowser, over the wire, against bare DuckDB on the same TPC-H
// files in one run. It checks every answer, and prints a Markdown table.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"

	"github.com/dowser/dowser/tpc"
)

func main() {
	scale := flag.Float64("scale", 0.5, "the TPC-H scale; the targets are for 10")
	only := flag.String("only", "", "a regular expression for the names of the cases to run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *scale, *only)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, scale float64, only string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	source, err := tpc.H.CacheDir(scale)
	if err != nil {
		return err
	}
	if err := tpc.H.Generate(ctx, source, scale, func(share float64) { log.Printf("generating %s: %.0f%%", source, 100*share) }); err != nil {
		return err
	}
	queries, err := tpc.H.Queries(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("TPC-H scale %g, %d cores, median of %d interleaved runs, warm.\n", scale, runtime.NumCPU(), runs)
	for i, c := range slices.DeleteFunc(cases(scale, queries), func(c benchmark) bool { return !chosen.MatchString(c.name) }) {
		if i == 0 {
			fmt.Println("\n| Case | Work | DuckDB | Dowser | Ratio | Target at scale 10 | Index build |\n|---|---|--:|--:|--:|--:|--:|")
		}
		r, err := c.run(ctx, source)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Printf("| %s | %s | %.1f ms | %.1f ms | %.2f× | %g× | %.1f s |\n",
			c.name, c.work, 1000*r.peer, 1000*r.dowser, r.peer/r.dowser, c.target, r.build)
	}
	if !chosen.MatchString("refresh") {
		return nil
	}
	full, incremental, err := measureRefresh(ctx, source)
	if err != nil {
		return fmt.Errorf("refresh: %w", err)
	}
	fmt.Println("\n| Case | Work | Full build | Incremental | Share | Target at scale 10 |\n|---|---|--:|--:|--:|--:|")
	fmt.Printf("| refresh | The lookup's index after 1%% new rows | %.2f s | %.0f ms | %.1f%% | 5%% |\n", full, 1000*incremental, 100*incremental/full)
	return nil
}
