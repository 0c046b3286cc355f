package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/dowser/dowser/types"
)

// Limits that keep each use of the locks short.
const (
	maxLocks     = 10_000
	maxLockBytes = 4 << 20
)

// LockMode says whom a lock keeps waiting.
type LockMode string

// The modes.
const (
	// ReadLock waits only for an ExclusiveLock.
	ReadLock LockMode = "read"
	// WriteLock also waits for another of its kind.
	WriteLock     LockMode = "write"
	ExclusiveLock LockMode = "exclusive"
)

// Lock is what a client of the metastore holds, or waits for. It binds only those who ask for locks.
// Locks are granted in the order of their IDs, each with all of its parts at once.
type Lock struct {
	ID        int64     `json:"-"`
	Heartbeat time.Time `json:"-"`
	Role      string    `json:"role"`
	// User, Host and Agent are what the client says of itself.
	User  string     `json:"user,omitempty"`
	Host  string     `json:"host,omitempty"`
	Agent string     `json:"agent,omitempty"`
	Parts []LockPart `json:"parts"`
}

// LockPart is a lock on a schema, a table or a partition, and on all within it.
type LockPart struct {
	Mode LockMode `json:"mode"`
	// Path has the names of a database and a schema, and perhaps a table and the folders of a partition.
	Path []string `json:"path"`
}

func (p LockPart) conflicts(o LockPart) bool {
	shared := min(len(p.Path), len(o.Path))
	return (p.Mode == ExclusiveLock || o.Mode == ExclusiveLock || p.Mode == WriteLock && o.Mode == WriteLock) &&
		slices.Equal(p.Path[:shared], o.Path[:shared])
}

// Blocker returns the first of all locks that this one waits for, or nil if it is held.
func (l *Lock) Blocker(all []*Lock) *Lock {
	for _, other := range all {
		if other.ID < l.ID && slices.ContainsFunc(l.Parts, func(p LockPart) bool { return slices.ContainsFunc(other.Parts, p.conflicts) }) {
			return other
		}
	}
	return nil
}

// LockTable is the locks, while nobody else can change them.
type LockTable struct {
	// Locks are in the order of their IDs.
	Locks []*Lock

	sql     *sql.Tx
	now     time.Time
	timeout time.Duration
	// size counts the bytes of all the locks.
	size int
}

// UseLocks ends the locks whose time has run out, and gives work the rest. Those that it adds or renews last for timeout.
func (s *Store) UseLocks(ctx context.Context, timeout time.Duration, work func(*LockTable) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		t := &LockTable{sql: tx, now: time.Now(), timeout: timeout}
		if _, err := tx.Exec("DELETE FROM locks WHERE expires < $1", t.now.UnixMilli()); err != nil {
			return err
		}
		var id, heartbeat int64
		var body []byte
		err := eachRow(tx, "SELECT id, heartbeat, body FROM locks ORDER BY id", nil, []any{&id, &heartbeat, &body}, func() error {
			l := &Lock{ID: id, Heartbeat: time.UnixMilli(heartbeat)}
			t.Locks, t.size = append(t.Locks, l), t.size+len(body)
			return json.Unmarshal(body, l)
		})
		if err != nil {
			return err
		}
		return work(t)
	})
}

// Add puts a lock at the end of the queue, and gives it an ID that no other has had.
func (t *LockTable) Add(l *Lock) error {
	body, _ := json.Marshal(l) // It holds only text.
	if len(t.Locks) >= maxLocks || t.size+len(body) > maxLockBytes {
		return types.Errorf(types.ProgramLimitExceeded, "there may be %d locks, of %d bytes in all, at most", maxLocks, maxLockBytes)
	}
	if err := t.sql.QueryRow("UPDATE lock_counter SET last_id = last_id + 1 RETURNING last_id").Scan(&l.ID); err != nil {
		return err
	}
	_, err := t.sql.Exec("INSERT INTO locks (id, heartbeat, expires, body) VALUES ($1, $2, $3, $4)",
		l.ID, t.now.UnixMilli(), t.now.Add(t.timeout).UnixMilli(), string(body))
	return err
}

// Renew notes a heartbeat.
func (t *LockTable) Renew(l *Lock) error {
	_, err := t.sql.Exec("UPDATE locks SET heartbeat = $1, expires = $2 WHERE id = $3", t.now.UnixMilli(), t.now.Add(t.timeout).UnixMilli(), l.ID)
	return err
}

// Release ends a lock, or its wait.
func (t *LockTable) Release(l *Lock) error {
	_, err := t.sql.Exec("DELETE FROM locks WHERE id = $1", l.ID)
	return err
}
