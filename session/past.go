package session

import (
	"context"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
)

// pastIndexes returns, for each table that is read with AS OF, its indexes in every version that may suit it.
func (s *Session) pastIndexes(ctx context.Context, active []*index.Snapshot, tables []*lake.Snapshot) (past map[*lake.Snapshot][]*index.Snapshot) {
	for _, table := range tables {
		if table.At == (format.At{}) {
			continue
		}
		var versions []*index.Snapshot
		for _, ix := range active {
			if ix.Location == table.Location {
				versions = append(versions, s.services.Indexes.Kept(ctx, ix, table, s.services.Retention)...)
			} else {
				versions = append(versions, ix)
			}
		}
		if past == nil {
			past = map[*lake.Snapshot][]*index.Snapshot{}
		}
		past[table] = versions
	}
	return past
}
