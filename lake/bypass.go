package lake

import (
	"context"
	"slices"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// Bypass returns a warning if a Parquet table lies within a table that has a log, and otherwise nil.
func (l *Lake) Bypass(ctx context.Context, s *Snapshot) *types.Error {
	if s.Format != parquetFormat.name {
		return nil
	}
	if outer := l.governedAbove(ctx, addressOf(l.top, s.Location)); outer != "" {
		return types.Errorf(types.Warning, "location %q lies within the table at %q, whose log is not read", s.Location, l.locationOf(outer)).
			WithHint("Rows that were deleted or never committed will show. To read that table, name its folder as the location.")
	}
	return nil
}

// governedAbove returns the nearest folder above an address that has a log, or "".
func (l *Lake) governedAbove(ctx context.Context, inner string) string {
	for outer := parentOf(inner); outer != inner && l.roots.check(outer) == nil; inner, outer = outer, parentOf(outer) {
		if (tableFolder{l.roots, outer}).hasLog(ctx) {
			return outer
		}
	}
	return ""
}

// hasLog is governing for a folder that no listing has. What cannot be listed is no log.
func (f tableFolder) hasLog(ctx context.Context) bool {
	return slices.ContainsFunc([]string{deltaLog, hudiLog, "metadata"}, func(log string) bool {
		entries, _ := f.List(ctx, log)
		return slices.ContainsFunc(entries, func(e format.Entry) bool { return isLog(log) || isIcebergMetadata(e.Path) })
	})
}
