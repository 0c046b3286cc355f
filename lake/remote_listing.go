package lake

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	// folderListers is how many folders in one are listed at once.
	folderListers = 16
	// fewPieces is how many folders named like pieces are worth a request each. More are listed together.
	fewPieces = 8
)

// remoteLister makes the entries below one prefix with few requests. It lists a plain table in one
// go, and of a table with a log only the log. Its paths, and the keys of its bucket, start from top.
type remoteLister struct {
	volume *remoteVolume
	bucket Bucket
	top    string
	// tables are the sources of those in the last survey.
	tables map[*entry]bool
	// namesOnly spares the tables whose names no new file could change.
	namesOnly bool
}

func (v *remoteVolume) newLister(top string, last *survey) (*remoteLister, error) {
	bucket, err := v.openBucket(top)
	l := &remoteLister{volume: v, bucket: bucket, top: top, tables: make(map[*entry]bool, len(last.tables))}
	for _, t := range last.tables {
		l.tables[t.source] = true
	}
	return l, err
}

// lookAtTop returns the listing of an address. That of a single object is its folder, with nothing else in it.
func (v *remoteVolume) lookAtTop(ctx context.Context, address string, last *survey, namesOnly bool) (*entry, error) {
	inFolder := func() (*entry, error) {
		l, err := v.newLister(address, last)
		if err != nil {
			return nil, err
		}
		l.namesOnly = namesOnly
		return l.lookAtFolder(ctx, ".", last.rootAt(address))
	}
	alone := func() (*entry, error) {
		if strings.Count(address, "/") < len("///") { // It is a bucket.
			return nil, nil
		}
		l, err := v.newLister(parentOf(address), last)
		if err != nil {
			return nil, err
		}
		old := last.rootAt(l.top)
		file, err := l.lookAtFile(ctx, path.Base(address), childOf(old, path.Base(address)))
		if file == nil {
			return nil, err
		}
		return l.folderAt(".").holding([]*entry{file}, old), nil
	}
	ways := []func() (*entry, error){inFolder, alone}
	if last.root != nil && last.root.abs != address {
		slices.Reverse(ways)
	}
	for _, way := range ways {
		if root, err := way(); root != nil || err != nil {
			return root, err
		}
	}
	return (&entry{kind: folder, path: ".", abs: address, volume: v}).holding(nil, last.rootAt(address)), nil
}

func (s *survey) rootAt(address string) *entry {
	if s.root == nil || s.root.abs != address {
		return nil
	}
	return s.root
}

// lookAtFile returns the entry of an object, or nil if there is none.
func (l *remoteLister) lookAtFile(ctx context.Context, key string, old *entry) (*entry, error) {
	object, err := l.bucket.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.file(ctx, l.folderAt(path.Dir(key)), path.Base(key), object, old), ctx.Err()
}

// lookAtFolder returns the entry of a folder, or nil if it is empty.
func (l *remoteLister) lookAtFolder(ctx context.Context, at string, old *entry) (*entry, error) {
	if old != nil && old.kind != folder {
		old = nil
	}
	if l.namesOnly && at != "." && l.tables[old] && surelyTable(old) {
		return old, nil
	}
	if old != nil && isGoverned(old) {
		if e, err := l.lookAtLog(ctx, at, old); e != nil || err != nil {
			return e, err
		}
		old = nil
	}
	if l.tables[old] {
		return l.lookBelow(ctx, at, old, false)
	}
	// Most folders fit one page. The top is not tried so, since it holds the indexes too.
	if at != "." && (old == nil || old.visit(func(e *entry) bool { return !l.tables[e] })) {
		if e, err := l.lookBelow(ctx, at, old, true); !errors.Is(err, errPartial) {
			return e, err
		}
	}
	if old == nil {
		if e, err := l.lookAtLog(ctx, at, nil); e != nil || err != nil {
			return e, err
		}
	}
	return l.lookInside(ctx, at, old)
}

// surelyTable reports whether a table's folder could not turn into a schema by gaining a file.
func surelyTable(e *entry) bool {
	return isGoverned(e) || e.child(jobMarker) != nil || slices.ContainsFunc(e.children, isPiece)
}

var errPartial = errors.New("the folder has more objects than were listed")

// lookBelow lists all objects below a folder together. It fails with errPartial if onePage is too little.
func (l *remoteLister) lookBelow(ctx context.Context, at string, old *entry, onePage bool) (*entry, error) {
	found, err := l.bucket.Scan(ctx, at, Reach{Deep: true, OnePage: onePage})
	if err != nil {
		return nil, err
	} else if found.Partial {
		return nil, errPartial
	}
	return l.build(ctx, l.folderAt(at), found.Objects, nil, old), ctx.Err()
}

// lookInside lists a folder that may hold tables, and then each folder in it.
func (l *remoteLister) lookInside(ctx context.Context, at string, old *entry) (*entry, error) {
	found, err := l.bucket.Scan(ctx, at, Reach{})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(found.Folders, isLog) {
		if e, err := l.lookAtLog(ctx, at, nil); e != nil || err != nil {
			return e, err
		}
	}
	e := l.folderAt(at)
	if slices.Contains(found.Folders, "") {
		return l.lookBelow(ctx, at, old, false) // No path leads into such a folder.
	}
	names := slices.DeleteFunc(found.Folders, func(name string) bool { return hidden(name) || l.volume.roots.hides(join(e.abs, name)) })
	pieces := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pieceName.MatchString(name) || l.tables[childOf(old, name)] })
	if len(pieces) > fewPieces && 2*len(pieces) > len(names) {
		return l.lookBelow(ctx, at, old, false)
	}
	folders := make([]*entry, len(names))
	listers, listing := errgroup.WithContext(ctx)
	listers.SetLimit(folderListers)
	for i, name := range names {
		listers.Go(func() (err error) {
			folders[i], err = l.lookAtFolder(listing, path.Join(at, name), childOf(old, name))
			if errors.Is(err, fs.ErrPermission) { // A policy may keep some tables from this server.
				folders[i], err = e.newChild(name, folder).refused(accessError(path.Join(at, name), err)).or(childOf(old, name)), nil
			}
			return err
		})
	}
	if err := listers.Wait(); err != nil {
		return nil, err
	}
	return l.build(ctx, e, found.Objects, folders, old), ctx.Err()
}
