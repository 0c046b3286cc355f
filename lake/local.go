package lake

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dowser/dowser/lake/format"
)

// localVolume is the volume of this machine's file systems.
type localVolume struct {
	roots      *roots
	newWatcher func() *watcher
}

func (v *localVolume) track(address string, find finder) (tracker, error) {
	info, err := os.Stat(address)
	if err != nil {
		return nil, err
	}
	l := lister{volume: v, root: address, local: isLocal(address), watcher: v.newWatcher()}
	if !info.IsDir() {
		l.root, l.only = filepath.Dir(address), filepath.Base(address)
	}
	t := &localTracker{lister: l, find: find}
	t.news.latest = &survey{root: &entry{}}
	return t, nil
}

func (v *localVolume) list(ctx context.Context, folder string, deep bool) ([]format.Entry, error) {
	entries, err := v.appendEntries(ctx, nil, folder, ".", deep, nil)
	slices.SortFunc(entries, func(a, b format.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, err
}

// appendEntries lists the folder at a path below top. Above are the folders on the way to it.
func (v *localVolume) appendEntries(ctx context.Context, entries []format.Entry, top, folder string, deep bool, above []fs.FileInfo) ([]format.Entry, error) {
	items, err := os.ReadDir(filepath.Join(top, folder))
	if isMissing(err) {
		return entries, nil
	} else if err != nil {
		return nil, err
	}
	for _, item := range items {
		name := path.Join(folder, item.Name())
		abs := filepath.Join(top, name)
		if item.Type()&fs.ModeSymlink != 0 {
			if fault := v.roots.check(abs); fault != nil {
				return nil, fault
			}
		}
		switch info, err := os.Stat(abs); {
		case isMissing(err):
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			entries = append(entries, format.Entry{Path: name, Size: info.Size(), Modified: info.ModTime(), Stamp: versionOf(info).String()})
		case deep && info.IsDir() && !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			if entries, err = v.appendEntries(ctx, entries, top, name, deep, append(slices.Clip(above), info)); err != nil {
				return nil, err
			}
		}
	}
	return entries, ctx.Err()
}

func (v *localVolume) readFile(ctx context.Context, address string) ([]byte, error) {
	file, err := v.open(ctx, address, version{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, file.Size())
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

var errNotRegular = errors.New("it is not a regular file")

func (*localVolume) open(_ context.Context, address string, _ version) (object, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(address, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: address, Err: errNotRegular}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return localFile{file, versionOf(info)}, nil
}

type localFile struct {
	*os.File
	opened version
}

func (f localFile) Size() int64      { return f.opened.size }
func (f localFile) version() version { return f.opened }
