package planner

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/planner/predicate"
)

// Sketches has what is in memory of skipping indexes: for each, the contents of its Files.
type Sketches map[*index.Snapshot][]sketch.File

// skipped is what the sketches of some indexes, taken together, show of a demand.
type skipped struct {
	indexes []*index.Snapshot
	// kept are the files that neither they nor the table's own statistics rule out.
	kept map[*lake.File]bool
}

// Skipping offers to meet the demand from the table's own files, less those that the sketches
// of ix rule out. The planner drops the files later, when it has the offers of all such indexes.
func (d *Demand) Skipping(ix *index.Snapshot) *plan.Access {
	return &plan.Access{Skipping: []*index.Snapshot{ix}}
}

// considerSkipping makes one candidate of all the skipping indexes that bear on the demand. It must come
// before the other indexes are considered, whose appended files it thins out too.
func (c *Choice) considerSkipping(indexes []*index.Snapshot, in Inputs) {
	first := len(c.Candidates)
	for _, ix := range indexes {
		if ix.Kind == index.Skipping {
			c.consider(ix, in)
		}
	}
	offers := c.Candidates[first:]
	if c.Candidates = c.Candidates[:first]; len(offers) == 0 {
		return
	}
	for _, ix := range c.closestVersions(offers) {
		if _, held := in.Sketches[ix]; held || ix.Hypothetical != nil {
			c.skipped.indexes = append(c.skipped.indexes, ix)
		} else {
			c.Refusals = slices.Insert(c.Refusals, 0, Refusal{ix, []Reason{SketchesUnread}})
		}
	}
	if len(c.skipped.indexes) > 0 {
		c.skipped.kept = c.admitted(c.skipped.indexes, in.Sketches)
		c.guessSkipped(c.skipped.indexes, c.skipped.kept)
		access := c.skip(&plan.Access{Files: c.files})
		access.Skipping = c.skipped.indexes
		c.Candidates = append(c.Candidates, c.candidate(offers[0].Rule, access))
	}
}

// closestVersions returns, of each index on offer, the version that knows the most of the table's files.
func (d *Demand) closestVersions(offers []*Candidate) (closest []*index.Snapshot) {
	known := func(ix *index.Snapshot) int {
		drift := ix.Drift(d.Scan.Table)
		return len(drift.Matched) + len(drift.Shrunk)
	}
	for _, offer := range offers {
		ix, last := offer.Access.Skipping[0], len(closest)-1
		if last < 0 || closest[last].ID != ix.ID {
			closest = append(closest, ix)
		} else if known(ix) > known(closest[last]) {
			closest[last] = ix
		}
	}
	return closest
}

// admitted tests each file once, by its statistics and its sketches in all the indexes.
func (d *Demand) admitted(indexes []*index.Snapshot, held Sketches) map[*lake.File]bool {
	places, width := predicate.SketchPlaces{}, 0
	for _, ix := range indexes {
		for _, stored := range ix.Included {
			if col := d.Column(stored); col != nil {
				places[col] = append(places[col], width)
			}
			width++
		}
	}
	sources := make([]map[*lake.File]int32, len(indexes))
	for i, ix := range indexes {
		sources[i] = sourcesOf(ix.Drift(d.Scan.Table))
	}
	kept, mayMatch, sketches := map[*lake.File]bool{}, d.Predicate.FileTest(d.places, places), make([]*sketch.Sketch, width)
	for _, f := range d.files {
		clear(sketches)
		rest := sketches
		for i, ix := range indexes {
			if source, seen := sources[i][f]; seen {
				row := sketch.Find(held[ix], source)
				for place := range row {
					rest[place] = &row[place]
				}
			}
			rest = rest[len(ix.Included):]
		}
		if mayMatch(f.Stats, sketches) {
			kept[f] = true
		}
	}
	return kept
}

// sourcesOf returns the source that was sketched for each file. One that has only lost rows since has no value that it lacked then.
func sourcesOf(drift index.Drift) map[*lake.File]int32 {
	sources := make(map[*lake.File]int32, len(drift.Matched)+len(drift.Shrunk))
	for _, files := range []map[int32]*lake.File{drift.Matched, drift.Shrunk} {
		for id, f := range files {
			sources[f] = id
		}
	}
	return sources
}

// skip takes from an access the table's files that sketches rule out, and returns it.
func (d *Demand) skip(access *plan.Access) *plan.Access {
	if d.skipped.kept == nil {
		return access
	}
	kept := slices.DeleteFunc(slices.Clone(access.Files), func(f *lake.File) bool { return !d.skipped.kept[f] })
	if len(kept) < len(access.Files) {
		access.Files, access.Skipping, access.Skipped = kept, d.skipped.indexes, len(access.Files)-len(kept)
	}
	return access
}

// Unread returns the skipping indexes that the decision would have consulted, had Inputs.Sketches held them.
func (d *Decision) Unread() (unread []*index.Snapshot) {
	for _, c := range d.Choices {
		for _, r := range c.Refusals {
			if slices.Contains(r.Reasons, SketchesUnread) && !slices.Contains(unread, r.Index) {
				unread = append(unread, r.Index)
			}
		}
	}
	return unread
}
