package session

import (
	"context"
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
)

// pastIndexes returns, for each table that is read with AS OF, the indexes in the versions that suit it best.
func (s *Session) pastIndexes(ctx context.Context, active []*index.Snapshot, tables []*lake.Snapshot) (past map[*lake.Snapshot][]*index.Snapshot) {
	for _, table := range tables {
		if table.At == (format.At{}) {
			continue
		}
		versions := slices.Clone(active)
		for i, ix := range versions {
			if ix.Location == table.Location {
				versions[i] = s.services.Indexes.Nearest(ctx, ix, table, s.services.Retention)
			}
		}
		if past == nil {
			past = map[*lake.Snapshot][]*index.Snapshot{}
		}
		past[table] = versions
	}
	return past
}
