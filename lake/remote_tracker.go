package lake

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// remoteTracker is the tracker of a prefix or a single object. Nothing reports changes there, so it
// lists again for each survey, but only the table that is asked for, and once for all who ask together.
//
// A name that it does not know costs no request, since every statement meets such names on its
// search path. It learns new ones from a survey of names.
type remoteTracker struct {
	volume  *remoteVolume
	address string
	find    finder
	started time.Time
	// whole is the last survey of everything, and names that of the tables' names.
	whole, names Recent[*survey]

	// parts holds, by the path of a table, the survey that was made from its last listing.
	// latest may come to have an older one, from a wider listing that took longer.
	mu    sync.Mutex
	parts map[string]*Recent[*survey]

	// grafting is held by whoever replaces latest.
	grafting sync.Mutex
	latest   atomic.Pointer[survey]
}

func (v *remoteVolume) track(address string, find finder) (tracker, error) {
	t := &remoteTracker{volume: v, address: address, find: find, started: time.Now(), parts: map[string]*Recent[*survey]{}}
	t.latest.Store(&survey{})
	return t, nil
}

func (t *remoteTracker) mark() uint64 { return uint64(time.Since(t.started)) }

// doubt has nothing to do, since no listing serves a later mark.
func (*remoteTracker) doubt(string) {}

func (*remoteTracker) close() error { return nil }

func (t *remoteTracker) survey(ctx context.Context, mark uint64, within scope) (*survey, error) {
	since, last := t.started.Add(time.Duration(mark)), t.latest.Load()
	known := last.tables[within.table]
	switch {
	case within == scope{}, known != nil && known.source == last.root:
		return t.whole.Since(ctx, since, func() (*survey, error) { return t.listAll(ctx, false) })
	case known == nil:
		return last, nil
	case known.rival != nil || known.source.kind == unreadable:
		return t.listAll(ctx, true) // Neither can be read, so only its name matters.
	}
	return t.part(known.source.path).Since(ctx, since, func() (*survey, error) { return t.listPart(ctx, known.source) })
}

func (t *remoteTracker) part(path string) *Recent[*survey] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.parts[path] == nil {
		t.parts[path] = &Recent[*survey]{}
	}
	return t.parts[path]
}

func (t *remoteTracker) listAll(ctx context.Context, namesOnly bool) (*survey, error) {
	last := t.latest.Load()
	root, err := t.volume.lookAtTop(ctx, t.address, last, namesOnly)
	if err != nil {
		return nil, err
	}
	s := t.adopt(ctx, ".", root)
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.parts, func(path string, _ *Recent[*survey]) bool { return root.at(join(root.abs, path)) == nil })
	return s, nil
}

// listPart lists the file or folder of one table.
func (t *remoteTracker) listPart(ctx context.Context, source *entry) (*survey, error) {
	last := t.latest.Load()
	l, err := t.volume.newLister(last.root.abs, last)
	if err != nil {
		return nil, err
	}
	look := l.lookAtFile
	if source.kind == folder {
		look = l.lookAtFolder
	}
	e, err := look(ctx, source.path, last.root.at(source.abs))
	if err != nil {
		return nil, err
	}
	return t.adopt(ctx, source.path, e), nil
}

// adopt returns the survey in which the entry at a path is e, which is nil if it has gone.
// A listing of everything also has unsure guesses made again.
func (t *remoteTracker) adopt(ctx context.Context, path string, e *entry) *survey {
	stands := func(s *survey, root *entry) bool { return root == s.root && (!s.unsure || path != ".") }
	if last := t.latest.Load(); stands(last, graft(last.root, path, e)) {
		return last
	}
	t.grafting.Lock()
	defer t.grafting.Unlock()
	s := t.latest.Load()
	if root := graft(s.root, path, e); !stands(s, root) {
		s = newSurvey(ctx, root, t.find, s.tables)
		t.latest.Store(s)
	}
	return s
}

// graft returns a folder with e, or nothing, at a path below it.
func graft(parent *entry, path string, e *entry) *entry {
	if path == "." {
		return e
	}
	name, rest, deeper := strings.Cut(path, "/")
	old := parent.child(name)
	if deeper {
		above := old
		if above == nil || above.kind != folder {
			above = parent.newChild(name, folder)
		}
		if e = graft(above, rest, e); len(e.children) == 0 {
			e = nil
		}
	}
	if e == old {
		return parent
	}
	children := slices.DeleteFunc(slices.Clone(parent.children), func(c *entry) bool { return c == old })
	return (&entry{kind: folder, path: parent.path, abs: parent.abs, volume: parent.volume}).holding(append(children, e), nil)
}

// surveyNames returns a survey that has every table's name, but on a bucket may lack its newest files.
func (l *Lake) surveyNames(ctx context.Context) (*survey, error) {
	if t, remote := l.tracker.(*remoteTracker); remote {
		return t.names.Since(ctx, time.Now(), func() (*survey, error) { return t.listAll(ctx, true) })
	}
	return l.survey(ctx)
}

// Staleness returns how old a listing of a table may be, and whether the table is known to lie on a bucket.
func (l *Lake) Staleness(name TableName) (_ time.Duration, remote bool) {
	if d := l.declarations.named(name); d != nil {
		return d.staleness, IsURL(d.address) || d.unlisted != nil
	}
	t, remote := l.tracker.(*remoteTracker)
	return 0, remote && t.latest.Load().tables[name] != nil
}

// Latest is Snapshot for a command, which must see every file whatever the table's max_staleness.
func (l *Lake) Latest(ctx context.Context, name TableName) (*Snapshot, error) {
	if d := l.declarations.named(name); d != nil && d.staleness > 0 {
		if d.recent.Store(nil); d.unlisted != nil {
			d.unlisted.memo.doubts.Add(1)
		}
	}
	return l.Snapshot(ctx, name)
}

// Remote reports whether the lake itself lies on a bucket.
func (l *Lake) Remote() bool { return IsURL(l.top) }
