package delta

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	logFolder     = "_delta_log"
	versionDigits = 20
)

// The names of log files, after their leading version.
var (
	compactionName = regexp.MustCompile(`^(\d{20})\.compacted\.json$`)
	partName       = regexp.MustCompile(`^checkpoint\.(\d{10})\.(\d{10})\.parquet$`)
	uniqueName     = regexp.MustCompile(`^checkpoint\.[^.]+\.(?:json|parquet)$`)
)

// listing is the log folder at one moment.
type listing struct {
	// files holds all of the following by path.
	files   map[string]format.Entry
	commits map[int64]format.Entry
	// compactions are found by their first version.
	compactions map[int64][]span
	// checkpoints are the complete ones, newest first.
	checkpoints []checkpoint
	// latest is the table's present version, and lastCommit the newest that has a commit file. Each is -1 if there is none.
	latest, lastCommit int64
}

// span is a commit file, or a log compaction file that stands for the commits up to last.
type span struct {
	format.Entry
	last int64
}

// checkpoint holds the whole state at a version.
type checkpoint struct {
	version int64
	parts   []format.Entry
	// unique marks one that is named by a UUID, and so must follow the V2 layout.
	unique bool
}

func listLog(ctx context.Context, folder format.Folder) (*listing, error) {
	entries, err := folder.List(ctx, logFolder)
	if err != nil {
		return nil, fmt.Errorf("listing the Delta log: %w", err)
	}
	log := &listing{
		files: make(map[string]format.Entry, len(entries)), commits: make(map[int64]format.Entry, len(entries)),
		compactions: map[int64][]span{}, lastCommit: -1,
	}
	type series struct{ version, parts int64 }
	parts := map[series][]format.Entry{}
	for _, entry := range entries {
		digits, rest, _ := strings.Cut(path.Base(entry.Path), ".")
		version := number(digits)
		if len(digits) != versionDigits || version < 0 {
			continue
		}
		switch {
		case rest == "json":
			log.commits[version] = entry
			log.lastCommit = max(log.lastCommit, version)
		case rest == "crc" || entry.Size == 0: // Some writers create a checkpoint's file before they fill it.
			continue
		case rest == "checkpoint.parquet" || uniqueName.MatchString(rest):
			log.checkpoints = append(log.checkpoints, checkpoint{version, []format.Entry{entry}, rest != "checkpoint.parquet"})
		case partName.MatchString(rest):
			m := partName.FindStringSubmatch(rest)
			if part, of := number(m[1]), number(m[2]); part >= 1 && part <= of {
				parts[series{version, of}] = append(parts[series{version, of}], entry)
			}
		case compactionName.MatchString(rest):
			if last := number(rest[:versionDigits]); last > version {
				log.compactions[version] = append(log.compactions[version], span{entry, last})
			}
		default:
			continue
		}
		log.files[entry.Path] = entry
	}
	for s, found := range parts {
		if int64(len(found)) == s.parts {
			log.checkpoints = append(log.checkpoints, checkpoint{version: s.version, parts: found})
		}
	}
	slices.SortFunc(log.checkpoints, func(a, b checkpoint) int {
		return cmp.Or(cmp.Compare(b.version, a.version), cmp.Compare(a.parts[0].Path, b.parts[0].Path))
	})
	log.latest = log.lastCommit
	if len(log.checkpoints) > 0 {
		log.latest = max(log.latest, log.checkpoints[0].version)
	}
	return log, nil
}

// number returns the value of some digits, or -1.
func number(digits string) int64 {
	n, err := strconv.ParseUint(digits, 10, 62)
	if err != nil {
		return -1
	}
	return int64(n)
}

// check refuses a folder that does not hold one table's log.
func (l *listing) check() error {
	switch {
	case l.latest < 0:
		return types.Errorf(types.UndefinedTable, "the folder %s has no commit", logFolder)
	case l.lastCommit >= 0 && l.lastCommit < l.latest:
		return damaged("the Delta log has a checkpoint of version %d, but its commits end at version %d", l.latest, l.lastCommit).
			WithHint("Either commits were lost, or the checkpoint is left from an earlier table in this folder.")
	}
	return nil
}

func sameFile(a, b format.Entry) bool {
	return a.Size == b.Size && a.Stamp == b.Stamp && a.Modified.Equal(b.Modified)
}

// bearsOut reports whether a state is of this log: the last of its files
// is still there, and none has been replaced. Older ones may have been cleaned up.
func (l *listing) bearsOut(s *state) bool {
	for i, source := range s.sources {
		if now, listed := l.files[source.Path]; (listed || i == len(s.sources)-1) && !sameFile(now, source) {
			return false
		}
	}
	return true
}

// route returns files that lead from one version to a later one, or else the first version that it cannot reach.
// A log compaction file is taken for the commits that it stands for, if compacted is set.
func (l *listing) route(from, to int64, compacted bool) (files []format.Entry, missing int64, ok bool) {
	for next := from + 1; next <= to; {
		step := span{last: -1}
		if commit, found := l.commits[next]; found {
			step = span{commit, next}
		}
		for _, c := range l.compactions[next] {
			if compacted && c.last > step.last && c.last <= to {
				step = c
			}
		}
		if step.last < 0 {
			return nil, next, false
		}
		files, next = append(files, step.Entry), step.last+1
	}
	return files, 0, true
}

// earliest returns the oldest version that is not cleaned up.
func (l *listing) earliest() int64 {
	if _, whole := l.commits[0]; whole || len(l.checkpoints) == 0 {
		return 0
	}
	return l.checkpoints[len(l.checkpoints)-1].version
}
