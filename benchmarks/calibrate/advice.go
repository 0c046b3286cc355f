package main

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
)

var (
	budget = flag.String("budget", "", "take the indexes that dowser.recommend gives for this budget, such as 200%, in place of the suite's own")
	views  = flag.Bool("views", true, "let the advice have materialized views")
	dryRun = flag.Bool("dry", false, "print the advice, and build nothing")
)

// takeAdvice runs the queries, unless the folder has a workload already, and makes what is recommended for them.
// It shows each estimated size beside the real one.
func (c *calibration) takeAdvice() {
	if len(c.ask("SELECT FROM dowser.queries").Rows) == 0 {
		for _, q := range c.queries {
			c.ask(q.sql)
		}
	}
	began := processorTime()
	advice := c.ask(fmt.Sprintf("SELECT name, bytes, speedup, cardinality(queries), ddl FROM dowser.recommend('%s', %t) WHERE bytes > 0",
		strings.ReplaceAll(*budget, "'", "''"), *views))
	fmt.Printf("The advice took %v.\n%9s %9s %7s %7s\n", (processorTime() - began).Round(time.Millisecond), "MB", "real", "speedup", "queries")
	megabytes := func(bytes string) float64 { return must(strconv.ParseFloat(bytes, 64)) / 1e6 }
	for _, row := range advice.Rows {
		name, ddl, built := row[0], row[4], "0"
		if !*dryRun {
			c.ask(ddl)
			c.indexes = append(c.indexes, name)
			built = c.ask("SELECT bytes FROM dowser.indexes WHERE state = 'ACTIVE' AND name = '" + name + "'").Rows[0][0]
		}
		fmt.Printf("%9.2f %9.2f %7s %7s  %s\n", megabytes(row[1]), megabytes(built), row[2], row[3], ddl)
	}
}
