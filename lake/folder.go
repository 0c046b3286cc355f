package lake

import (
	"context"
	"path"

	"github.com/dowser/dowser/lake/format"
)

// tableFolder is the format.Folder at an address. It follows no path out of the allowed roots.
type tableFolder struct {
	roots   *roots
	address string
}

func (f tableFolder) Location() string { return f.address }

func (f tableFolder) reach(location string) (volume, string, error) {
	address := addressOf(f.address, location)
	v, err := f.roots.reach(address)
	return v, address, err
}

func (f tableFolder) List(ctx context.Context, folder string) ([]format.Entry, error) {
	return f.list(ctx, folder, false)
}

func (f tableFolder) Walk(ctx context.Context, folder string) ([]format.Entry, error) {
	return f.list(ctx, folder, true)
}

func (f tableFolder) list(ctx context.Context, folder string, deep bool) ([]format.Entry, error) {
	v, address, err := f.reach(folder)
	if err != nil {
		return nil, err
	}
	entries, err := v.list(ctx, address, deep)
	for i := range entries {
		if IsURL(folder) {
			entries[i].Path = join(address, entries[i].Path)
		} else {
			entries[i].Path = path.Join(folder, entries[i].Path)
		}
	}
	return entries, err
}

func (f tableFolder) ReadFile(ctx context.Context, name string) ([]byte, error) {
	v, address, err := f.reach(name)
	if err != nil {
		return nil, err
	}
	return v.readFile(ctx, address)
}

func (f tableFolder) Open(ctx context.Context, name string) (format.Object, error) {
	v, address, err := f.reach(name)
	if err != nil {
		return nil, err
	}
	return v.open(ctx, address, version{})
}
