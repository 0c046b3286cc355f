package jobs

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/dowser/dowser/index"
)

func TestHistoryIsBoundedAndKeepsRunningJobs(t *testing.T) {
	r := &Runner{}
	_, running, _ := r.begin(t.Context(), index.Status{}, Task{}, "ann", "")
	for i := range 4 * maxHistory {
		_, j, _ := r.begin(t.Context(), index.Status{}, Task{}, "ann", "")
		r.end(j, nil, i%2 == 1)
	}
	all := r.Jobs()
	if len(all) != maxHistory || all[0].ID != running.ID || all[len(all)-1].ID != r.lastID {
		t.Errorf("got %d jobs, from %d to %d", len(all), all[0].ID, all[len(all)-1].ID)
	}
}

func TestPauseWaitsForQueriesButNotForEver(t *testing.T) {
	j, seenWaiting := &job{}, false
	r := &Runner{cfg: Config{Settle: 10 * time.Millisecond, Busy: func() bool {
		seenWaiting = seenWaiting || j.State == Waiting
		return true
	}}}
	if err := r.pauser(j)(t.Context()); err != nil || !seenWaiting || j.State != Running {
		t.Errorf("got %v, waited: %v, state %s", err, seenWaiting, j.State)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errDisplaced)
	r.cfg.Settle = time.Hour
	if err := r.pauser(j)(ctx); !errors.Is(err, errDisplaced) {
		t.Errorf("got %v, want the cause of the cancellation", err)
	}
}

func TestReadOnlyIndexesAreLeftAlone(t *testing.T) {
	rounds := make(chan struct{}, 1)
	// With no store, any work would panic.
	r := Start(Config{Indexes: &index.Repository{}, Settle: time.Millisecond, Writable: func() bool {
		select {
		case rounds <- struct{}{}:
		default:
		}
		return false
	}})
	<-rounds
	<-rounds
	if r.Close(); len(r.Jobs()) > 0 {
		t.Errorf("got jobs %v", r.Jobs())
	}
}
