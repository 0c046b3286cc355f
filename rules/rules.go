// Package rules holds the rewrites that read a table through an index, one to a file.
//
// A rule is a pure function from what a query needs of a table, and a loaded
// index snapshot, to another way of getting those rows or the reason why there
// is none. It does no I/O and weighs no costs: the planner ranks what the rules
// offer against the scan of the source.
package rules
