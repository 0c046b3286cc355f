package index

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/assemble"
	"github.com/dowser/dowser/types"
)

// Need says which parts of an index's files are read. Its zero value is all.
type Need struct {
	// Places, if not nil, are those of the columns in the files.
	Places []int
	// Wanted, if not nil, reports whether some adjacent rows of a file may matter. Stats is as File.Stats.
	Wanted func(f *File, firstRow, rows int64, stats []lake.ColumnStats) bool
}

// Stage returns the files in the form in which the engine reads them, which lasts until release is called.
// A remote file becomes one copy, with the Path and the Rows of that, unless none of its rows is wanted.
func (r *Repository) Stage(ctx context.Context, ix *Snapshot, files []*File, need Need) (staged []*File, release func(), err error) {
	if !r.Remote() {
		return files, func() {}, nil
	}
	parts := make([]assemble.Part, len(files))
	workers, inner := errgroup.WithContext(ctx)
	workers.SetLimit(assemble.Parallel)
	for i, f := range files {
		workers.Go(func() error {
			return types.Guard(func() (err error) { parts[i], err = r.part(inner, ix, f, need); return err })
		})
	}
	if err := workers.Wait(); ctx.Err() != nil {
		return nil, nil, ctx.Err()
	} else if err != nil {
		return nil, nil, unusable(ix.Name, err)
	}
	for i, f := range files {
		if rows := parts[i].Rows(); rows > 0 {
			staged = append(staged, &File{Key: f.Key, Bucket: f.Bucket, Rows: rows, RowGroups: len(parts[i].Groups), Stats: f.Stats})
		}
	}
	parts = slices.DeleteFunc(parts, func(p assemble.Part) bool { return p.Rows() == 0 })
	copies, err := r.assembler.Copy(ctx, parts, func(_ int, err error) error { return unusable(ix.Name, err) })
	if err != nil {
		return nil, nil, err
	}
	for i, c := range copies {
		staged[i].Path, staged[i].Bytes = c.Path, c.Size
	}
	return staged, copies.Release, nil
}

func (r *Repository) part(ctx context.Context, ix *Snapshot, f *File, need Need) (assemble.Part, error) {
	in, err := r.OpenRemote(ctx, f)
	if err != nil {
		return assemble.Part{}, err
	}
	o, columns := in.outline, ix.Columns()
	if o.Described.Rows != f.Rows || len(o.Described.Fields) != len(f.Stats) {
		return assemble.Part{}, types.Errorf(types.IndexCorrupted, "%s does not fit the manifest", f.Key)
	}
	p := assemble.Part{Object: assemble.Object{Key: cacheKey(f), Size: f.Bytes, Read: in.Read}, Footer: o.Footer}
	for place := range f.Stats {
		if need.Places == nil || slices.Contains(need.Places, place) {
			p.Columns = append(p.Columns, place)
		}
	}
	stats := make([]lake.ColumnStats, len(f.Stats))
	for g, group := range o.Groups {
		for place, c := range columns {
			if stored := o.Described.Fields[place].Type; stored.Kind == c.Type.Kind && stored.Scale == c.Type.Scale {
				stats[place] = lake.ColumnStats(o.Stats[g][place])
			}
		}
		if group.Rows > 0 && (need.Wanted == nil || need.Wanted(f, group.FirstRow, group.Rows, stats)) {
			p.Groups = append(p.Groups, g)
		}
	}
	return p, nil
}

// Batches splits files into runs that can each be staged at once.
func (r *Repository) Batches(files []*File, need Need) [][]*File {
	if !r.Remote() {
		return [][]*File{files}
	}
	return assemble.Batches(r.cache, files, func(f *File) (bytes int64) {
		for place, stats := range f.Stats {
			if need.Places == nil || slices.Contains(need.Places, place) {
				bytes += stats.Bytes
			}
		}
		return bytes
	})
}

// LineagePlaces returns those of SourceFileColumn and SourceRowColumn in the index's files.
func (d *Definition) LineagePlaces() (source, row int) {
	source = len(d.Keys) + len(d.Included)
	return source, source + 1
}

// OpenWhole opens a data file for a reader that goes through it in small steps, and checks nothing.
func (r *Repository) OpenWhole(ctx context.Context, f *File) (lake.Reader, error) {
	in, err := r.reopen(ctx, f)
	if err != nil || !r.Remote() {
		return in, err
	}
	return &readAhead{Reader: in}, nil
}

// remoteRead is how much of a remote file is asked for at once by one who wants all of it.
const remoteRead = 8 << 20

// readAhead serves small reads from a large one. It is for one goroutine.
type readAhead struct {
	lake.Reader
	start int64
	held  []byte
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || len(p) >= remoteRead || offset+int64(len(p)) > r.Size() {
		return r.Reader.ReadAt(p, offset)
	}
	if offset < r.start || offset+int64(len(p)) > r.start+int64(len(r.held)) {
		held := make([]byte, min(remoteRead, r.Size()))
		start := min(offset, r.Size()-int64(len(held)))
		if n, err := r.Reader.ReadAt(held, start); n < len(held) {
			return 0, err
		}
		r.start, r.held = start, held
	}
	return copy(p, r.held[offset-r.start:]), nil
}
