package session

import (
	"context"
	"time"

	"github.com/dowser/dowser/lake"
)

// askAhead has indexes on a bucket looked up while a table there is being listed, so that a statement waits once for both.
func (r *resolver) askAhead(name lake.TableName) {
	if r.planning.IsZero() {
		return
	}
	services := r.session.services
	if staleness, remote := services.Lake.Staleness(name); remote {
		since := r.planning.Add(-staleness)
		// The answer is kept for activeIndexes, and for other statements, so it must not end with this one.
		go func() { _, _, _ = services.Indexes.ActiveSince(context.WithoutCancel(r.ctx), since) }()
	}
}

// indexesSince returns the time by which the indexes of the run's plan must be known: they may be as old as the freshest of its tables.
func (r *queryRun) indexesSince() (since time.Time) {
	if r.planning.IsZero() {
		return since
	}
	for _, table := range r.tables {
		staleness, _ := r.session.services.Lake.Staleness(table.Table)
		if limit := r.planning.Add(-staleness); limit.After(since) {
			since = limit
		}
	}
	return since
}
