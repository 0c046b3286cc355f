package hudi

import (
	"iter"
	"path"
	"regexp"
	"strings"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// The names of data files give a file ID and an instant. A log file of captured changes ends in .cdc, and holds no record.
var (
	baseName = regexp.MustCompile(`^([^.].*)_[^_]+_(\d{14,})\.(?:parquet|orc|hfile|lance)$`)
	logName  = regexp.MustCompile(`^\.(.+)_(\d{14,})\.log\.\d+(?:_[^.]+)?$`)
)

// fileGroup names a file group. The partition of a table that has none is empty.
type fileGroup struct{ partition, id string }

// storedFile is a base file or a log file.
type storedFile struct {
	path  string
	size  int64
	group fileGroup
	// instant is the one in its name: that of its commit, but for a log file of table version 6 that of its slice.
	instant string
	log     bool
}

func parseDataFile(name string) (storedFile, bool) {
	partition, base := path.Split(name)
	m, log := baseName.FindStringSubmatch(base), false
	if m == nil {
		m, log = logName.FindStringSubmatch(base), true
	}
	if m == nil {
		return storedFile{}, false
	}
	return storedFile{path: name, group: fileGroup{strings.TrimSuffix(partition, "/"), m[1]}, instant: m[2], log: log}, true
}

func dataFiles(entries []format.Entry) map[string]storedFile {
	files := map[string]storedFile{}
	for _, entry := range entries {
		if strings.Contains("/"+entry.Path, "/"+metaFolder+"/") {
			continue
		}
		if file, ok := parseDataFile(entry.Path); ok {
			file.size = entry.Size
			files[entry.Path] = file
		}
	}
	return files
}

// written yields the files of a commit, each with the instant of the slice before it.
func (c *commit) written() iter.Seq2[storedFile, string] {
	return func(yield func(storedFile, string) bool) {
		for _, stats := range c.Written {
			for _, stat := range stats {
				if file, ok := parseDataFile(stat.Path); ok && !yield(file, stat.Previous) {
					return
				}
			}
		}
	}
}

// check refuses a commit with a file that written would pass over.
func (c *commit) check() error {
	for _, stats := range c.Written {
		for _, stat := range stats {
			if _, ok := parseDataFile(stat.Path); !ok && stat.Path != "" {
				return unsupported("Hudi data files with names like %q, of instant %s, are not supported", stat.Path, c.requested)
			}
		}
	}
	return nil
}

// replaced returns the file groups that some commits have ended.
func replaced(commits []*commit) map[fileGroup]bool {
	groups := map[fileGroup]bool{}
	for _, c := range commits {
		for partition, ids := range c.Replaced {
			for _, id := range ids {
				groups[fileGroup{partition, id}] = true
			}
		}
	}
	return groups
}

// baseFiles returns the newest base file of each file group, after the first so many active commits.
func (t *table) baseFiles(count int) (map[fileGroup]storedFile, error) {
	bases, twins := map[fileGroup]storedFile{}, map[fileGroup]storedFile{}
	offer := func(file storedFile) {
		switch newest := bases[file.group]; {
		case file.log:
		case file.instant > newest.instant:
			bases[file.group] = file
		case file.instant == newest.instant && file.path != newest.path:
			twins[file.group] = file
		}
	}
	// A version before the timeline's start has a savepoint, which keeps all of its files.
	last := t.writes[count-1].requested
	saved := last < t.start && count < len(t.writes)
	for _, file := range t.stored {
		if t.archived(file.instant) && (!saved || file.instant < last) {
			offer(file)
		}
	}
	for _, c := range t.commits[:count] {
		if err := c.check(); err != nil {
			return nil, err
		}
		for file := range c.written() {
			offer(file)
		}
	}
	if err := t.checkArchivedSlices(count, bases); err != nil && !saved {
		return nil, err
	}
	for group := range replaced(t.commits[:count]) {
		delete(bases, group)
	}
	for group, base := range bases {
		stored, listed := t.stored[base.path]
		switch twin := twins[group]; {
		case twin.instant == base.instant:
			return nil, damaged("base files %q and %q are both of instant %s, and nothing says which was committed",
				min(base.path, twin.path), max(base.path, twin.path), base.instant)
		case path.Ext(base.path) != ".parquet":
			return nil, unsupported("base file %q is not Parquet, the only format that is supported", base.path)
		case !listed && count < len(t.commits):
			return nil, t.cleaned(count, group)
		case !listed:
			return nil, types.Errorf(types.UndefinedFile, "base file %q, of instant %s, is missing", base.path, base.instant)
		}
		bases[group] = stored
	}
	return bases, nil
}

// checkArchivedSlices finds the base files of a past version that were cleaned after their
// commits were archived. Their only trace is in the later commits that followed or replaced them.
func (t *table) checkArchivedSlices(count int, bases map[fileGroup]storedFile) error {
	seen := replaced(t.commits[:count])
	for _, file := range t.stored {
		seen[file.group] = seen[file.group] || file.log
	}
	for i, c := range t.commits {
		for file, previous := range c.written() {
			if i >= count && t.archived(previous) && bases[file.group].instant < previous {
				return t.cleaned(count, file.group)
			}
			seen[file.group] = true
		}
	}
	for group := range replaced(t.commits[count:]) {
		if _, found := bases[group]; !found && !seen[group] {
			return t.cleaned(count, group)
		}
	}
	return nil
}

func (t *table) cleaned(count int, group fileGroup) error {
	return types.Errorf(types.SnapshotTooOld, "instant %s has been cleaned: its base file of file group %q is gone",
		t.writes[count-1].requested, path.Join(group.partition, group.id))
}
