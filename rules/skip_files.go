package rules

import (
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// SkipFilesRule reads the table itself, less the files in which a skipping index's sketches show
// that no row is needed. The index supplies no rows, so it serves whatever columns the query reads.
//
// It applies when a condition can be judged by a sketch: any comparison by minmax or valuelist, and
// a list of values by bloom. Each file is tested against the whole predicate, so with a bloom on id
//
//	SELECT * FROM t WHERE day = '2024-01-01' OR id = 7
//
// reads one partition and the files that may have the id. With `note = 'late'` for the first arm
// it reads every file whose statistics allow that. A file that the index has not seen is always read.
type SkipFilesRule struct{}

// Name implements planner.Rule.
func (SkipFilesRule) Name() string { return "SkipFilesRule" }

// Apply implements planner.Rule.
func (SkipFilesRule) Apply(d *planner.Demand, ix *index.Snapshot) (*plan.Access, planner.Reason) {
	for _, stored := range ix.Included {
		spec, err := sketch.Parse(stored.Summary)
		col := d.Column(stored)
		if err != nil || col == nil {
			continue
		}
		if ranges, points := d.Predicate.Says(col); points || ranges && spec.Method != sketch.Bloom {
			return d.Skipping(ix), ""
		}
	}
	return nil, planner.NoFilterOnSketch
}
