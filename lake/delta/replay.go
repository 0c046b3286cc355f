package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// worthReplaying is how many commits are replayed onto a remembered state before a newer checkpoint is the shorter way.
const worthReplaying = 100

// state is a table at one version.
type state struct {
	version  int64
	protocol *protocol
	metadata *metadata
	// files are found by their resolved paths.
	files map[string]*dataFile
	// sources are the log files that it came from, oldest first.
	sources []format.Entry

	// schema is that of this state, or of an earlier one until it is described.
	schema    *schema
	described *format.Version
}

func emptyState() *state { return &state{version: -1, files: map[string]*dataFile{}} }

// replay returns the state at a version. Checkpoints only repeat what the commits say, so a damaged one is passed over while there is another way.
func (r *reader) replay(ctx context.Context, log *listing, version int64) (*state, error) {
	checkpoints := slices.DeleteFunc(slices.Clone(log.checkpoints), func(c checkpoint) bool { return c.version > version })
	if known := r.nearest(log, version); known != nil {
		if known.version == version {
			return known, nil
		}
		_, _, leads := log.route(known.version, version, true)
		if leads && (len(checkpoints) == 0 || checkpoints[0].version-known.version <= worthReplaying) {
			return r.advance(ctx, log, known, version)
		}
	}
	var failure error
	for _, c := range checkpoints {
		if _, missing, leads := log.route(c.version, version, true); !leads {
			return nil, cmp.Or(failure, gap(missing))
		}
		start, err := r.readCheckpoint(ctx, c)
		if err == nil {
			return r.advance(ctx, log, start, version)
		}
		if !isDamage(err) {
			return nil, err
		}
		failure = cmp.Or(failure, err)
	}
	switch _, missing, leads := log.route(-1, version, true); {
	case leads:
		return r.advance(ctx, log, emptyState(), version)
	case version < log.earliest():
		return nil, types.Errorf(types.SnapshotTooOld, "version %d has been cleaned from the Delta log: the earliest is %d", version, log.earliest())
	default:
		return nil, cmp.Or(failure, gap(missing))
	}
}

func gap(version int64) error {
	return damaged("the Delta log lacks the commit of version %d, and no checkpoint makes up for it", version)
}

func isDamage(err error) bool {
	return types.CodeOf(err) == types.DataCorrupted || errors.Is(err, fs.ErrNotExist)
}

// nearest returns the newest remembered state that is not past a version, if any.
func (r *reader) nearest(log *listing, version int64) (best *state) {
	for _, s := range append([]*state{r.present}, r.past...) {
		if s != nil && s.version <= version && (best == nil || s.version > best.version) && log.bearsOut(s) {
			best = s
		}
	}
	return best
}

// advance returns the state at a version that the log leads to from start.
func (r *reader) advance(ctx context.Context, log *listing, start *state, version int64) (*state, error) {
	files, _, _ := log.route(start.version, version, true)
	s, err := r.apply(ctx, start, files)
	if commits, _, leads := log.route(start.version, version, false); isDamage(err) && leads && len(commits) > len(files) {
		s, err = r.apply(ctx, start, commits)
	}
	if err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, damaged("the Delta log has no protocol or no metaData action up to version %d", version)
	}
	s.version = version
	s.sources = slices.DeleteFunc(s.sources, func(e format.Entry) bool { return !sameFile(log.files[e.Path], e) })
	if commit, listed := log.commits[version]; listed && s.sources[len(s.sources)-1].Path != commit.Path {
		s.sources = append(s.sources, commit)
	}
	return s, nil
}

// apply returns a copy of start with the actions of some log files.
func (r *reader) apply(ctx context.Context, start *state, files []format.Entry) (*state, error) {
	s := *start
	s.files, s.sources, s.described = maps.Clone(start.files), slices.Concat(start.sources, files), nil
	return &s, r.eachAction(ctx, files, func(a action) error { return s.take(a, r.folder.Location()) })
}

// take reconciles one action. A file is known by its path and its deletion vector together,
// so a commit may add it with a new vector before it removes it with the old one.
func (s *state) take(a action, location string) error {
	s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata)
	if a.Remove != nil {
		name, err := resolvePath(a.Remove.Path, location)
		if err != nil {
			return err
		}
		if file := s.files[name]; file != nil && file.Vector.id() == a.Remove.Vector.id() {
			delete(s.files, name)
		}
	}
	if a.Add != nil {
		name, err := resolvePath(a.Add.Path, location)
		if err != nil {
			return err
		}
		s.files[name] = a.Add
	}
	return nil
}

// eachAction visits the actions of some log files in order, reading several files at a time.
func (r *reader) eachAction(ctx context.Context, files []format.Entry, visit func(action) error) error {
	for batch := range slices.Chunk(files, parallelReads) {
		actions := make([][]action, len(batch))
		err := inParallel(ctx, len(batch), func(i int) (err error) {
			actions[i], err = r.readActions(ctx, batch[i])
			return err
		})
		if err != nil {
			return err
		}
		for i, file := range batch {
			for _, a := range actions[i] {
				if err := visit(a); err != nil {
					return fmt.Errorf("log file %q: %w", file.Path, err)
				}
			}
		}
	}
	return nil
}

func (r *reader) readActions(ctx context.Context, file format.Entry) ([]action, error) {
	data, err := r.folder.ReadFile(ctx, file.Path)
	if err != nil {
		return nil, unreadable("log file", file.Path, err)
	}
	if int64(len(data)) != file.Size {
		return nil, damaged("log file %q has %d bytes instead of %d", file.Path, len(data), file.Size)
	}
	parse := parseActions
	if path.Ext(file.Path) == ".parquet" {
		parse = func(data []byte) ([]action, error) { return parseParquetActions(data, r.tombstones) }
	}
	actions, err := parse(data)
	if err != nil {
		return nil, damaged("log file %q is damaged: %v", file.Path, err)
	}
	return actions, nil
}

func unreadable(what, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return types.Errorf(types.UndefinedFile, "%s %q is missing: %w", what, name, fs.ErrNotExist)
	}
	return fmt.Errorf("reading %s %q: %w", what, name, err)
}

// inParallel does n pieces of work, up to the first failure.
func inParallel(ctx context.Context, n int, work func(i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return types.Guard(func() error { return work(i) }) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
