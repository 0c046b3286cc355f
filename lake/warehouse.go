package lake

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/dowser/dowser/types"
)

// Other engines expect their metastore to make, move and remove the folders of its tables. Nothing else in Dowser does.

// trashName is that of the folder, at the top of an allowed root, which takes what is discarded.
const trashName = "_trash"

// Address returns the absolute path or the URL of a location.
func (l *Lake) Address(location string) string { return addressOf(l.top, location) }

// Manageable reports whether a place lies inside an allowed root, and holds no root, state or index folder.
func (l *Lake) Manageable(place Place) bool {
	r := l.roots
	_, err := r.reach(string(place))
	return err == nil && !slices.ContainsFunc(slices.Concat(r.allowed, r.private, []string{realAddress(r.lake)}), func(root string) bool {
		return within(root, string(place))
	})
}

// InFoundTable reports whether a place is part of a table that the lake's folders define.
func (l *Lake) InFoundTable(ctx context.Context, place Place) (bool, error) {
	home := cmp.Or(l.home, l)
	present, err := home.survey(ctx)
	if err != nil {
		return false, err
	}
	for _, t := range home.ownTables(present) {
		if place.Within(Place(realAddress(t.source.abs))) {
			return true, nil
		}
	}
	return false, nil
}

// IsEmpty reports whether a Manageable place holds nothing, or does not exist.
func (l *Lake) IsEmpty(ctx context.Context, place Place) bool {
	if !l.Manageable(place) {
		return false
	}
	if IsURL(string(place)) {
		bucket, err := l.options.OpenBucket(string(place))
		if err != nil {
			return false
		}
		found, err := bucket.Scan(ctx, "", Reach{OnePage: true})
		return err == nil && len(found.Objects)+len(found.Folders) == 0
	}
	folder, err := os.Open(string(place))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// MakeFolder makes a folder at a Manageable place on disk, unless something lies there. It does nothing elsewhere.
func (l *Lake) MakeFolder(place Place) error {
	if _, err := os.Lstat(string(place)); err == nil || IsURL(string(place)) || !l.Manageable(place) {
		return nil
	}
	return changeError("create", place, os.MkdirAll(string(place), 0o777))
}

// RemoveIfEmpty removes the folder at a Manageable place on disk, if that holds nothing.
func (l *Lake) RemoveIfEmpty(place Place) {
	if !IsURL(string(place)) && l.Manageable(place) {
		_ = syscall.Rmdir(string(place))
	}
}

// CanMove reports whether both places are Manageable, and on disk. A bucket cannot move a folder in one step.
func (l *Lake) CanMove(from, to Place) bool {
	return !IsURL(string(from)) && !IsURL(string(to)) && l.Manageable(from) && l.Manageable(to)
}

// MoveFolder moves a folder to a place that is empty, and reports whether there was one to move.
func (l *Lake) MoveFolder(from, to Place) (bool, error) {
	if !l.CanMove(from, to) {
		return false, changeError("move", from, fs.ErrPermission)
	}
	err := moveFolder(string(from), string(to))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, changeError("move", from, err)
}

func moveFolder(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return syscall.Rename(from, to) // Unlike os.Rename, it takes the place of an empty folder.
}

// Discard moves the folder at a Manageable place to the trash. With purge, and on a bucket, it deletes it.
func (l *Lake) Discard(ctx context.Context, place Place, purge bool) error {
	folder := string(place)
	switch {
	case !l.Manageable(place):
		return changeError("remove", place, fs.ErrPermission)
	case IsURL(folder):
		bucket, err := l.options.OpenBucket(parentOf(folder))
		if err == nil {
			err = bucket.DeleteFolder(ctx, filepath.Base(folder))
		}
		return changeError("remove", place, err)
	case purge || l.IsEmpty(ctx, place):
		return changeError("remove", place, os.RemoveAll(folder))
	}
	root := folder[:innermost(folder, append([]string{realAddress(l.roots.lake)}, l.roots.allowed...)...)]
	inTrash := filepath.Join(trashName, time.Now().UTC().Format("20060102T150405Z-")+rand.Text()[:6], filepath.Base(folder))
	err := moveFolder(folder, filepath.Join(root, inTrash))
	if err != nil {
		// The root may be on another disk, or closed to writing.
		err = moveFolder(folder, filepath.Join(filepath.Dir(folder), inTrash))
	}
	return changeError("remove", place, err)
}

func changeError(verb string, place Place, err error) error {
	if err == nil {
		return nil
	}
	return types.Errorf(types.IOError, "could not %s folder %q: %w", verb, place, err)
}
