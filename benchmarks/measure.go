package main

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tpc"
)

// runs is how many runs a time is the median of. One more comes first, to warm caches.
const runs = 5

// result is a case's times, in seconds.
type result struct{ peer, dowser, build float64 }

// run measures the case on a lake of its own, so that it meets no other case's indexes.
func (b benchmark) run(ctx context.Context, source string) (r result, err error) {
	work, err := os.MkdirTemp(filepath.Dir(source), ".benchmark-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(work)
	lake := filepath.Join(work, "lake")
	if err := linkTree(source, lake); err != nil {
		return r, err
	}
	srv, err := server.Start(server.Config{Lake: lake, State: work})
	if err != nil {
		return r, err
	}
	defer srv.Close()
	client, err := tpc.Connect(ctx, srv.Addr(), nil)
	if err != nil {
		return r, err
	}
	defer client.Close()
	start := time.Now()
	if err := b.index(ctx, client, lake); err != nil {
		return r, err
	}
	r.build = time.Since(start).Seconds()
	bare, err := tpc.OpenBare(ctx, lake, duckdb.Options{TempDir: filepath.Join(work, "spill")})
	if err != nil {
		return r, err
	}
	defer bare.Close()
	r.peer, r.dowser, err = b.race(ctx, bare, client)
	return r, err
}

func (b benchmark) index(ctx context.Context, client tpc.Asker, lake string) error {
	folder := filepath.Join(lake, "lineitem")
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var late []string
	for _, file := range files[len(files)-int(math.Round(b.newShare*float64(len(files)))):] {
		late = append(late, filepath.Join(folder, file.Name()))
	}
	return tpc.WithoutFiles(late, func() error {
		for _, index := range b.indexes {
			if _, err := client.Ask(ctx, "CREATE INDEX "+index); err != nil {
				return err
			}
		}
		return nil
	})
}

// race gives both sides the same statements in turn, and returns each one's median time.
func (b benchmark) race(ctx context.Context, peer, dowser tpc.Asker) (peerTime, dowserTime float64, err error) {
	for range b.warmUp {
		if _, err := dowser.Ask(ctx, b.query()); err != nil {
			return 0, 0, err
		}
	}
	var times [2][1 + runs]float64
	for run := range 1 + runs {
		queries := make([]string, b.perRun)
		for i := range queries {
			queries[i] = b.query()
		}
		var answers [2][]tpc.Answer
		for side, asker := range []tpc.Asker{peer, dowser} {
			start := time.Now()
			for _, sql := range queries {
				answer, err := asker.Ask(ctx, sql)
				if err != nil {
					return 0, 0, err
				}
				answers[side] = append(answers[side], answer)
			}
			times[side][run] = time.Since(start).Seconds() / float64(b.perRun)
		}
		for i, sql := range queries {
			if err := answers[1][i].Differs(answers[0][i]); err != nil {
				return 0, 0, fmt.Errorf("wrong answer to %s: %w", sql, err)
			}
		}
	}
	return median(times[0][1:]), median(times[1][1:]), nil
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

// linkTree copies a folder by hard links.
func linkTree(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.Mkdir(target, 0o755)
		}
		return os.Link(path, target)
	})
}
