package main

import (
	"slices"
	"time"
)

// timing is one side's time in seconds: its first, and the median of its runs.
// Cold is zero where the work has no first statement of its own.
type timing struct{ Cold, Warm float64 }

// outcome is what was measured for a row.
type outcome struct {
	Dowser, Peer timing
	Note         string
	// Void is set if the target is missed whatever the times, for a reason that Note gives.
	Void bool
	// Runs is zero if there were as many as the flag asks for.
	Runs int
}

// interleave gives the sides so many runs each, in turn, and returns each side's
// results. The side that goes first moves on with every run.
func interleave[T any](runs int, sides ...func(run int) (T, error)) ([][]T, error) {
	results := make([][]T, len(sides))
	for run := range runs {
		for turn := range sides {
			side := (run + turn) % len(sides)
			result, err := sides[side](run)
			if err != nil {
				return nil, err
			}
			results[side] = append(results[side], result)
		}
	}
	return results, nil
}

// timed returns the seconds that work takes.
func timed(work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// coldThenWarm sums up times of which the first is cold.
func coldThenWarm(times []float64) timing { return timing{Cold: times[0], Warm: median(times[1:])} }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// each returns one figure of every result.
func each[T any](results []T, figure func(T) float64) []float64 {
	figures := make([]float64, len(results))
	for i, result := range results {
		figures[i] = figure(result)
	}
	return figures
}
