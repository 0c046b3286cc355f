package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

const (
	// probePuts is how often a key must be taken to show that the store is at fault, and not a sweep that removed the object.
	probePuts = 5
	// refusalMemory is how long a store that failed the probe counts as not Writable.
	refusalMemory = 10 * time.Minute
)

// permit is what is known of a store's writes.
type permit struct {
	granted atomic.Bool
	// refused is when the store last denied the probe, or failed it.
	refused atomic.Pointer[time.Time]
}

// Writable is false for some minutes after the store has turned out to be read-only or unsafe. It sends no request.
func (s *Store) Writable() bool {
	refused := s.permit.refused.Load()
	return s.permit.granted.Load() || refused == nil || time.Since(*refused) > refusalMemory
}

// mayWrite probes the store, until it has passed once.
func (s *Store) mayWrite(ctx context.Context) error {
	if s.permit.granted.Load() {
		return nil
	}
	err := s.probe(ctx)
	switch types.CodeOf(err) {
	case types.Success:
		s.permit.granted.Store(true)
	case types.InsufficientPrivilege, types.FeatureNotSupported:
		s.permit.refused.Store(new(time.Now()))
	}
	return err
}

// probe writes a new key until a writer loses, as the second should.
func (s *Store) probe(ctx context.Context) error {
	key := lake.ProbePrefix + rand.Text()
	if err := s.newWriter(ctx, key).Commit(); err != nil {
		return err
	}
	defer func() { _ = s.Delete(context.WithoutCancel(ctx), key) }() // Or else a sweep will.
	for range probePuts - 1 {
		if err := s.newWriter(ctx, key).Commit(); errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return s.unconditional()
}

// tryWriting puts and removes an empty object, and returns the store's own error.
func (s *Store) tryWriting(ctx context.Context) error {
	key := lake.ProbePrefix + rand.Text()
	err := s.newWriter(ctx, key).claim(ctx)
	if err == nil {
		_ = s.Delete(ctx, key) // As in probe.
	}
	return err
}

func (s *Store) unconditional() error {
	return types.Errorf(types.FeatureNotSupported,
		"will not write to %s: the store does not honor If-None-Match, so two writers could both commit", s.Path("")).
		WithHint("Keep indexes in a folder or another store, with --indexes.")
}
