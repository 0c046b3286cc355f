// Package index is the stored form of indexes. It neither builds nor queries them.
//
//	<id>/log/0000000002.json             an entry: state, definition, manifest in force
//	<id>/manifests/0000000001.json       source files read, data files written
//	<id>/data/0000000001/part-….parquet  the rows
//
// No stored file ever changes, and no process owns an index. An operation
// appends a transient entry to the log, works, and appends a stable one. Each
// append claims the next number by put-if-absent, which is the only lock.
//
// A transient entry repeats what the last stable one said, so a reader needs
// only the newest entry. It also holds a lease, which the writer renews by
// appending again. Once the lease runs out, anyone may append a rollback; that
// takes the number the writer would need, so it can no longer commit.
//
// Cancelling is the same rollback, without the wait. state.go has the state
// machine, log.go says why the log can be trimmed under sleeping writers, and
// retention.go why files can be removed without a lock.
//
// On a bucket, news.go spares readers from looking at every log.
//
// Leaving an index out of a query costs time, and trusting a wrong one costs
// the answer. So whatever cannot be read and checked is left out, with a warning.
//
// docs/format.md specifies the files.
package index
