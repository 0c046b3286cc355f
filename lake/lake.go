// Package lake finds the tables in a folder and freezes each as a Snapshot.
//
//	watcher ─▶ listing ─▶ discovery ─▶ table format ─▶ Snapshot
//	what changed   files     which tables    columns, files, bounds
//
// The listing is an immutable tree in which an unchanged folder keeps its
// pointer, so each later step is repeated only for what changed. Before every
// answer the watcher's queue is drained: a caller sees each file that was
// complete before the call, at the price of two system calls when nothing
// happened. What cannot be watched is looked at again instead.
//
// The package also holds Store, the door through which Dowser writes.
package lake

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/types"
)

// DefaultSchema holds the tables that lie directly in the lake.
const DefaultSchema = "public"

// ErrNoTable is the cause when the lake has no table of a name.
var ErrNoTable = errors.New("does not exist")

// maxAttempts bounds how often a table is listed again because a file went
// away between the listing and the reading of its footer.
const maxAttempts = 5

// Options adjusts a Lake.
type Options struct {
	// Allow names further folders into which symbolic links may lead.
	Allow []string
	// Cache holds the local copies of what the engine cannot read where it lies.
	Cache *cache.Cache
}

// Problem is something in the lake that cannot be read.
type Problem struct {
	// Path is relative to the lake.
	Path string
	// Table is the table that is affected, or the zero value.
	Table   TableName
	Code    types.Code
	Message string
}

// Lake is a local folder of tables. It is safe for concurrent use.
type Lake struct {
	name string // of the table, if the lake is one
	now  func() time.Time

	// listing is held by whoever uses lister to make the next survey.
	listing sync.Mutex
	lister  *lister
	news    news
}

// Open opens the lake at root, which is a folder or a single Parquet file.
func Open(root string, opts Options) (*Lake, error) {
	return open(root, opts, newWatcher())
}

func open(root string, opts Options, w *watcher) (*Lake, error) {
	lister, err := newLister(root, opts.Allow, w)
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	l := &Lake{name: tableNameOf(cmp.Or(lister.only, filepath.Base(lister.root))), now: time.Now, lister: lister}
	l.news.latest = &survey{root: &entry{}}
	if _, err := l.Now().survey(everything); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return l, nil
}

// Close stops watching the lake.
func (l *Lake) Close() error { return l.lister.watcher.close() }

// Snapshot returns a table as it is now. If there is none of that name, the
// error wraps ErrNoTable.
func (l *Lake) Snapshot(ctx context.Context, name TableName) (*Snapshot, error) {
	table, err := l.Now().Snapshot(ctx, name)
	if errors.Is(err, ErrNoTable) {
		return nil, types.Errorf(types.UndefinedTable, "relation %q %w", name.Schema+"."+name.Name, err)
	}
	return table, err
}

// Snapshot is Lake.Snapshot, as of the moment or later. It returns ErrNoTable
// bare, since every statement meets that on its way along the search path.
func (m Moment) Snapshot(ctx context.Context, name TableName) (*Snapshot, error) {
	l := m.lake
	concerns := func(top string) bool {
		return top == name.Schema || tableNameOf(top) == name.Name || name.Name == l.name
	}
	for attempt := 1; ; attempt++ {
		present, err := m.survey(concerns)
		if err != nil {
			return nil, err
		}
		t, ok := present.tables[name]
		if !ok {
			return nil, ErrNoTable
		}
		read, err := l.read(ctx, t)
		switch {
		case err != nil:
			return nil, err
		case len(read.faults) == 0:
			return read.snapshot, nil
		case attempt == maxAttempts || !read.lostFile():
			return nil, types.AsError(read.faults[0].err)
		}
		m = l.Now()
	}
}

// Tables returns the names of all tables, sorted. It includes those whose
// Snapshot would fail.
func (l *Lake) Tables(context.Context) ([]TableName, error) {
	present, err := l.Now().survey(everything)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Keys(present.tables), func(a, b TableName) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	}), nil
}

// Problems reads every table, and returns what could not be read, sorted by path.
func (l *Lake) Problems(ctx context.Context) ([]Problem, error) {
	present, err := l.Now().survey(everything)
	if err != nil {
		return nil, err
	}
	var problems []Problem
	owners := map[*entry]TableName{}
	for name, t := range present.tables {
		read, err := l.read(ctx, t)
		if err != nil {
			return nil, err
		}
		for _, f := range slices.Concat(read.faults, read.leftOut) {
			problems = append(problems, Problem{Path: f.path, Table: name, Code: f.err.Code, Message: f.err.Message})
		}
		for e := range t.source.walk {
			owners[e] = name
		}
	}
	for e := range present.root.walk {
		if e.kind == foreignFile {
			problems = append(problems, Problem{
				Path: e.path, Table: owners[e], Code: types.FeatureNotSupported,
				Message: "file is ignored: only files with the extension .parquet, or none, are read",
			})
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return problems, nil
}

// table is a table as discovery found it.
type table struct {
	name   TableName
	source *entry
	// rival is another file or folder that claims the same name.
	rival *entry
	// memo is handed on to later tables of the same name.
	memo *memo
	// settled is its reading, once there is one that does not expire.
	settled atomic.Pointer[reading]
}

// memo keeps the last reading of a table. Whoever reads the table holds turn,
// so that one table's footers delay no other table.
type memo struct {
	turn chan struct{}
	of   *table
	last *reading
}

// reading is what a table format makes of a table's files.
type reading struct {
	// snapshot is nil if there are faults.
	snapshot *Snapshot
	faults   []fault
	// leftOut are the files behind the snapshot's warnings.
	leftOut []fault
	// expires is when the reading may change though no file does. Zero is never.
	expires time.Time
}

// fault is an error about a path that is relative to the lake.
type fault struct {
	path string
	err  *types.Error
}

func (r *reading) fail(path string, err *types.Error) {
	r.faults = append(r.faults, fault{path, err})
}

func (r *reading) expireBy(t time.Time) {
	if r.expires.IsZero() || t.Before(r.expires) {
		r.expires = t
	}
}

func (r *reading) lostFile() bool {
	return slices.ContainsFunc(r.faults, func(f fault) bool { return errors.Is(f.err, fs.ErrNotExist) })
}

// read returns the reading of a table. It fails only when ctx ends.
func (l *Lake) read(ctx context.Context, t *table) (*reading, error) {
	if read := t.settled.Load(); read != nil {
		return read, nil
	}
	m := t.memo
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if m.of == t && (m.last.expires.IsZero() || l.now().Before(m.last.expires)) {
		return m.last, nil
	}
	read := refuse(t)
	if read == nil {
		read = readParquetTable(ctx, t, l.now())
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if read.snapshot != nil {
		read.snapshot.doubt = l.doubt
		if m.last != nil && m.last.snapshot != nil && m.last.snapshot.same(read.snapshot) {
			read.snapshot = m.last.snapshot
		}
	}
	m.of, m.last = t, read
	if read.expires.IsZero() {
		t.settled.Store(read)
	}
	return read, nil
}
