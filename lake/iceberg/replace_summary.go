package iceberg

import (
	"strconv"

	ice "github.com/apache/iceberg-go"
)

// summarize returns the summary of a replace snapshot. Its totals are counted afresh, whatever its parent's say.
func summarize(id int64, after *state, removed map[fileID]*entry) map[string]string {
	counts := map[string]int64{"total-data-files": 0, "total-records": 0, "total-files-size": 0, "total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0}
	deletes := map[ice.ManifestEntryContent]string{ice.EntryContentPosDeletes: "position", ice.EntryContentEqDeletes: "equality"}
	count := func(e *entry, ofData, ofOthers string) {
		counts[ofOthers+"-files-size"] += e.size
		if e.content == ice.EntryContentData {
			counts[ofData+"-data-files"]++
			counts[ofData+"-records"] += e.rows
			return
		}
		counts[ofOthers+"-delete-files"]++
		counts[ofOthers+"-"+deletes[e.content]+"-deletes"] += e.rows
	}
	for e := range after.entries {
		if count(e, "total", "total"); e.added == id {
			count(e, "added", "added")
		}
	}
	changed := map[string]bool{}
	for _, e := range removed {
		if count(e, "deleted", "removed"); e.content != ice.EntryContentData {
			counts["removed-"+deletes[e.content]+"-delete-files"]++
		}
		changed[e.partition()] = true
	}
	summary := map[string]string{"operation": "replace", "engine-name": "dowser", "changed-partition-count": strconv.Itoa(len(changed))}
	for key, n := range counts {
		summary[key] = strconv.FormatInt(n, 10)
	}
	return summary
}
