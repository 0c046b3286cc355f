package lake

import (
	"context"
	"slices"
	"sync"

	"github.com/dowser/dowser/types"
)

// localTracker is the tracker of a local folder.
type localTracker struct {
	// listing is held by whoever uses lister to make the next survey.
	listing sync.Mutex
	lister  lister
	find    finder
	news    news
}

// news is the latest survey, and what has been reported since. Its lock is never held during a listing.
type news struct {
	mu     sync.RWMutex
	latest *survey
	// waiting is for the next listing, and underway is being listed.
	waiting, underway changes
}

// unaffected returns the latest survey, or nil if something within the scope has been reported since.
func (n *news) unaffected(within scope) *survey {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for _, reported := range [...]*changes{&n.waiting, &n.underway} {
		if reported.here {
			return nil
		}
		for top, change := range reported.below {
			if n.latest.loose || within.covers(top) || change.here && shapesLake(top) {
				return nil
			}
		}
	}
	return n.latest
}

// mark takes in the watcher's events, and returns the inode of the folder.
// No event tells that a folder or link above it was replaced.
func (t *localTracker) mark() uint64 {
	// Whoever empties the queue holds the lock until the news has its events.
	if !t.lister.watcher.quiet() {
		t.news.mu.Lock()
		t.lister.watcher.drain(&t.news.waiting)
		t.news.mu.Unlock()
	}
	return inodeOf(t.lister.root, t.lister.local)
}

// survey neither lists nor waits for a listing, unless something within the scope has changed.
func (t *localTracker) survey(ctx context.Context, inode uint64, within scope) (*survey, error) {
	s := t.news.unaffected(within)
	if s == nil || !s.root.watched || s.root.err != nil || slices.ContainsFunc(s.polled, within.covers) || inode != s.root.version.inode {
		s = t.list(ctx, within)
	}
	if s.root.err != nil {
		return nil, types.AsError(s.root.err)
	}
	return s, nil
}

// list looks at all that has been reported, and at what is unwatched within the scope.
func (t *localTracker) list(ctx context.Context, within scope) *survey {
	t.listing.Lock()
	defer t.listing.Unlock()
	n := &t.news
	n.mu.Lock()
	n.underway, n.waiting = n.waiting, changes{}
	n.mu.Unlock()

	s := n.latest
	if root := t.lister.refresh(s.root, n.underway, within); root != s.root {
		s = newSurvey(ctx, root, t.find, s.tables)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.latest, n.underway = s, changes{}
	return s
}

func (t *localTracker) doubt(path string) {
	t.news.mu.Lock()
	defer t.news.mu.Unlock()
	t.news.waiting.mark(path)
}

func (t *localTracker) close() error { return t.lister.watcher.close() }
