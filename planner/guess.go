package planner

import (
	"math"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/index/sketch"
	"github.com/dowser/dowser/lake"
)

// guessSkipped takes from kept as many files as the hypothetical ones among some skipping
// indexes are likely to rule out. They have no sketches to tell which.
func (d *Demand) guessSkipped(indexes []*index.Snapshot, kept map[*lake.File]bool) {
	share := 1.0
	for _, ix := range indexes {
		if ix.Hypothetical == nil {
			continue
		}
		for i, stored := range ix.Included {
			col := d.Column(stored)
			if col == nil {
				continue
			}
			spec, _ := sketch.Parse(stored.Summary)
			set := d.Predicate.Values(col)
			admitted := 1 - math.Pow(1-ix.Hypothetical.Admits[i], float64(set.Pieces()))
			switch {
			case set.Bounds() == nil || set.Bounds().Null: // Nothing is known of how NULLs lie.
			case set.Finite():
				share = min(share, admitted)
			case set.Narrows() && spec.Method != sketch.Bloom:
				share = min(share, admitted+set.Share(col, &lake.ColumnStats{}, int64(d.tableRows)))
			}
		}
	}
	left := int(max(1, math.Round(share*float64(len(d.Scan.Table.Files)))))
	for _, f := range d.files {
		if kept[f] {
			kept[f], left = left > 0, left-1
		}
	}
}
