// Package property tests that an index never changes an answer.
//
// From a seed it makes tables of Parquet files, indexes, file changes and
// queries. Each query runs over the wire with dowser.indexes off, on and force,
// and must give the rows of native DuckDB tables that were filled by INSERT.
// The oracle never reads a Parquet file, so a fault in reading one cannot hide.
//
//	go test ./tests/property -seeds 200          # search further
//	go test ./tests/property -seed 17 -seeds 1   # repeat a failure
package property
