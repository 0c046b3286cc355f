package service

import (
	"context"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// Status is how a rule stands.
type Status struct {
	*catalog.Rule
	Table    *catalog.Table
	Progress catalog.Progress
	// Problem is why the rule cannot run, or nil.
	Problem *types.Error
	// Next is when it will run unasked. If that is not known, it is zero and Awaited may say what the rule waits for.
	Next    time.Time
	Awaited string
}

// Status reads the table of a rule in a state.
func (s *Service) Status(ctx context.Context, state *catalog.State, rule *catalog.Rule) (Status, error) {
	p, now, err := s.cfg.Catalog.Progress(ctx, rule.ID)
	if err != nil {
		return Status{}, err
	}
	status := Status{Rule: rule, Table: state.TableOf(rule), Progress: p}
	var v verdict
	table, err := s.openFor(ctx, state, rule, p.Baseline)
	if err == nil {
		v, err = weigh(rule, table, p.Baseline, now)
	}
	switch {
	case err != nil:
		status.Problem = types.AsError(err)
	case rule.Paused:
	case v.reason == "" && rule.Trigger.Interval == 0:
		status.Awaited = v.awaited
	default:
		if status.Next = s.earliest(rule, p); status.Next.Before(now) {
			status.Next = now
		}
	}
	return status, ctx.Err()
}
