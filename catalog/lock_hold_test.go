package catalog

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestHoldingWaitsForAClientAndNoticesALostLock(t *testing.T) {
	s := newPlace(t).open()
	lock := func() *Lock {
		return &Lock{Parts: []LockPart{{Mode: ExclusiveLock, Path: []string{"lake", "public", "t"}}}}
	}
	use := func(do func(*LockTable, *Lock) error, l *Lock) {
		check(t, s.UseLocks(t.Context(), time.Minute, func(locks *LockTable) error { return do(locks, l) }))
	}
	client, own := lock(), lock()
	use((*LockTable).Add, client)
	brief, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if err := s.Holding(brief, own, func(context.Context) error { return nil }); err == nil || brief.Err() == nil {
		t.Errorf("behind a client's lock: %v", err)
	}
	use((*LockTable).Release, client)

	var held [2]bool
	check(t, s.Holding(t.Context(), own, func(context.Context) error {
		for i := range held {
			change(t, s, func(tx *Tx) (err error) {
				held[i], err = tx.Holds(own)
				return err
			})
			use((*LockTable).Release, own)
		}
		return nil
	}))
	if held != [2]bool{true, false} {
		t.Errorf("held before and after its end: %v", held)
	}
	failure := errors.New("failed")
	if err := s.Holding(t.Context(), own, func(context.Context) error { return failure }); !errors.Is(err, failure) || count(t, s, "locks") != 0 {
		t.Errorf("got %v, and %d locks are left", err, count(t, s, "locks"))
	}
}
