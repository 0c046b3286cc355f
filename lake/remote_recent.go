package lake

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Recent holds the answer to a question that takes requests, and asks it once for all who wait.
// Its zero value is ready, and it is safe for concurrent use.
type Recent[T any] struct {
	once sync.Once
	// turn is held by whoever asks.
	turn chan struct{}
	last atomic.Pointer[answer[T]]
	// failure is why the question that was begun at failed has no answer.
	failure error
	failed  time.Time
}

type answer[T any] struct {
	value T
	asked time.Time
}

// Last returns the latest answer, or the zero value.
func (r *Recent[T]) Last() (value T) {
	if last := r.last.Load(); last != nil {
		return last.value
	}
	return value
}

// Since returns the answer to a question that was begun after a time, and calls ask if there is none.
func (r *Recent[T]) Since(ctx context.Context, since time.Time, ask func() (T, error)) (none T, _ error) {
	if last := r.last.Load(); last != nil && last.asked.After(since) {
		return last.value, nil
	}
	arrived := time.Now()
	r.once.Do(func() { r.turn = make(chan struct{}, 1) })
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if last := r.last.Load(); last != nil && last.asked.After(since) {
		return last.value, nil
	}
	// Those who queued for a store that is down do not each wait for it in turn.
	if r.failed.After(arrived) {
		return none, r.failure
	}
	asked := time.Now()
	value, err := ask()
	switch {
	case ctx.Err() != nil:
		return none, ctx.Err()
	case err != nil:
		r.failure, r.failed = err, asked
		return none, err
	}
	r.last.Store(&answer[T]{value, asked})
	return value, nil
}
