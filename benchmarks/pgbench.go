package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/tpc"
)

// latencies sums up a run of pgbench, in seconds.
type latencies struct {
	// interval is the time from one answer to the next, over all clients. For one client it is the mean latency.
	interval float64
	p50, p99 float64
}

func interval(l latencies) float64 { return l.interval }
func p50(l latencies) float64      { return l.p50 }
func p99(l latencies) float64      { return l.p99 }

// pgbenchSeconds is the length of a run.
func (o options) pgbenchSeconds() int {
	if o.scale < 1 {
		return 1
	}
	return 2
}

var rateLine = regexp.MustCompile(`(?m)^tps = ([0-9.]+)`)

// pgbench looks up random parts with a prepared statement.
func (r *rig) pgbench(s *server, parts, clients, seconds int) (latencies, error) {
	program, err := r.installed.program("pgbench")
	if err != nil {
		return latencies{}, err
	}
	dir, err := os.MkdirTemp(r.scratch, "pgbench-")
	if err != nil {
		return latencies{}, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.CommandContext(r.ctx, program, "--no-vacuum", "--protocol=prepared", "--file=-", "--log",
		fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", min(clients, runtime.NumCPU())), fmt.Sprint("--time=", seconds),
		fmt.Sprintf("host=%s port=%s user=%s dbname=%s sslmode=disable gssencmode=disable", loopback, s.port, tpc.User, tpc.Database))
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(fmt.Sprintf("\\set part random(1, %d)\n%s= :part\n", parts, lookupWhere))
	said, err := output(cmd)
	if err != nil {
		return latencies{}, err
	}
	var logged strings.Builder
	if err := eachFile(dir, func(path string) error { return readInto(&logged, path) }); err != nil {
		return latencies{}, err
	}
	return parsePgbench(said, logged.String())
}

// parsePgbench reads pgbench's summary, and its log, in which a line's third field is a statement's microseconds.
func parsePgbench(summary, logged string) (latencies, error) {
	var times []float64
	for line := range strings.Lines(logged) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			return latencies{}, fmt.Errorf("pgbench logged %q", line)
		}
		micros, err := strconv.ParseFloat(fields[2], 64)
		if err != nil {
			return latencies{}, fmt.Errorf("pgbench logged %q", line)
		}
		times = append(times, micros/1e6)
	}
	match := rateLine.FindStringSubmatch(summary)
	if match == nil || len(times) == 0 {
		return latencies{}, errors.New("pgbench finished no statement: " + summary)
	}
	rate, err := strconv.ParseFloat(match[1], 64)
	slices.Sort(times)
	return latencies{interval: 1 / rate, p50: times[len(times)/2], p99: times[len(times)*99/100]}, err
}
