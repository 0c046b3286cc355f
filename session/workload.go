package session

import (
	"context"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/workload"
)

// recordedRows is the result of a query that joins the workload when it ends or is closed.
// Its time is that of the start and of each batch, so a cursor that rests costs nothing.
type recordedRows struct {
	types.Rows
	run   *queryRun
	call  workload.Call
	ended bool
}

// startRecorded is start for a query that counts towards the workload, if it reads the lake.
func (r *queryRun) startRecorded(ctx context.Context) (types.Rows, error) {
	began := time.Now()
	rows, err := r.start(ctx)
	if len(r.tables) == 0 || r.query == nil || r.looked.plan == nil && r.decision == nil {
		return rows, err
	}
	recorded := &recordedRows{Rows: rows, run: r, call: workload.Call{Params: r.params, Began: began, Time: time.Since(began)}}
	if err != nil {
		recorded.end(err)
		return nil, err
	}
	return recorded, nil
}

func (r *recordedRows) Next() (types.Batch, error) {
	before := time.Since(r.call.Began)
	batch, err := r.Rows.Next()
	r.call.Time += time.Since(r.call.Began) - before
	if batch == nil {
		r.end(err)
	} else {
		r.call.Rows += int64(batch.Len())
	}
	return batch, err
}

func (r *recordedRows) Close() {
	r.Rows.Close()
	r.end(nil)
}

func (r *recordedRows) end(err error) {
	if r.ended {
		return
	}
	r.ended, r.call.Failed = true, err != nil
	if l := r.run.looked.plan; l != nil {
		r.call.Indexes, r.call.Bytes = []*index.Snapshot{l.Index}, lookupBytes(l, r.call.Rows)
	} else {
		indexes, bytes := r.run.decision.Used()
		r.call.Indexes, r.call.Bytes = indexes, int64(bytes)
	}
	r.run.session.services.Workload.Record(&r.run.query.recorded, &r.call)
}

// lookupBytes estimates the room that so many rows of a lookup take in its index, by the first file.
func lookupBytes(l *plan.Lookup, rows int64) int64 {
	if len(l.Index.Files) == 0 {
		return 0
	}
	file := l.Index.Files[0]
	return rows * file.Bytes / max(file.Rows, 1)
}

func (s *Session) resetQueries(context.Context, []types.Value) error {
	return s.services.Workload.Reset()
}
