package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/dowser/dowser/types"
)

// JobKind is that of the history's entries for work on a table's files. Their Key and ObjectID are the table's.
const JobKind Kind = "job"

// RuleDoor is the way of work that a rule's trigger began.
const RuleDoor Door = "rule"

// How many ended jobs are remembered, of one table and of all.
const (
	keptTableJobs = 100
	keptJobs      = 2000
)

// JobState is how far a job has come.
type JobState string

// The states.
const (
	JobWaiting  JobState = "waiting"
	JobRunning  JobState = "running"
	JobDone     JobState = "done"
	JobFailed   JobState = "failed"
	JobCanceled JobState = "canceled"
)

// Job is one run of an action on a table, in any server. A table's jobs take turns in the order of their IDs.
type Job struct {
	ID int64 `json:"-"`
	// Expires is when a job that has not ended loses its place, unless its server renews the lease.
	Expires time.Time `json:"expires"`

	DatabaseID int64 `json:"database_id"`
	TableID    int64 `json:"table_id"`
	// Table is the table's name when the job began. Tables with one Location share their turns.
	Table    Key    `json:"table"`
	Location string `json:"location"`
	// RuleID is zero for a job that no rule describes.
	RuleID int64  `json:"rule_id,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Action string `json:"action"`
	DryRun bool   `json:"dry_run,omitempty"`
	Role   string `json:"role"`
	// Door is the one that a command came by.
	Door Door `json:"door,omitempty"`
	// Reason is what triggered the job. A command has none.
	Reason string `json:"reason,omitempty"`
	Server string `json:"server"`

	State    JobState `json:"state"`
	Progress string   `json:"progress,omitempty"`
	// CanceledBy is the role that has asked the job to stop.
	CanceledBy string `json:"canceled_by,omitempty"`
	// Writing is set once the job may have changed something.
	Writing bool       `json:"writing,omitempty"`
	Started time.Time  `json:"started"`
	Ended   time.Time  `json:"ended,omitzero"`
	Files   int64      `json:"files,omitempty"`
	Bytes   int64      `json:"bytes,omitempty"`
	Code    types.Code `json:"code,omitempty"`
	Error   string     `json:"error,omitempty"`
}

// Blocks reports whether a job that has not ended keeps another from its turn. Dry runs take none.
func (j *Job) Blocks(other *Job) bool {
	return !j.DryRun && !other.DryRun && (other.ID == 0 || j.ID < other.ID) && (j.TableID == other.TableID || j.Location == other.Location)
}

// lapse ends a job whose lease has run out, and reports whether it did.
func (j *Job) lapse(now time.Time) bool {
	if !j.Ended.IsZero() || !now.After(j.Expires) {
		return false
	}
	j.State, j.Ended, j.Code, j.Error = JobFailed, j.Expires, types.LockNotAvailable, "the job lost its turn, since its server fell silent"
	return true
}

// Jobs lists a database's running jobs and the latest that ended, oldest first.
func (s *Store) Jobs(ctx context.Context, database int64) (jobs []*Job, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		now, err := s.dialect.now(tx)
		if err != nil {
			return err
		}
		jobs, err = readJobs(tx, "database_id = $1", database)
		for _, j := range jobs {
			j.lapse(now)
		}
		return err
	})
	return jobs, err
}

func readJobs(tx *sql.Tx, condition string, args ...any) (jobs []*Job, err error) {
	var id int64
	var body []byte
	err = eachRow(tx, "SELECT id, body FROM jobs WHERE "+condition+" ORDER BY id", args, []any{&id, &body}, func() error {
		j := &Job{ID: id}
		jobs = append(jobs, j)
		return json.Unmarshal(body, j)
	})
	return jobs, err
}

// JobQueue is the jobs that have not ended, while nobody else can change them.
type JobQueue struct {
	// Live are in the order of their IDs.
	Live []*Job
	// Lapsed are those whose leases have just been found to have run out. They are yet to be saved.
	Lapsed []*Job
	// Now is by the catalog's clock, so that leases do not depend on those of servers.
	Now time.Time

	sql *sql.Tx
}

// UseJobs gives work the queue, and keeps all of its changes or none.
func (s *Store) UseJobs(ctx context.Context, work func(*JobQueue) error) error {
	return s.transact(ctx, func(tx *sql.Tx) (err error) {
		q := &JobQueue{sql: tx}
		if q.Now, err = s.dialect.now(tx); err != nil {
			return err
		}
		jobs, err := readJobs(tx, "live = 1")
		if err != nil {
			return err
		}
		for _, j := range jobs {
			if j.lapse(q.Now) {
				q.Lapsed = append(q.Lapsed, j)
			} else {
				q.Live = append(q.Live, j)
			}
		}
		return work(q)
	})
}

// Find returns the live job with an ID, or nil.
func (q *JobQueue) Find(id int64) *Job {
	if i := slices.IndexFunc(q.Live, func(j *Job) bool { return j.ID == id }); i >= 0 {
		return q.Live[i]
	}
	return nil
}

// Blocked reports whether a job, which need not have been added, must wait for its turn.
func (q *JobQueue) Blocked(j *Job) bool {
	return slices.ContainsFunc(q.Live, func(other *Job) bool { return other.Blocks(j) })
}

// Save stores a job. One without an ID goes to the end of the queue. One that has Ended leaves it.
func (q *JobQueue) Save(j *Job) error {
	if j.ID == 0 {
		if err := q.sql.QueryRow("UPDATE job_counter SET last_id = last_id + 1 RETURNING last_id").Scan(&j.ID); err != nil {
			return err
		}
	}
	live := 0
	if j.Ended.IsZero() {
		live = 1
	}
	body, _ := json.Marshal(j) // It holds only text, numbers and times.
	_, err := q.sql.Exec(`INSERT INTO jobs (id, database_id, table_id, live, body) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET live = excluded.live, body = excluded.body`, j.ID, j.DatabaseID, j.TableID, live, string(body))
	if err != nil || live == 1 {
		return err
	}
	_, err = q.sql.Exec(`DELETE FROM jobs WHERE live = 0 AND (id <= $1 OR
		table_id = $2 AND id <= (SELECT id FROM jobs WHERE table_id = $2 ORDER BY id DESC LIMIT 1 OFFSET $3))`, j.ID-keptJobs, j.TableID, keptTableJobs)
	return err
}

// Forget removes a job that turned out not to be needed.
func (q *JobQueue) Forget(j *Job) error {
	_, err := q.sql.Exec("DELETE FROM jobs WHERE id = $1", j.ID)
	return err
}

// Record adds to the history what a job has changed.
func (q *JobQueue) Record(j *Job, figures json.RawMessage) error {
	tx := &Tx{Actor: Actor{Role: j.Role, Door: cmp.Or(j.Door, SQLDoor)}, Now: q.Now, sql: q.sql}
	if j.Reason != "" {
		tx.Actor.Door = RuleDoor
	}
	key := j.Table
	key.Kind = JobKind
	return tx.Record(Change{Action: Action(j.Action), Key: key, ObjectID: j.TableID, After: figures})
}

// now asks the database for the time.
func (d *dialect) now(tx *sql.Tx) (time.Time, error) {
	var millis int64
	err := tx.QueryRow("SELECT CAST(" + d.epoch + " * 1000 AS BIGINT)").Scan(&millis)
	return time.UnixMilli(millis).UTC(), err
}
