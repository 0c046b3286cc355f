package main

import "fmt"

// againstCase looks for a regression. It is no part of the published tables.
var againstCase = benchmark{"against", []row{
	{"Lookup by `l_partkey`, 1 client", otherBinary, within(1.05)},
	{"Lookup, 16 clients", otherBinary, throughput(0.95)},
}, lookupAgainstBinary}

const otherBinary = "another build"

// lookupAgainstBinary races the lookup case on two builds, which serve the same files and index.
func lookupAgainstBinary(r *rig) ([]outcome, error) {
	c, err := r.counters(r.source)
	if err != nil {
		return nil, err
	}
	own := r.binary
	r.binary = r.against
	others, err := r.counters(r.source)
	if r.binary = own; err != nil {
		return nil, fmt.Errorf("%s: %w", r.against, err)
	}
	dowser, other := c[0], others[0]
	if err := r.open(other, dowser); err != nil {
		return nil, err
	}
	runs, err := interleave(r.runs, r.drive(dowser, 1), r.drive(other, 1), r.drive(dowser, manyClients), r.drive(other, manyClients))
	if err != nil {
		return nil, err
	}
	return []outcome{compare(runs, interval, dowser.cold, other.cold), compare(runs[2:], interval, 0, 0)}, r.checkSample(dowser.lake, dowser, other)
}
