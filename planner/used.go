package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
)

// Used returns the indexes that the plan relies on, each once, and estimates the bytes that it reads.
// A seek that has given way counts as what took its place.
func (d *Decision) Used() (indexes []*index.Snapshot, bytes float64) {
	for _, c := range d.Choices {
		taken := c.Chosen
		if access := d.Plan.Access[c.Scan]; taken.Access.Seek != nil && access.Seek == nil && access.Found == nil {
			taken = c.Otherwise
		}
		bytes += taken.Cost.Bytes
		for _, used := range taken.Access.Indexes() {
			if !slices.ContainsFunc(indexes, func(ix *index.Snapshot) bool { return ix.ID == used.ID }) {
				indexes = append(indexes, used)
			}
		}
	}
	return indexes, bytes
}
