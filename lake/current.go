package lake

import (
	"slices"
	"sync"

	"github.com/dowser/dowser/types"
)

// survey is a listing with its tables. It never changes.
type survey struct {
	root   *entry
	tables map[TableName]*table
	// polled are the top-level names below which something may change unreported.
	polled []string
	// loose is set if a change anywhere may turn the lake from many tables into one, or back.
	loose bool
}

func newSurvey(root *entry, lakeName string, known map[TableName]*table) *survey {
	s := &survey{root: root, tables: discover(root, lakeName, known)}
	for _, top := range root.children {
		if top.polled {
			s.polled = append(s.polled, top.name())
		}
		s.loose = s.loose || shapesLake(top.name())
	}
	return s
}

// shapesLake reports whether a top-level name has a say in whether the lake is one table.
func shapesLake(top string) bool {
	return hidden(top) || top == "metadata" || pieceName.MatchString(tableNameOf(top))
}

// news is the latest survey, and what has been reported since. Its lock is never held during a listing.
type news struct {
	mu     sync.RWMutex
	latest *survey
	// waiting is for the next listing, and underway is being listed.
	waiting, underway changes
}

// unaffected returns the latest survey, or nil if something that matters has been reported since.
func (n *news) unaffected(matters func(top string) bool) *survey {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for _, reported := range [...]*changes{&n.waiting, &n.underway} {
		if reported.here {
			return nil
		}
		for top, change := range reported.below {
			if n.latest.loose || matters(top) || change.here && shapesLake(top) {
				return nil
			}
		}
	}
	return n.latest
}

func everything(string) bool { return true }

// Moment is a lake from some time on. Its tables have every file that was
// complete by then, and may have later ones.
type Moment struct {
	lake *Lake
	// root is the inode of the lake's folder. No event tells that a folder or link above it was replaced.
	root uint64
}

// Now returns the present moment, in which any number of names can be looked up for the price of one.
func (l *Lake) Now() Moment {
	// Whoever empties the queue holds the lock until the news has its events.
	if !l.lister.watcher.quiet() {
		l.news.mu.Lock()
		l.lister.watcher.drain(&l.news.waiting)
		l.news.mu.Unlock()
	}
	return Moment{l, inodeOf(l.lister.root, l.lister.local)}
}

// survey returns a survey that is up to date below the top-level names that
// matter. Unless one of those has changed, it neither lists nor waits for a listing.
func (m Moment) survey(matters func(top string) bool) (*survey, error) {
	s := m.lake.news.unaffected(matters)
	if s == nil || !s.root.watched || s.root.err != nil || slices.ContainsFunc(s.polled, matters) || m.root != s.root.version.inode {
		s = m.lake.list(matters)
	}
	if s.root.err != nil {
		return nil, types.AsError(s.root.err)
	}
	return s, nil
}

// list looks at all that has been reported, and at what is unwatched and matters.
func (l *Lake) list(matters func(top string) bool) *survey {
	l.listing.Lock()
	defer l.listing.Unlock()
	n := &l.news
	n.mu.Lock()
	n.underway, n.waiting = n.waiting, changes{}
	n.mu.Unlock()

	s := n.latest
	if root := l.lister.refresh(s.root, n.underway, matters); root != s.root {
		s = newSurvey(root, l.name, s.tables)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.latest, n.underway = s, changes{}
	return s
}

// doubt has a path, relative to the lake, looked at again by the next call.
func (l *Lake) doubt(path string) {
	l.news.mu.Lock()
	defer l.news.mu.Unlock()
	l.news.waiting.mark(path)
}
