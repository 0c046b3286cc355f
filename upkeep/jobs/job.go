package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// maxHistory is how many ended jobs are remembered.
const maxHistory = 500

// Action is what a job does. Those that the index's log also knows have its names.
type Action string

// The actions.
const (
	Create   Action = "create"
	Refresh  Action = "refresh"
	Optimize Action = "optimize"
	Drop     Action = "delete"
	Restore  Action = "restore"
	Alter    Action = "alter"
	Vacuum   Action = "vacuum"
	Purge    Action = "purge"
	Verify   Action = "verify"
)

// Task is an action with its mode, if it has modes.
type Task struct {
	Action Action
	Mode   string
}

// State is how far a job has come.
type State string

// The states. A job is Waiting while it gives way to queries, or to background work that holds its index.
const (
	Running  State = "running"
	Waiting  State = "waiting"
	Done     State = "done"
	Failed   State = "failed"
	Canceled State = "canceled"
)

// Record describes a job, running or ended.
type Record struct {
	ID int64
	Task
	IndexID, Index string
	Table          lake.TableName
	User           string
	// Reason is why background work chose the job. A command has none.
	Reason string
	State  State
	// Progress is the job's latest report.
	Progress string
	// Ended is zero while the job runs.
	Started, Ended time.Time
	Failure        *types.Error
}

// job is a Record, which the Runner's mutex guards, and the means to stop its work.
type job struct {
	Record
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

func (j *job) background() bool { return j.Reason != "" }

// Jobs lists the running jobs and the latest that ended, oldest first.
func (r *Runner) Jobs() []Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	records := make([]Record, len(r.jobs))
	for i, j := range r.jobs {
		records[i] = j.Record
	}
	return records
}

// begin enters a job, and returns the jobs that were already running on its index.
func (r *Runner) begin(ctx context.Context, ix index.Status, task Task, user, reason string) (_ context.Context, j *job, rivals []*job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	j = &job{ended: make(chan struct{}), Record: Record{
		ID: r.lastID, Task: task, IndexID: ix.ID, Index: ix.Name, Table: ix.Table,
		User: user, Reason: reason, State: Running, Started: time.Now(),
	}}
	ctx, j.cancel = context.WithCancelCause(ctx)
	rivals = r.runningOn(ix)
	r.jobs = append(r.jobs, j)
	return ctx, j, rivals
}

// runningOn needs the mutex. A job that creates an index knows only its name.
func (r *Runner) runningOn(ix index.Status) []*job {
	var running []*job
	for _, j := range r.jobs {
		creates := j.Action == Create && ix.State == index.Creating && j.Index == ix.Name && j.Table == ix.Table
		if j.Ended.IsZero() && (creates || j.IndexID == ix.ID && ix.ID != "") {
			running = append(running, j)
		}
	}
	return running
}

func (r *Runner) update(j *job, change func(*Record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&j.Record)
}

func (r *Runner) setState(j *job, state State) { r.update(j, func(rec *Record) { rec.State = state }) }

func (r *Runner) setProgress(j *job, message string) {
	r.update(j, func(rec *Record) { rec.Progress = message })
}

// end records a job's outcome, unless it is not worth keeping.
func (r *Runner) end(j *job, outcome error, keep bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j.cancel(nil)
	close(j.ended)
	j.Ended, j.State = time.Now(), Done
	if outcome != nil {
		j.State, j.Failure = Failed, types.AsError(outcome)
		if j.Failure.Code == types.QueryCanceled {
			j.State = Canceled
		}
	}
	excess := len(r.jobs) - maxHistory
	if !keep {
		excess--
	}
	r.jobs = slices.DeleteFunc(r.jobs, func(old *job) bool {
		if old == j || old.Ended.IsZero() {
			return old == j && !keep
		}
		excess--
		return excess >= 0
	})
}

// explained gives the cause of a job's cancellation in place of whatever failure followed from it.
func explained(ctx context.Context, failure error) error {
	if failure != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return failure
}
