package session

import (
	"sync"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// openResults holds the results of all sessions that have rows left, so that a
// purge can end those that may hold erased rows. Its zero value is empty.
type openResults struct {
	all sync.Map // of *guardedRows
}

// guardedRows is a stream that fails once it is older than retention, or revoked.
type guardedRows struct {
	owner *openResults
	// tables are the snapshots that the rows came from.
	tables []*lake.Snapshot
	// expiry fails once index files that the rows need may have been vacuumed. Nil is never.
	expiry func() error

	mu   sync.Mutex
	rows types.Rows
	// resting is set while the session touches neither rows nor a batch of them, so that another may close them.
	resting, closed bool
	revoked         error
}

func (o *openResults) guard(rows types.Rows, tables []*lake.Snapshot, expiry func() error) *guardedRows {
	g := &guardedRows{owner: o, rows: rows, tables: tables, expiry: expiry}
	o.all.Store(g, nil)
	return g
}

// revoke ends the results that read a file or a row which a table has since lost, and counts them. A table that is gone is nil.
func (o *openResults) revoke(name lake.TableName, now *lake.Snapshot) (ended int) {
	present := map[lake.Identity]*lake.File{}
	if now != nil {
		for _, f := range now.Files {
			present[f.Identity] = f
		}
	}
	for key := range o.all.Range {
		if g := key.(*guardedRows); g.readOtherThan(name, present) {
			g.mu.Lock()
			if g.revoked == nil {
				ended++
			}
			g.revoked = types.Errorf(types.SnapshotTooOld, `snapshot too old: deleted rows of table "%s" have been purged`, name.Name).
				WithHint("Run the statement again.")
			if g.resting {
				g.closeLocked()
			}
			g.mu.Unlock()
		}
	}
	return ended
}

func (g *guardedRows) readOtherThan(name lake.TableName, present map[lake.Identity]*lake.File) bool {
	for _, table := range g.tables {
		if table.Table != name {
			continue
		}
		for _, f := range table.Files {
			if now := present[f.Identity]; now == nil || lostRows(f, now) {
				return true
			}
		}
	}
	return false
}

// lostRows reports whether a file lacks a row that it had then.
func lostRows(then, now *lake.File) bool {
	return now.Deleted != nil && (then.Deleted == nil || now.Deleted.AndCardinality(then.Deleted) < now.Deleted.GetCardinality())
}

// resume takes the rows back after rest. If it fails, the last batch must not be touched.
func (g *guardedRows) resume() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resting = false
	if g.revoked != nil || g.expiry == nil || g.closed {
		return g.revoked
	}
	return g.expiry()
}

// rest leaves the rows alone until resume.
func (g *guardedRows) rest() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.resting = true; g.revoked != nil {
		g.closeLocked()
	}
}

func (g *guardedRows) Next() (types.Batch, error) {
	if err := g.resume(); err != nil {
		return nil, err
	}
	return g.rows.Next()
}

func (g *guardedRows) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closeLocked()
}

func (g *guardedRows) closeLocked() {
	if !g.closed {
		g.closed = true
		g.rows.Close()
		g.owner.all.Delete(g)
	}
}

// checkAge fails once the index files of the run's plan may have been retired for longer than retention.
func (r *queryRun) checkAge() error {
	retention := r.session.services.Retention
	if r.looked.plan != nil || time.Since(r.began) <= retention {
		return nil
	}
	for _, access := range r.decision.Plan.Access {
		if read := access.Index; read != nil {
			return types.Errorf(types.SnapshotTooOld, `snapshot too old: the statement has been reading index "%s" for more than %s`, read.Index.Name, retention).
				WithHint("Start the server with a longer --retention, or SET dowser.indexes = off for this statement.")
		}
	}
	return nil
}
