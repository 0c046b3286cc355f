package duckdb

import (
	"strconv"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// Profile is the engine's own count of what one query read.
type Profile struct {
	// Filled is set once the query has run to its end and the engine has reported.
	Filled bool
	// Rows left the Parquet scans, after the conditions that those apply themselves.
	Rows      int64
	RowGroups int64
	// Bytes came from storage, not from the engine's cache.
	Bytes int64
}

const enableProfiling = "SET SESSION enable_profiling = 'no_output'"

// fill reads the profile of the connection's last query.
func (p *Profile) fill(conn capi.Connection) {
	if root := capi.GetProfilingInfo(conn); root.Ptr != nil {
		*p = Profile{}
		p.add(root)
	}
}

func (p *Profile) add(node capi.ProfilingInfo) {
	counts := counters(node)
	if bytes, ok := counts["total_bytes_read"]; ok {
		p.Bytes, p.Filled = bytes, true
	}
	if groups, ok := counts["row_groups_scanned"]; ok {
		p.RowGroups += groups
		p.Rows += counts["intermediate_rows"]
	}
	for i := range capi.ProfilingInfoGetChildCount(node) {
		p.add(capi.ProfilingInfoGetChild(node, i))
	}
}

// counters returns those of a node's metrics that are whole numbers.
func counters(node capi.ProfilingInfo) map[string]int64 {
	metrics := capi.ProfilingInfoGetMetrics(node)
	defer capi.DestroyValue(&metrics)
	counts := map[string]int64{}
	for i := range capi.GetMapSize(metrics) {
		key, value := capi.GetMapKey(metrics, i), capi.GetMapValue(metrics, i)
		if n, err := strconv.ParseInt(capi.GetVarchar(value), 10, 64); err == nil {
			counts[capi.GetVarchar(key)] = n
		}
		capi.DestroyValue(&key)
		capi.DestroyValue(&value)
	}
	return counts
}
