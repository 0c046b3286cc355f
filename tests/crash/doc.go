// Package crash tests that indexes survive failing storage, killed and paused
// servers, and servers that race, and that a purge leaves no trace.
//
// The tests are clients. They work out right answers from a model of the table,
// and judge the stored files by docs/format.md, without the index package.
// They run a short version, and the long one with -full. -seed changes their choices.
package crash
