//go:build !linux

package duckdb

// yielding does work. On this system the engine's threads are scheduled like any other.
func yielding(work func()) { work() }
