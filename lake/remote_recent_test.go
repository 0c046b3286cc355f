package lake

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestRecentAsksOnceForAllWhoWait(t *testing.T) {
	for _, failure := range []error{nil, errors.New("down")} {
		synctest.Test(t, func(t *testing.T) {
			var recent Recent[int]
			asked := 0
			ask := func() (int, error) { asked++; time.Sleep(time.Second); return asked, failure }
			var callers sync.WaitGroup
			for i := range 5 {
				since := time.Now()
				callers.Go(func() {
					// All but the first come after the first question was begun, so its answer is too old for them.
					if got, err := recent.Since(t.Context(), since, ask); !errors.Is(err, failure) || err == nil && got != min(i+1, 2) {
						t.Errorf("caller %d got %d, %v", i, got, err)
					}
				})
				time.Sleep(time.Millisecond)
			}
			if callers.Wait(); asked != 2 {
				t.Errorf("asked %d times", asked)
			}
		})
	}
}

func TestRecentKeepsNothingOfACanceledCaller(t *testing.T) {
	var recent Recent[string]
	longAgo := time.Now().Add(-time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := recent.Since(ctx, longAgo, func() (string, error) { cancel(); return "half", nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	for _, answer := range []string{"whole", "later"} {
		if got, err := recent.Since(t.Context(), longAgo, func() (string, error) { return answer, nil }); got != "whole" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
