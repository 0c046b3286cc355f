// Package stage gives the engine local copies of the files that it cannot read where they lie.
//
//	plan.Access + planner.Demand ─▶ columns and row groups ─▶ lake or index Stage ─▶ plan.Access of copies
//
// The planner's own plan is left as it is, so EXPLAIN and the checks for changed files speak of the originals.
package stage

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Stage holds the copies for one decision, until Release.
type Stage struct {
	indexes  *index.Repository
	decision *planner.Decision

	mu       sync.Mutex
	staged   map[*plan.Access]*plan.Access
	releases []func()
}

// IndexError is a failure to stage an index, without which the query may yet be run.
type IndexError struct {
	Index *index.Snapshot
	Cause error
}

func (e *IndexError) Error() string { return e.Cause.Error() }

func (e *IndexError) Unwrap() error { return e.Cause }

// New returns a Stage that holds nothing yet.
func New(indexes *index.Repository, d *planner.Decision) *Stage {
	return &Stage{indexes: indexes, decision: d}
}

// Needed reports whether the plan, as it stands, reads anything from copies.
func (s *Stage) Needed() bool {
	for scan, access := range s.decision.Plan.Access {
		if s.copied(scan, access) {
			return true
		}
	}
	return false
}

func (s *Stage) copied(scan *plan.Scan, access *plan.Access) bool {
	return access.Kept == "" && !access.Counted && (s.readsRemoteIndex(access) || scan.Table.Copied(access.SourceFiles()))
}

func (s *Stage) readsRemoteIndex(access *plan.Access) bool {
	return access.Index != nil && access.Found == nil && s.indexes.Remote()
}

// Plan returns the decision's plan in the form in which the part below root can be printed. The seeks there must be settled.
func (s *Stage) Plan(ctx context.Context, root plan.Node) (*plan.Plan, error) {
	original := s.decision.Plan
	if !s.Needed() {
		return original, nil
	}
	// The scans of one table take turns, so that the chunks which they share are fetched once.
	byTable := map[lake.TableName][]*plan.Scan{}
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && s.copied(scan, original.Access[scan]) {
			byTable[scan.Table.Table] = append(byTable[scan.Table.Table], scan)
		}
	})
	workers, inner := errgroup.WithContext(ctx)
	for _, scans := range byTable {
		workers.Go(func() error {
			return types.Guard(func() (err error) {
				for i := 0; i < len(scans) && err == nil; i++ {
					err = s.stage(inner, scans[i], original.Access[scans[i]])
				}
				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	staged := *original
	staged.Access = maps.Clone(original.Access)
	for scan, access := range original.Access {
		if copies := s.known(access); copies != nil {
			staged.Access[scan] = copies
		}
	}
	return &staged, nil
}

func (s *Stage) known(access *plan.Access) *plan.Access {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.staged[access]
}

func (s *Stage) stage(ctx context.Context, scan *plan.Scan, access *plan.Access) error {
	if s.known(access) != nil {
		return nil
	}
	demand, staged := s.decision.Choice(scan).Demand, *access
	workers, ctx := errgroup.WithContext(ctx)
	start := func(work func() error) { workers.Go(func() error { return types.Guard(work) }) }
	start(func() (err error) { staged.Files, err = s.files(ctx, demand, access.Files); return err })
	if s.readsRemoteIndex(access) {
		start(func() (err error) { staged.Index, err = s.index(ctx, demand, access.Index); return err })
	}
	if access.Found != nil {
		start(func() (err error) { staged.Found, err = s.found(ctx, scan, access.Found); return err })
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.staged == nil {
		s.staged = map[*plan.Access]*plan.Access{}
	}
	s.staged[access] = &staged
	return nil
}

// hold keeps what a successful staging has pinned, and returns the error of one that failed.
func (s *Stage) hold(release func(), err error) error {
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.releases = append(s.releases, release)
	}
	return err
}

// Lost reports whether a copy has been removed, as another server's purge does.
func (s *Stage) Lost() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	gone := func(path string) bool { _, err := os.Stat(path); return err != nil }
	for original, access := range s.staged {
		if slices.ContainsFunc(access.SourceFiles(), func(f *lake.File) bool { return f.Copy != nil && gone(f.Copy.Path) }) ||
			access.Index != original.Index && slices.ContainsFunc(access.Index.Files, func(f *index.File) bool { return gone(f.Path) }) {
			return true
		}
	}
	return false
}

// Release unpins the copies. Plan may be called again afterwards.
func (s *Stage) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, release := range s.releases {
		release()
	}
	s.staged, s.releases = nil, nil
}
