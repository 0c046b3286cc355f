package jobs

import (
	"fmt"
	"math"
	"path"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/build"
)

// Delays, in settling periods.
const (
	// lingering is how long a change that is too small to pay stays out of an index.
	lingering = 6
	// overdue is how long work waits for a table that never settles, or for queries that never end.
	overdue = 30
)

// A refresh pays from any one of these.
const (
	staleFiles = 8
	staleBytes = 16 << 20
	staleShare = 0.01 // of the table's rows
)

const (
	// deadShare of an index's rows makes it worth writing again: at most four live rows are copied for each dead one.
	deadShare = 0.2
	// mergeRuns is how many operations must have left small files in a bucket before they are merged.
	mergeRuns = 4
	// A merge may write mergeFactor times the bytes that refreshes added, and fileWorth for each file that it saves.
	mergeFactor = 8
	fileWorth   = 1 << 20
	// outgrownFactor is how many times its bucket count a new index would have to get.
	outgrownFactor = 4
)

// plan is a background job to do.
type plan struct {
	Task
	reason string
}

// age is how long things have been as they are, in settling periods.
type age struct {
	// quiet counts from the table's last change, and stale from when the index fell behind.
	quiet, stale float64
	// compacted is set if a rule has rewritten some of the table's files since the last refresh.
	compacted bool
}

func periods(d, settle time.Duration) float64 { return float64(d) / float64(settle) }

// Obstacle returns why an index cannot follow its table until a person acts, or nil.
func Obstacle(ix index.Status, table *lake.Snapshot) error {
	if table.Location != ix.Location {
		return types.Errorf(types.ObjectNotInPrerequisiteState, `table "%s" is now at "%s", and was indexed at "%s"`, ix.Table.Name, table.Location, ix.Location)
	}
	for _, c := range ix.Inputs() {
		if c.Successor(table) < 0 {
			return types.Errorf(types.UndefinedColumn, `column "%s" %s`, c.Name, c.Loss(table))
		}
	}
	if change := columnChange(ix, table); change != "" && ix.Manual {
		return types.Errorf(types.ObjectNotInPrerequisiteState, "%s, so the index needs a refresh", change)
	} else if change != "" && build.Irreplaceable(ix.Snapshot, table) != nil {
		return types.Errorf(types.ObjectNotInPrerequisiteState, "%s, and the index cannot be built again until its archived files are restored", change)
	}
	return nil
}

// columnChange names the first column that the table has in another type, or reads otherwise, than the index, if there is one.
func columnChange(ix index.Status, table *lake.Snapshot) string {
	named := ix.NamedAs(table)
	for _, c := range named.Inputs() {
		switch at := c.Successor(table); {
		case at < 0:
		case !table.Columns[at].Type.Equal(c.Type):
			return fmt.Sprintf(`column "%s" has another type`, c.Name)
		case table.Columns[at].ID != c.ID:
			return fmt.Sprintf(`column "%s" is read from other fields of the files`, c.Name)
		}
	}
	return ""
}

// choose returns what an ACTIVE index with automatic refresh needs now, if anything.
func choose(ix index.Status, table *lake.Snapshot, damaged bool, a age) (plan, bool) {
	if len(ix.Columns()) == 0 || len(table.Files) == 0 || Obstacle(ix, table) != nil {
		return plan{}, false
	}
	settled := a.quiet >= 1 && !table.Unfinished
	ripe := settled || a.stale >= overdue
	if reason := rebuildReason(ix, table, damaged); reason != "" {
		return plan{Task{Refresh, string(build.Full)}, reason}, ripe
	}
	if ix.Snapshot == nil {
		return plan{}, false
	}
	drift := build.Due(ix.Snapshot, table)
	if a.compacted && len(drift.Deleted) > 0 || !drift.IsEmpty() && ripe && (a.stale >= lingering || pays(drift, table)) {
		reason := fmt.Sprintf("files appended: %d, deleted: %d", len(drift.Appended), len(drift.Deleted))
		if drift.DeletedRows+drift.RestoredRows > 0 {
			reason += fmt.Sprintf("; rows deleted: %d, restored: %d", drift.DeletedRows, drift.RestoredRows)
		}
		return plan{Task{Refresh, string(build.Incremental)}, reason}, true
	}
	// Dropping a dead row that a rollback has brought back would cost the index its whole file.
	if drift.RestoredRows > 0 {
		return plan{}, false
	}
	return optimization(ix.Snapshot)
}

func rebuildReason(ix index.Status, table *lake.Snapshot, damaged bool) string {
	if damaged || ix.Problem != nil && ix.Problem.Code == types.IndexCorrupted {
		return "a file of the index is missing or damaged"
	}
	if ix.Snapshot == nil {
		return ""
	}
	if change := columnChange(ix, table); change != "" {
		return change
	}
	if ix.FixedBuckets == 0 && ix.Kind.Bucketed() && build.DefaultBuckets(tableRows(table)) >= outgrownFactor*ix.Snapshot.Buckets && !table.Archived {
		return "the table has outgrown the bucket count"
	}
	return ""
}

func tableRows(table *lake.Snapshot) (rows int64) {
	for _, f := range table.Files {
		rows += f.Live()
	}
	return rows
}

func pays(drift index.Drift, table *lake.Snapshot) bool {
	// Files that were merged, by whichever engine, hold rows that the index had and now lacks.
	if len(drift.Appended) > 0 && len(drift.Deleted) > len(drift.Appended) {
		return true
	}
	rows, bytes := drift.DeletedRows+drift.RestoredRows, int64(0)
	for _, f := range drift.Appended {
		rows, bytes = rows+f.Live(), bytes+f.Size
	}
	for _, source := range drift.Deleted {
		rows += source.Held()
	}
	return len(drift.Appended)+len(drift.Deleted) >= staleFiles || bytes >= staleBytes || float64(rows) >= staleShare*float64(tableRows(table))
}

// DeadRows counts the rows that an index still stores, and a refresh found deleted.
// Unless it holds every row, they are taken to be as frequent as among the rows that it read.
func DeadRows(ix *index.Snapshot) int64 {
	if !ix.HoldsEveryRow() {
		var read int64
		for _, source := range ix.Sources {
			read += source.Held()
		}
		return int64(math.Ceil(float64(storedRows(ix)) * float64(ix.Dead().Most) / float64(max(read, 1))))
	}
	dead := storedRows(ix) + ix.Dead().RowCount
	for _, source := range ix.Sources {
		if !source.Dead {
			dead -= source.Held()
		}
	}
	return max(dead, 0)
}

func storedRows(ix *index.Snapshot) (rows int64) {
	for _, f := range ix.BySource() {
		rows += f.Rows
	}
	return rows
}

func optimization(ix *index.Snapshot) (plan, bool) {
	if dead, all := DeadRows(ix), storedRows(ix); dead > 0 && float64(dead) >= deadShare*float64(all) {
		return plan{Task{Optimize, string(build.OptimizeFull)}, fmt.Sprintf("%d of %d rows are dead", dead, all)}, true
	}
	return plan{Task{Optimize, string(build.OptimizeQuick)}, "small files have piled up"}, piledUp(ix)
}

// piledUp reports whether merging an index's small files is worth what it writes.
func piledUp(ix *index.Snapshot) bool {
	// A run is the small files that one operation left in one bucket. They share a folder.
	buckets := make([]map[string]int64, ix.Buckets)
	for _, f := range ix.BySource() {
		if build.IsSmall(ix.Kind, f) {
			if buckets[f.Bucket] == nil {
				buckets[f.Bucket] = map[string]int64{}
			}
			buckets[f.Bucket][path.Dir(f.Key)] += f.Bytes
		}
	}
	var mostRuns int
	var written, allowed int64
	for _, runs := range buckets {
		if len(runs) < 2 {
			continue
		}
		var total, largest int64
		for _, bytes := range runs {
			total, largest = total+bytes, max(largest, bytes)
		}
		mostRuns, written = max(mostRuns, len(runs)), written+total
		allowed += mergeFactor*(total-largest) + fileWorth*int64(len(runs)-1)
	}
	return mostRuns >= mergeRuns && written <= allowed
}
