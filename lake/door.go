package lake

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// Door is the way to write in the folder of a table with a log. It reads as the table does,
// but writes and deletes only inside the folder, and through no link.
type Door struct {
	tableFolder
	store Store
}

// Door returns the door of the table's folder.
func (s *Snapshot) Door() (*Door, error) {
	if s.schema == nil {
		return nil, types.Errorf(types.FeatureNotSupported, "table %q has no log: its format is %s", s.Table.Name, s.Format)
	}
	if _, err := s.lake.roots.reach(s.Root); err != nil {
		return nil, err
	}
	d := &Door{tableFolder: tableFolder{s.lake.roots, s.Root}}
	if !IsURL(s.Root) {
		d.store = NewDisk(s.Root)
		return d, nil
	}
	var err error
	d.store, err = s.lake.options.OpenBucket(s.Root)
	return d, err
}

// Holds reports whether a path leads to a place inside the folder, through no link.
func (d *Door) Holds(name string) bool {
	address := join(d.address, name)
	return name != "." && fs.ValidPath(name) && realAddress(address) == join(realAddress(d.address), name) && d.roots.check(address) == nil
}

func (d *Door) guard(name string) error {
	if d.Holds(name) {
		return nil
	}
	return types.Errorf(types.InsufficientPrivilege, "will not write or delete %q: it is not inside the table's own folder", name)
}

// Create begins a file, as Store does.
func (d *Door) Create(ctx context.Context, name string) (Writer, error) {
	if err := d.guard(name); err != nil {
		return nil, err
	}
	return d.store.Create(ctx, name)
}

// Put implements format.Door.
func (d *Door) Put(ctx context.Context, name string, data []byte) error {
	w, err := d.Create(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// Delete removes a file. A missing one is no error.
func (d *Door) Delete(ctx context.Context, name string) error {
	if err := d.guard(name); err != nil {
		return err
	}
	return d.store.Delete(ctx, name)
}

// IsScrap reports whether a file is one that a Store had not finished, or had tried itself out with.
func IsScrap(name string) bool {
	return strings.HasPrefix(path.Base(name), pendingPrefix) || strings.HasPrefix(path.Base(name), ProbePrefix)
}

// Inventory returns the files that belong to the table, sorted by path. It leaves out
// links and what they lead to, the server's own folders, and any folder that holds the log of another table.
func (d *Door) Inventory(ctx context.Context) ([]format.Entry, error) {
	foreign := map[string]bool{}
	entries, err := d.everything(ctx, foreign)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		parts := strings.Split(e.Path, "/")
		for i := 1; i < len(parts)-1; i++ {
			if isLog(parts[i]) || parts[i] == icebergLog && isIcebergMetadata(parts[i+1]) {
				foreign[path.Join(parts[:i]...)] = true
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e format.Entry) bool {
		if !fs.ValidPath(e.Path) {
			return true
		}
		for folder := e.Path; folder != "."; folder = path.Dir(folder) {
			if foreign[folder] {
				return true
			}
		}
		return !d.Holds(e.Path)
	})
	slices.SortFunc(entries, func(a, b format.Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

// everything lists the folder, and notes in linked the paths that a link leads to.
func (d *Door) everything(ctx context.Context, linked map[string]bool) (entries []format.Entry, err error) {
	if IsURL(d.address) {
		return d.Walk(ctx, ".")
	}
	err = fs.WalkDir(os.DirFS(d.address), ".", func(name string, item fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && item.Type().IsRegular() {
			info, err = item.Info()
		} else if err == nil && item.Type()&fs.ModeSymlink != 0 {
			target, _ := pathFrom(realAddress(d.address), realAddress(join(d.address, name)))
			linked[target] = true
		}
		switch {
		case isMissing(err):
			return nil
		case info != nil:
			entries = append(entries, format.Entry{Path: name, Size: info.Size(), Modified: info.ModTime(), Stamp: versionOf(info).String()})
		}
		return errors.Join(err, ctx.Err())
	})
	return entries, err
}

// AbortUploads ends the uploads into the folder that were last written to before a time. On a disk, Inventory has them as scraps.
func (d *Door) AbortUploads(ctx context.Context, before time.Time) error {
	if !IsURL(d.address) {
		return nil
	}
	return d.store.DeleteUnfinished(ctx, "", before)
}

// OtherLog returns a format, other than the table's own, that has a log in the folder, or "".
func (d *Door) OtherLog(ctx context.Context, own string) (string, error) {
	for _, log := range []struct{ format, folder string }{{"delta", deltaLog}, {"hudi", hudiLog}, {"iceberg", icebergLog}} {
		if log.format == own {
			continue
		}
		files, err := d.List(ctx, log.folder)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(files, func(f format.Entry) bool { return isLog(log.folder) || isIcebergMetadata(f.Path) }) {
			return log.format, nil
		}
	}
	return "", nil
}
