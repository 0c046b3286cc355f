// Package delta reads and tidies Delta Lake tables, as delta-io/delta's PROTOCOL.md defines them.
//
//	listing ─▶ checkpoint or remembered state ─▶ later commits ─▶ state ─▶ gate ─▶ format.Version
//
// A state is what the log's actions add up to at one version. It is remembered
// together with the log files that it came from, and is built upon only while
// those are unchanged, so a table that is made anew starts from nothing.
//
// The whole log folder is listed, so _last_checkpoint, a mere hint, is never read for a query.
//
// An editor (edit.go) replaces files with others that hold the same rows, and finds those that no kept version needs.
package delta

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	// keptStates bounds the versions that are remembered besides the present one.
	keptStates = 8
	// attempts bounds the reads of a log that changes meanwhile.
	attempts = 5
	// parallelReads bounds the files that are read at once.
	parallelReads = 16
)

type reader struct {
	folder format.Folder
	// tombstones is set if the removals in checkpoints are wanted.
	tombstones bool
	present    *state
	// past has the most recently used first.
	past []*state
}

// New returns a reader of the table in a folder.
func New(folder format.Folder) format.Reader { return &reader{folder: folder} }

// Read implements format.Reader. Neither a listing nor the reads that follow it are atomic,
// so whatever is new, a version or an error, counts only once a second listing bears it out.
func (r *reader) Read(ctx context.Context, at format.At) (*format.Version, error) {
	log, err := listLog(ctx, r.folder)
	if err != nil {
		return nil, err
	}
	for attempt := 1; attempt <= attempts; attempt++ {
		s, failure := r.stateAt(ctx, log, at)
		if failure == nil && s.described != nil {
			r.remember(s, log)
			return s.described, nil
		}
		var version *format.Version
		if failure == nil {
			version, failure = r.describe(ctx, log, s)
		}
		before := log
		if log, err = listLog(ctx, r.folder); err != nil {
			return nil, err
		}
		switch {
		case failure == nil && log.bearsOut(s):
			s.described = version
			r.remember(s, before)
			return version, nil
		case failure != nil && (attempt == attempts || maps.EqualFunc(log.files, before.files, sameFile)):
			return nil, failure
		}
	}
	return nil, types.Errorf(types.SerializationFailure, "the Delta log changed during each of %d attempts to read it", attempts)
}

func (r *reader) stateAt(ctx context.Context, log *listing, at format.At) (*state, error) {
	if err := log.check(); err != nil {
		return nil, err
	}
	version := log.latest
	switch {
	case at.Version != "":
		number, err := strconv.ParseInt(at.Version, 10, 64)
		if err != nil || number < 0 {
			return nil, types.Errorf(types.InvalidParameterValue, "%q is not a version of a Delta table", at.Version).
				WithHint("Versions are whole numbers, from 0.")
		}
		if number > log.latest {
			return nil, types.Errorf(types.UndefinedObject, "version %d does not exist: the latest is %d", number, log.latest)
		}
		version = number
	case !at.Time.IsZero():
		present, err := r.replay(ctx, log, log.latest)
		if err != nil {
			return nil, err
		}
		if version, err = r.versionAt(ctx, log, present, at.Time); err != nil {
			return nil, err
		}
		r.remember(present, log)
	}
	return r.replay(ctx, log, version)
}

func (r *reader) remember(s *state, log *listing) {
	if s.version == log.latest {
		r.present = s
		return
	}
	r.past = slices.DeleteFunc(r.past, func(old *state) bool { return old.version == s.version })
	r.past = slices.Insert(r.past[:min(len(r.past), keptStates-1)], 0, s)
}

func damaged(format string, args ...any) *types.Error {
	return types.Errorf(types.DataCorrupted, format, args...)
}

func unsupported(format string, args ...any) *types.Error {
	return types.Errorf(types.FeatureNotSupported, format, args...)
}
