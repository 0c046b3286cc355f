package console

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/dowser/dowser/types"
)

// maxEndedTasks is how many are remembered.
const maxEndedTasks = 100

// tasks are statements that go on after their requests, each in a session of its own. The zero value has none.
type tasks struct {
	mu sync.Mutex
	// all are in the order in which they began.
	all     []*task
	running sync.WaitGroup
}

type task struct {
	id, database, what string
	// role is the ID of the only one that may ask for it.
	role    int64
	started time.Time
	conn    *conn
	cancel  context.CancelCauseFunc

	// done is closed when the rest has been set.
	done   chan struct{}
	ended  time.Time
	result page
	err    error
}

func (t *task) hasEnded() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// run keeps a panic from ending the server, as net/http does for a request.
func (t *task) run(sql string, args []*string) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a task failed", "panic", cause, "stack", string(debug.Stack()))
			t.err = types.Errorf(types.InternalError, "internal error; the server's log has the details")
		}
		t.ended = time.Now()
	}()
	t.result, t.err = t.conn.run(fullPage, sql, args...)
}

// start runs a task's work, unless limit others are at work.
func (ts *tasks) start(t *task, limit int, work func()) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	working := slices.DeleteFunc(slices.Clone(ts.all), (*task).hasEnded)
	if len(working) >= limit {
		return types.Errorf(types.TooManyConnections, "the server is busy with %d other tasks", limit)
	}
	if len(ts.all)-len(working) >= maxEndedTasks {
		oldest := slices.IndexFunc(ts.all, (*task).hasEnded)
		ts.all = slices.Delete(ts.all, oldest, oldest+1)
	}
	ts.all = append(ts.all, t)
	ts.running.Go(work)
	return nil
}

// beginTask starts a statement, and waits a little for it. If it is still running then, the caller is told where to ask.
func (r *request) beginTask(what, sql string, args ...*string) (_ http.Handler, err error) {
	r.disconnect() // The role may be allowed only one session.
	s := r.server
	ctx, cancel := context.WithCancelCause(s.lifetime)
	t := &task{id: rand.Text(), database: r.http.PathValue("database"), what: what, role: r.actor.ID, started: time.Now(), cancel: cancel, done: make(chan struct{})}
	if t.conn, err = s.connect(ctx, r.actor, t.database); err != nil {
		cancel(nil)
		return nil, err
	}
	release := func() { t.conn.session.Close(); cancel(nil) }
	err = s.tasks.start(t, s.options.Requests, func() {
		defer close(t.done)
		defer release()
		t.run(sql, args)
	})
	if err != nil {
		release()
		return nil, err
	}
	select {
	case <-t.done:
		return ok(t.report()), t.err
	case <-time.After(s.options.Patience):
	case <-r.ctx.Done():
	}
	r.header.Set("Location", apiRoot+"/tasks/"+t.id)
	return jsonReply(http.StatusAccepted, t.report()), nil
}

type taskReport struct {
	ID         string            `json:"id"`
	Database   string            `json:"database"`
	What       string            `json:"what"`
	State      string            `json:"state"`
	Started    time.Time         `json:"started"`
	Ended      *time.Time        `json:"ended"`
	Steps      []json.RawMessage `json:"steps"`
	TotalSteps int               `json:"total_steps"`
	Notices    []*message        `json:"notices"`
	Error      *message          `json:"error"`
}

func (t *task) report() taskReport {
	report := taskReport{ID: t.id, Database: t.database, What: t.what, State: "running", Started: t.started.UTC(), Steps: []json.RawMessage{}}
	switch {
	case !t.hasEnded():
	case t.err != nil:
		report.State, report.Ended, report.Error = "failed", new(t.ended.UTC()), messageOf(t.err)
	default:
		report.State, report.Ended, report.Steps, report.TotalSteps = "done", new(t.ended.UTC()), t.result.Items, t.result.Total
	}
	report.Notices = t.conn.heard()
	return report
}

func (r *request) task() (*task, error) {
	ts, id := &r.server.tasks, r.http.PathValue("task")
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if place := slices.IndexFunc(ts.all, func(t *task) bool { return t.id == id && t.role == r.actor.ID }); place >= 0 {
		return ts.all[place], nil
	}
	return nil, types.Errorf(types.UndefinedObject, `task "%s" does not exist`, id).WithHint("A server knows only its own latest tasks. The jobs tell what was done.")
}

func getTask(r *request) (http.Handler, error) {
	t, err := r.task()
	if err != nil {
		return nil, err
	}
	return ok(t.report()), nil
}

func cancelTask(r *request) (http.Handler, error) {
	t, err := r.task()
	if err != nil {
		return nil, err
	}
	t.cancel(types.Errorf(types.QueryCanceled, "canceling statement due to user request"))
	select {
	case <-t.done:
	case <-r.ctx.Done():
	}
	return ok(t.report()), nil
}
