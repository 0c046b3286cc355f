package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Progress is how far a rule has come. It changes with every run, so it is no part of a State or of the history.
type Progress struct {
	Baseline
	// LastRun is when the last run, other than a dry one, ended, and LastState and LastError are its outcome.
	LastRun   time.Time `json:"last_run,omitzero"`
	LastState JobState  `json:"last_state,omitempty"`
	LastError string    `json:"last_error,omitempty"`
	// Failures counts the runs since the last that succeeded.
	Failures int `json:"failures,omitempty"`
}

// Baseline is a table as a rule last dealt with it, which the rule's trigger counts from.
type Baseline struct {
	At time.Time `json:"at"`
	// Mark is that of the table's format.Tally, and Own counts the commits that Dowser has made since.
	Mark int64 `json:"mark,omitempty"`
	Own  int64 `json:"own,omitempty"`
	// Periods has the rows of each time partition, by the second of its start. Those that start before Floor are forgotten.
	Periods map[int64]int64 `json:"periods,omitempty"`
	Floor   *int64          `json:"floor,omitempty"`
	// Witnesses are the hashes of some files of a table that nothing else tells from a later namesake.
	Witnesses []uint64 `json:"witnesses,omitempty"`
}

// Progress returns that of the rule with an ID, and the time by the catalog's clock.
func (s *Store) Progress(ctx context.Context, rule int64) (p Progress, now time.Time, err error) {
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		if now, err = s.dialect.now(tx); err == nil {
			p, err = readProgress(tx, rule)
		}
		return err
	})
	return p, now, err
}

// Rebase has the trigger of a stored rule count from a baseline, and forgives the rule's failures.
func (tx *Tx) Rebase(rule *Rule, b Baseline) error {
	p, err := readProgress(tx.sql, rule.ID)
	if err != nil {
		return err
	}
	p.Baseline, p.Failures = b, 0
	body, _ := json.Marshal(p) // It holds only text, numbers and times.
	_, err = tx.sql.Exec("INSERT INTO rule_progress (rule_id, body) VALUES ($1, $2) ON CONFLICT (rule_id) DO UPDATE SET body = excluded.body", rule.ID, string(body))
	return err
}

// Advance lets change alter the progress of the rule with an ID, unless that has been dropped.
func (q *JobQueue) Advance(rule int64, change func(*Progress)) error {
	p, err := readProgress(q.sql, rule)
	if err != nil {
		return err
	}
	change(&p)
	body, _ := json.Marshal(p) // It holds only text, numbers and times.
	_, err = q.sql.Exec("UPDATE rule_progress SET body = $1 WHERE rule_id = $2", string(body), rule)
	return err
}

func readProgress(tx *sql.Tx, rule int64) (p Progress, err error) {
	var body []byte
	if err = tx.QueryRow("SELECT body FROM rule_progress WHERE rule_id = $1", rule).Scan(&body); errors.Is(err, sql.ErrNoRows) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	return p, json.Unmarshal(body, &p)
}
