package formattest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dowser/dowser/lake/format"
)

// Folder is a format.Folder at an absolute path, which follows any path that it is given.
type Folder string

// Location implements format.Folder.
func (f Folder) Location() string { return string(f) }

func (f Folder) abs(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return filepath.Join(string(f), name)
}

// List implements format.Folder.
func (f Folder) List(ctx context.Context, folder string) ([]format.Entry, error) {
	all, err := f.Walk(ctx, folder)
	return slices.DeleteFunc(all, func(e format.Entry) bool { return path.Dir(e.Path) != path.Clean(folder) }), err
}

// Walk implements format.Folder.
func (f Folder) Walk(_ context.Context, folder string) ([]format.Entry, error) {
	var entries []format.Entry
	err := fs.WalkDir(os.DirFS(f.abs(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stamp := fmt.Sprint(info.ModTime().UnixNano())
			entries = append(entries, format.Entry{Path: path.Join(folder, name), Size: info.Size(), Modified: info.ModTime(), Stamp: stamp})
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.SortFunc(entries, func(a, b format.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, err
}

// ReadFile implements format.Folder.
func (f Folder) ReadFile(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(f.abs(name))
}

// Open implements format.Folder.
func (f Folder) Open(_ context.Context, name string) (format.Object, error) {
	file, err := os.Open(f.abs(name))
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return object{file, info.Size()}, nil
}

type object struct {
	*os.File
	size int64
}

func (o object) Size() int64 { return o.size }
