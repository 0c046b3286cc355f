package stage

import (
	"context"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
)

// files stages the row groups, of some of a table's files, that the demand does not rule out.
func (s *Stage) files(ctx context.Context, d *planner.Demand, files []*lake.File) ([]*lake.File, error) {
	need := lake.Need{Columns: d.Scan.Ordinals}
	if rows, limited := s.decision.AnyRows(d.Scan); limited {
		if d.Scan.Table.Archived {
			files = append(slices.Clone(lake.Readable(files)), slices.DeleteFunc(slices.Clone(files), func(f *lake.File) bool { return !f.Archived() })...)
		}
		files, need.Wanted = firstRows(files, rows)
	} else if !d.Predicate.IsTrue() {
		need.Wanted = func(_ *lake.File, _, _ int64, stats []lake.ColumnStats) bool { return d.MayMatch(stats) }
	}
	staged, release, err := d.Scan.Table.Stage(ctx, files, need)
	return staged, s.hold(release, err)
}

// firstRows returns the first files, and a test for their row groups, that have so many live rows between them.
func firstRows(files []*lake.File, rows int64) ([]*lake.File, func(*lake.File, int64, int64, []lake.ColumnStats) bool) {
	for i, last := range files {
		if rows <= last.Live() {
			end := rows + last.Rows - last.Live()
			return files[:i+1], func(f *lake.File, first, _ int64, _ []lake.ColumnStats) bool { return f != last || first < end }
		}
		rows -= last.Live()
	}
	return files, nil
}

// index stages the row groups of an index that the demand does not rule out. A copy
// that has the ends of a file has them at its own ends, so Head and Tail hold for it too.
func (s *Stage) index(ctx context.Context, d *planner.Demand, read *plan.IndexRead) (*plan.IndexRead, error) {
	var need index.Need
	if read.Rollup != nil {
		need.Places = slices.Clone(read.Rollup.Groups.Places)
	} else {
		if need.Places = plan.PlacesOf(read.Held(d.Scan)); len(need.Places) == 0 {
			need.Places = []int{0} // The rows of a partial index are only counted, but a file must have a column.
		}
	}
	source, row := read.Index.LineagePlaces()
	need.Places = append(need.Places, []int{source, row}[:read.Excluded.LineageColumns()]...)
	mayMatch := d.MayMatchIn(read.Index)
	need.Wanted = func(f *index.File, first, rows int64, stats []lake.ColumnStats) bool {
		if read.Head > 0 || read.Tail > 0 {
			return first < read.Head || first+rows > f.Rows-read.Tail
		}
		return mayMatch(stats)
	}
	files, release, err := s.indexes.Stage(ctx, read.Index, read.Files, need)
	if err != nil && ctx.Err() == nil && !cache.IsOwn(err) {
		err = &IndexError{read.Index, err}
	}
	staged := *read
	staged.Files = files
	return &staged, s.hold(release, err)
}

// found stages the row groups that hold the rows of a fetch, and cuts its stretches to the copies.
func (s *Stage) found(ctx context.Context, scan *plan.Scan, found *plan.Found) (*plan.Found, error) {
	byFile := map[string][]plan.Stretch{}
	for _, stretch := range found.Stretches {
		byFile[stretch.File.Path] = append(byFile[stretch.File.Path], stretch)
	}
	wanted := func(f *lake.File, first, rows int64, _ []lake.ColumnStats) bool {
		return len(within(byFile[f.Path], f, first, rows)) > 0
	}
	files := (&plan.Access{Found: found}).SourceFiles()
	copies, release, err := scan.Table.Stage(ctx, files, lake.Need{Columns: scan.Ordinals, Wanted: wanted})
	staged := *found
	staged.Stretches = nil
	for _, f := range copies {
		if f.Copy == nil {
			staged.Stretches = append(staged.Stretches, byFile[f.Path]...)
		} else {
			staged.Stretches = append(staged.Stretches, within(byFile[f.Path], f, f.Copy.FirstRow, f.Copy.Rows)...)
		}
	}
	return &staged, s.hold(release, err)
}

// within returns the parts of some stretches that lie in some adjacent rows, as stretches of f.
func within(stretches []plan.Stretch, f *lake.File, first, rows int64) (parts []plan.Stretch) {
	for _, s := range stretches {
		part := plan.Stretch{File: f, First: max(s.First, first), Last: min(s.Last, first+rows-1)}
		if s.Only != nil {
			from, _ := slices.BinarySearch(s.Only, first)
			to, _ := slices.BinarySearch(s.Only, first+rows)
			if from == to {
				continue
			}
			part.Only, part.First, part.Last = s.Only[from:to], s.Only[from], s.Only[to-1]
		}
		if part.First <= part.Last {
			parts = append(parts, part)
		}
	}
	return parts
}
