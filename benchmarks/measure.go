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

// manual keeps the server from refreshing an index behind a measurement's back.
const manual = " WITH (refresh = 'manual')"

// stage is a lake, with Dowser and bare DuckDB on it.
type stage struct {
	lake   string
	dowser *tpc.Client
	bare   tpc.Bare
}

// onStage gives a case a lake of its own, so that it meets no other case's indexes.
func onStage(ctx context.Context, source string, play func(stage) error) error {
	work, err := os.MkdirTemp(filepath.Dir(source), ".benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	s := stage{lake: filepath.Join(work, "lake")}
	if err := linkTree(source, s.lake); err != nil {
		return err
	}
	srv, err := server.Start(server.Config{Lake: s.lake, State: work})
	if err != nil {
		return err
	}
	defer srv.Close()
	if s.dowser, err = tpc.Connect(ctx, srv.Addr(), nil); err != nil {
		return err
	}
	defer s.dowser.Close()
	if s.bare, err = tpc.OpenBare(ctx, s.lake, duckdb.Options{TempDir: filepath.Join(work, "spill")}); err != nil {
		return err
	}
	defer s.bare.Close()
	return play(s)
}

func (b benchmark) run(ctx context.Context, source string) (r result, err error) {
	err = onStage(ctx, source, func(s stage) (err error) {
		start := time.Now()
		if err := b.index(ctx, s.dowser, s.lake); err != nil {
			return err
		}
		r.build = time.Since(start).Seconds()
		r.peer, r.dowser, err = b.race(ctx, s.bare, s.dowser)
		return err
	})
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
			if _, err := client.Ask(ctx, "CREATE INDEX "+index+manual); err != nil {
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
