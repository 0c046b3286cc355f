// Package property tests that an index never changes an answer.
//
// From a seed it makes tables of Parquet files, indexes, file changes and
// queries. Each query runs over the wire with dowser.indexes off, on and force,
// and must give the rows of native DuckDB tables that were filled by INSERT.
// The oracle never reads a Parquet file, so a fault in reading one cannot hide.
//
// The indexes are of every kind, fresh and stale. A test also fails if its plans
// never showed a kind, a rule or a situation that it is meant to exercise.
//
//	go test ./tests/property -seeds 200          # search further
//	go test ./tests/property -seed 17 -seeds 1   # repeat a failure
package property
