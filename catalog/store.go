// Package catalog keeps what users define and the lake's files cannot say: databases, schemas,
// foreign tables, views, functions and roles, with their comments, properties, grants and history.
//
//	Store ─State─▶ State ─Rights─▶ Rights      what there is, and who may use it
//	Store ─Change─▶ Tx ─▶ objects + history    one writer at a time
//	Store ─Partitions, History─▶ pages         what is too large for a State
//
// Any number of processes may share a Store. Readers use a State in memory,
// because names and grants are looked up on every query's path.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dowser/dowser/types"
)

// maxReaders is how many pages of listings are read at once.
const maxReaders = 4

// backend is the database under a Store: SQLite or PostgreSQL.
type backend interface {
	// connect returns a new pool.
	connect(writable bool) (*sql.DB, error)
	// beginRead starts a transaction that sees one moment, and waits for no writer.
	beginRead(context.Context, *sql.DB) (*sql.Tx, error)
	// beginWrite waits until no other process writes.
	beginWrite(context.Context, *sql.DB) (*sql.Tx, error)

	// current reports, without asking the database, that no change after a revision has been acknowledged.
	current(revision int64) bool
	// poll calls refresh, which brings the Store's State up to date.
	poll(refresh func() error) error
	// announce is called before a revision is committed, and settle after. Then current is false for earlier ones in every process.
	announce(revision int64)
	settle()

	close() error
}

// Store is an open catalog. It is safe for concurrent use.
type Store struct {
	backend backend
	dialect *dialect
	// db serves listings. State and changes have a connection each, so that none of the three waits for another.
	db, watcher, writer *sql.DB
	// writing and refreshing are locks that a context can give up on.
	writing, refreshing chan struct{}

	latest atomic.Pointer[State]
	// polls counts the refreshes that have begun. Those who wait for their turn share the outcome of one that began after they came.
	polls atomic.Int64
	// followers, and the error of the last refresh, are guarded by refreshing.
	followers []follower
	failure   error

	// litter wakes the sweeper.
	litter chan struct{}
	close  func() error
}

type follower struct {
	ended func() error
	apply func(*State)
}

// start migrates the catalog and reads it. It closes the backend if it fails.
func start(ctx context.Context, b backend, d *dialect) (*Store, error) {
	s := &Store{backend: b, dialect: d, writing: make(chan struct{}, 1), refreshing: make(chan struct{}, 1), litter: make(chan struct{}, 1)}
	s.latest.Store(&State{})
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var sweeper sync.WaitGroup
	var pools []*sql.DB
	s.close = sync.OnceValue(func() (err error) {
		stop()
		sweeper.Wait()
		for _, pool := range pools {
			err = errors.Join(err, pool.Close())
		}
		return errors.Join(err, b.close())
	})
	for i, size := range []int{maxReaders, 1, 1} {
		pool, err := b.connect(i == 2)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pools = append(pools, pool)
	}
	s.db, s.watcher, s.writer = pools[0], pools[1], pools[2]
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := d.migrate(tx); err != nil {
			return err
		}
		var revision, abandoned int64
		if err := tx.QueryRow("SELECT number, (SELECT count(*) FROM abandoned_sets) FROM revision").Scan(&revision, &abandoned); err != nil {
			return err
		}
		if b.announce(revision); abandoned > 0 {
			s.wakeSweeper()
		}
		return nil
	})
	if err == nil {
		_, err = s.State(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	sweeper.Go(func() { s.sweep(background) })
	return s, nil
}

// State returns the catalog with every change that any process had acknowledged before the call.
// Unless there has been one it seldom asks the database, and it never waits for a writer or a listing.
func (s *Store) State(ctx context.Context) (*State, error) {
	if known := s.latest.Load(); s.backend.current(known.Revision) {
		// A refresh that has just ended may be what made the answer true.
		return s.latest.Load(), nil
	}
	arrival := s.polls.Load()
	if err := acquire(ctx, s.refreshing); err != nil {
		return nil, err
	}
	defer func() { <-s.refreshing }()
	if known := s.latest.Load(); s.backend.current(known.Revision) {
		return known, nil
	}
	if s.polls.CompareAndSwap(arrival, arrival+1) {
		s.failure = storeError(s.backend.poll(func() error { return s.refresh(context.WithoutCancel(ctx)) }))
	}
	if s.failure != nil {
		return nil, s.failure
	}
	return s.latest.Load(), nil
}

// Known returns the latest state that this process has seen.
func (s *Store) Known() *State { return s.latest.Load() }

// refresh is for the holder of refreshing.
func (s *Store) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	known := s.latest.Load()
	var revision int64
	// If this fails the transaction tries again, on a new connection.
	if err := s.watcher.QueryRowContext(ctx, "SELECT number FROM revision").Scan(&revision); err == nil && revision == known.Revision {
		return nil
	}
	tx, err := s.backend.beginRead(ctx, s.watcher)
	if err != nil {
		return err
	}
	next, err := known.advance(tx, s.dialect)
	if err = finish(tx, err); err != nil || next == known {
		return err
	}
	s.followers = slices.DeleteFunc(s.followers, func(f follower) bool { return f.ended() != nil })
	for _, f := range s.followers {
		f.apply(next)
	}
	s.latest.Store(next)
	return nil
}

// Follow gives apply the present state, and until ctx ends each later one before State returns it. Calls never overlap, and must not use the Store.
func (s *Store) Follow(ctx context.Context, apply func(*State)) error {
	if err := acquire(ctx, s.refreshing); err != nil {
		return err
	}
	defer func() { <-s.refreshing }()
	s.followers = append(s.followers, follower{ctx.Err, apply})
	apply(s.latest.Load())
	return nil
}

// Serve notes where the catalog's lake is. It returns the place noted before, if that was another.
func (s *Store) Serve(ctx context.Context, lake string) (former string, err error) {
	lake = strings.ToValidUTF8(lake, "?")
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRow("SELECT lake FROM revision").Scan(&former); err != nil || former == lake {
			former = ""
			return err
		}
		_, err := tx.Exec("UPDATE revision SET lake = $1", lake)
		return err
	})
	return former, err
}

// Close releases the database. It may be called twice.
func (s *Store) Close() error { return s.close() }

// storeError gives a SQLSTATE to an error that has none.
func storeError(err error) error {
	if types.CodeOf(err) == types.InternalError {
		return types.Errorf(types.IOError, "could not access the catalog: %w", err)
	}
	return err
}
