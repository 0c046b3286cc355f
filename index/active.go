package index

import (
	"context"
	"path"
	"time"

	"github.com/dowser/dowser/types"
)

// With more than manyDropped dropped indexes, Active looks at them only once in a surveyInterval.
const (
	manyDropped    = 16
	surveyInterval = time.Second
)

// activeSet is an answer of Active, and the watch's epoch from before it was read.
type activeSet struct {
	epoch    uint64
	usable   []*Snapshot
	warnings []*types.Error
}

func newActiveSet(heads []*head) *activeSet {
	set := &activeSet{}
	for _, h := range heads {
		if h.snapshot != nil {
			set.usable = append(set.usable, h.snapshot)
		} else if h.problem != nil && h.entry.stable() != Deleted {
			set.warnings = append(set.warnings, unusable(h.definition.Name, h.problem))
		}
	}
	return set
}

// Active returns the indexes that queries may use, with every commit made
// before the call, and a warning for each index that cannot be read. Among many
// dropped indexes, one that another process restores may be left out for a second.
// Callers share the lists and must not change them.
func (r *Repository) Active(ctx context.Context) ([]*Snapshot, []*types.Error, error) {
	if r.news != nil {
		return r.ActiveSince(ctx, time.Now())
	}
	last := r.surveyed.Load()
	due := last == nil || time.Since(*last) > surveyInterval
	if due {
		r.surveyed.Store(new(time.Now()))
	}
	var epoch uint64
	if r.watch != nil {
		epoch = r.watch.Epoch()
		if set := r.active.Load(); set != nil && set.epoch == epoch && !due {
			return set.usable, set.warnings, nil
		}
	}
	heads, err := r.headsOf(ctx, due)
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if err != nil {
		r.active.Store(nil)
		return nil, []*types.Error{types.AsError(err)}, nil
	}
	set := newActiveSet(heads)
	set.epoch = epoch
	if r.watched(heads) {
		r.active.Store(set)
	} else {
		r.active.Store(nil)
	}
	return set.usable, set.warnings, nil
}

// watched has the folders that the heads were read from watched, and reports
// whether the heads are current for as long as the watch's epoch stays.
func (r *Repository) watched(heads []*head) bool {
	if r.watch == nil {
		return false
	}
	all := r.watch.Add(".")
	for _, h := range heads {
		all = r.watchFolder(path.Dir(entryKey(h.id, 0))) && all
		for _, witness := range h.witnesses {
			all = r.watchFolder(path.Dir(witness.Key)) && all
		}
		// A failure of storage may pass without an event.
		all = all && types.CodeOf(h.problem) != types.IOError
	}
	return all
}

func (r *Repository) watchFolder(folder string) bool {
	if folder == "." {
		return true
	}
	parents := r.watchFolder(path.Dir(folder))
	return r.watch.Add(folder) && parents
}
