package lake

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dowser/dowser/lake/format"
)

// UserAgent is a word in that header of every request to S3, by which access logs tell Dowser's own.
const UserAgent = "dowser-lake"

// Purpose is what a stored file is to a table.
type Purpose uint8

// The purposes.
const (
	// LiveData holds rows of the snapshot, and LiveDeletes says which of those are deleted.
	LiveData Purpose = iota
	LiveDeletes
	// OldData lies in a table with a log, which no longer names it or never did.
	OldData
	// LogData is the log, or Iceberg's metadata.
	LogData
	// OtherData is all else, such as markers and checksums.
	OtherData
)

// Ground is where the files of a snapshot lie.
type Ground struct {
	table *Snapshot
	// home is the address of the table's folder. It is empty if the table is one file, or has no folder of its own.
	home string
	// data and deletes are by address.
	data    map[string]*File
	deletes map[string]bool
	// folders has one of the data files in each folder that holds any.
	folders map[string]*File
}

// Ground returns where the snapshot's files lie.
func (s *Snapshot) Ground() *Ground {
	g := &Ground{table: s, data: make(map[string]*File, len(s.Files)), deletes: map[string]bool{}, folders: map[string]*File{}}
	for _, f := range s.Files {
		address := addressOf(s.Root, f.storedPath())
		g.data[address], g.folders[parentOf(address)] = f, f
	}
	for _, name := range s.deleteFiles {
		g.deletes[addressOf(s.Root, name)] = true
	}
	if home := addressOf(s.lake.top, s.Location); g.data[home] == nil && (!s.Registered() || home != s.lake.top) {
		g.home = home
	}
	return g
}

// Holds says what a file is to the table, if it is anything.
// File is the snapshot's own for LiveData, and otherwise one in the same folder, or nil.
func (g *Ground) Holds(address string) (_ Purpose, _ *File, held bool) {
	if f := g.data[address]; f != nil {
		return LiveData, f, true
	}
	neighbor := g.folders[parentOf(address)]
	if g.deletes[address] {
		return LiveDeletes, neighbor, true
	}
	inner, below := pathFrom(g.home, address)
	if g.home == "" || !below {
		return OtherData, nil, false
	}
	switch top, _, _ := strings.Cut(inner, "/"); {
	case g.table.schema == nil:
		return OtherData, neighbor, true
	case isLog(top), top == "metadata" && g.table.Format == "iceberg":
		return LogData, nil, true
	case hidden(path.Base(inner)):
		return OtherData, neighbor, true
	}
	return OldData, neighbor, true
}

// List returns the files that the table Holds, as storage has them now, each with its address for a Path.
// A move to another class does not count as Modified.
func (g *Ground) List(ctx context.Context) (all []format.Entry, _ error) {
	roots := g.table.lake.roots
	list := func(folder string, deep bool) error {
		entries, err := tableFolder{roots, folder}.list(ctx, ".", deep)
		if err != nil {
			return accessError(g.table.lake.locationOf(folder), err)
		}
		// The indexes may lie in a lake that is one table.
		resolved := realAddress(folder)
		private := slices.DeleteFunc(slices.Clone(roots.private), func(p string) bool { return !within(p, resolved) })
		for _, e := range entries {
			if len(private) > 0 && innermost(join(resolved, e.Path), private...) >= 0 {
				continue
			}
			e.Path = join(folder, e.Path)
			if _, _, held := g.Holds(e.Path); held {
				all = append(all, e)
			}
		}
		return nil
	}
	if g.home != "" {
		if err := list(g.home, true); err != nil {
			return nil, err
		}
	}
	for folder := range g.folders {
		if g.home == "" || !within(folder, g.home) {
			if err := list(folder, false); err != nil {
				return nil, err
			}
		}
	}
	known := g.table.records().recollect(ctx)
	for i, e := range all {
		if IsURL(e.Path) {
			moves, _ := known.moved() // Without a record, the object's own time is the best there is.
			m, _ := known.history(ctx, moves.records, Object{Key: e.Path, Size: e.Size, Stamp: e.Stamp, Modified: e.Modified})
			all[i].Modified = m.Written
		}
	}
	return all, nil
}
