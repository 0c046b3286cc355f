package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// versionAt returns the last version that was committed by a time.
func (r *reader) versionAt(ctx context.Context, log *listing, present *state, at time.Time) (int64, error) {
	earliest := log.earliest()
	versions := slices.DeleteFunc(slices.Sorted(maps.Keys(log.commits)), func(v int64) bool { return v < earliest })
	if len(versions) == 0 {
		return 0, types.Errorf(types.SnapshotTooOld, "the Delta log has only checkpoints, which do not say when a version was committed")
	}
	// In-commit timestamps are searched apart from the files' times before them, which a copy of the table may have moved later.
	split, _ := slices.BinarySearch(versions, present.firstTimestamped())
	var first time.Time
	for _, era := range [][]int64{versions[split:], versions[:split]} {
		low, high := 0, len(era)
		for low < high {
			middle := (low + high) / 2
			committed, err := r.commitTime(ctx, log, present, era[middle])
			if err != nil {
				return 0, err
			}
			if committed.After(at) {
				high, first = middle, committed
			} else {
				low = middle + 1
			}
		}
		if low == 0 {
			continue
		}
		// A missing commit may have come before the time, or after it.
		found := era[low-1]
		if _, listed := log.commits[found+1]; !listed && found < log.latest {
			return 0, gap(found + 1)
		}
		return found, nil
	}
	return 0, types.Errorf(types.SnapshotTooOld, "the table has no version as early as %s: the earliest, %d, was committed at %s",
		at.UTC().Format(time.RFC3339Nano), versions[0], first.UTC().Format(time.RFC3339Nano))
}

// firstTimestamped returns the version from which commits hold their own times. It is past the state's if they do not.
func (s *state) firstTimestamped() int64 {
	settings := s.metadata.Configuration
	if !slices.Contains(s.protocol.WriterFeatures, "inCommitTimestamp") || !strings.EqualFold(settings["delta.enableInCommitTimestamps"], "true") {
		return s.version + 1
	}
	return max(0, number(settings["delta.inCommitTimestampEnablementVersion"]))
}

// commitTime returns when a version, no later than s, was committed. It is zero if the commit's file is gone.
func (r *reader) commitTime(ctx context.Context, log *listing, s *state, version int64) (time.Time, error) {
	commit, listed := log.commits[version]
	if !listed {
		return time.Time{}, nil
	}
	if version < s.firstTimestamped() {
		return log.fileTime(version), nil
	}
	data, err := r.folder.ReadFile(ctx, commit.Path)
	if err != nil {
		return time.Time{}, unreadable("log file", commit.Path, err)
	}
	var first struct {
		Info struct {
			Millis *int64 `json:"inCommitTimestamp"`
		} `json:"commitInfo"`
	}
	if json.NewDecoder(bytes.NewReader(data)).Decode(&first) != nil || first.Info.Millis == nil {
		return time.Time{}, damaged("log file %q does not start with its in-commit timestamp", commit.Path)
	}
	return time.UnixMilli(*first.Info.Millis), nil
}

// fileTime returns when a commit's file was written, but as in Spark at least a millisecond after the commit before it.
func (l *listing) fileTime(version int64) time.Time {
	millis := l.commits[version].Modified.UnixMilli()
	for back := int64(1); ; back++ {
		earlier, listed := l.commits[version-back]
		if !listed {
			return time.UnixMilli(millis)
		}
		millis = max(millis, earlier.Modified.UnixMilli()+back)
	}
}
