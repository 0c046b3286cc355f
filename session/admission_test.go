package session

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestHeavyQueriesGoInTheOrderOfTheirComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue(1)
		var order []string
		arrive := func(ctx context.Context, name string, cost float64) {
			go func() {
				if leave, err := queue.enter(ctx, cost); err == nil {
					order = append(order, name)
					leave()
				}
			}()
			synctest.Wait()
		}
		leave, _ := queue.enter(t.Context(), heavyCost)
		ctx, cancel := context.WithCancel(t.Context())
		arrive(t.Context(), "first", 1e9)
		arrive(ctx, "canceled", heavyCost)
		arrive(t.Context(), "second", heavyCost)
		arrive(t.Context(), "light", heavyCost-1)
		cancel()
		synctest.Wait()
		leave()
		synctest.Wait()
		if want := []string{"light", "first", "second"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}
