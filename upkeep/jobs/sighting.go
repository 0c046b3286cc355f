package jobs

import (
	"context"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
)

// quietShare is the part of the time for which a table on a bucket has been unchanged that may pass until the next look.
const quietShare = 0.25

// sighting is the last look at a table on a bucket, where each look is paid for.
type sighting struct {
	table *lake.Snapshot
	err   error
	// at is when it was made, and changed when the table was first seen as it is.
	at, changed time.Time
}

// tableOf returns an index's table. One on a bucket is listed once for all its indexes,
// and the more seldom the longer it has been unchanged, down to once in overdue periods.
func (r *Runner) tableOf(ctx context.Context, ix index.Status) (*lake.Snapshot, error) {
	staleness, remote := r.cfg.Lake.Staleness(ix.Table)
	last, now := r.sightings[ix.Table], time.Now()
	if last != nil && last.at.After(ix.Time) && !r.rewrittenSince(ix.Table, last.at) {
		pause := time.Duration(quietShare * float64(now.Sub(last.changed)))
		if now.Sub(last.at) < max(min(pause, overdue*r.cfg.Settle), r.cfg.Settle/2, staleness) {
			return last.table, last.err
		}
	}
	table, err := r.cfg.Lake.Snapshot(ctx, ix.Table)
	if delete(r.sightings, ix.Table); remote || err != nil && r.cfg.Lake.Remote() {
		next := &sighting{table: table, err: err, at: now, changed: now}
		if last != nil && last.table == table {
			next.changed = last.changed
		}
		r.sightings[ix.Table] = next
	}
	return table, err
}
