package delta

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
)

const changeFolder = "_change_data"

// writtenName matches the files that Delta's writers make beside the log.
var writtenName = regexp.MustCompile(`^(?:[^._].*\.parquet|deletion_vector_.*\.bin)$`)

// census is what the log says of the files that it names.
type census struct {
	folder format.Folder
	// needed has an entry for each, which is true if a kept version reads it.
	needed map[string]bool
}

// Expire implements format.Editor. A Delta version expires by losing its files, so nothing is committed.
func (e *editor) Expire(ctx context.Context, x format.Expiry) ([]format.Garbage, error) {
	retain := x.Retain
	if !x.Force {
		own, err := e.Retention()
		if err != nil {
			return nil, err
		}
		retain = max(retain, own)
	}
	cutoff := x.Now.Add(-retain)
	if _, err := e.Read(ctx, format.At{}); err != nil {
		return nil, err
	}
	if e.conflict(nil) != "" {
		return nil, format.ErrYielded
	}
	log, err := listLog(ctx, e.folder)
	if err != nil {
		return nil, err
	}
	c, err := e.takeCensus(ctx, log, cutoff)
	if err != nil {
		return nil, err
	}
	entries, err := e.oldEntries(ctx, log, x, retain)
	if err != nil {
		return nil, err
	}
	// The entries go last, since they are the proof that the other files were removed.
	return append(c.garbage(x, cutoff, e.start.schema), entries...), nil
}

// oldestKept returns the version that was the present one at a time, or else the first that the log still has.
func (e *editor) oldestKept(ctx context.Context, log *listing, at time.Time) (int64, error) {
	kept := log.earliest()
	// The first commit that is too young ends the search, whatever times the later ones claim.
	for _, version := range slices.Sorted(maps.Keys(log.commits)) {
		if version <= kept {
			continue
		}
		committed := log.commits[version].Modified
		if version >= e.present.firstTimestamped() {
			var err error
			if committed, err = e.commitTime(ctx, log, e.present, version); err != nil {
				return 0, err
			}
		}
		if committed.After(at) || version > e.present.version {
			break
		}
		kept = version
	}
	return kept, nil
}

// takeCensus reads the whole log. The versions from the one that was present at cutoff are kept.
func (e *editor) takeCensus(ctx context.Context, log *listing, cutoff time.Time) (*census, error) {
	oldest, err := e.oldestKept(ctx, log, cutoff)
	if err != nil {
		return nil, err
	}
	if _, missing, leads := log.route(oldest, log.latest, false); !leads {
		return nil, gap(missing)
	}
	base, err := e.replay(ctx, log, oldest)
	if err != nil {
		return nil, err
	}
	c := &census{folder: e.folder, needed: map[string]bool{}}
	for _, s := range []*state{base, e.present} {
		for _, f := range s.files {
			if err := c.note(f.Path, f.Vector, true); err != nil {
				return nil, err
			}
		}
	}
	var expired, kept []format.Entry
	for version, commit := range log.commits {
		if version > oldest || version == oldest && commit.Modified.After(cutoff) {
			kept = append(kept, commit)
		} else {
			expired = append(expired, commit)
		}
	}
	// The oldest checkpoint remembers removals whose commits have been cleaned.
	if log.earliest() > 0 {
		first := log.checkpoints[len(log.checkpoints)-1]
		sidecars, err := e.sidecarsOf(ctx, first)
		if err != nil {
			return nil, err
		}
		expired = slices.Concat(expired, first.parts, sidecars)
	}
	whole := reader{folder: e.folder, tombstones: true}
	if err := whole.eachAction(ctx, expired, func(a action) error { return c.take(a, false, cutoff) }); err != nil {
		return nil, err
	}
	return c, whole.eachAction(ctx, kept, func(a action) error { return c.take(a, true, cutoff) })
}

func (c *census) take(a action, kept bool, cutoff time.Time) error {
	switch {
	case a.Add != nil:
		return c.note(a.Add.Path, a.Add.Vector, kept)
	case a.Remove != nil:
		return c.note(a.Remove.Path, a.Remove.Vector, kept || a.Remove.Millis > cutoff.UnixMilli())
	case a.Change != nil:
		return c.note(a.Change.Path, nil, kept)
	}
	return nil
}

func (c *census) note(uri string, v *vector, needed bool) error {
	name, err := resolvePath(uri, c.folder.Location())
	if err != nil {
		return err
	}
	c.needed[name] = c.needed[name] || needed
	if v == nil || v.Storage == "i" {
		return nil
	}
	name, err = v.file(c.folder)
	c.needed[name] = c.needed[name] || needed
	return err
}

// garbage picks the files outside the log that may go.
func (c *census) garbage(x format.Expiry, cutoff time.Time, s *schema) (garbage []format.Garbage) {
	listed := make(map[string]format.Entry, len(x.Files))
	for _, f := range x.Files {
		listed[f.Path] = f
	}
	// A needed file that is not listed may be a listed one, by another spelling of its folder.
	doubtful, folders := map[string]bool{}, map[string]bool{".": true}
	for name, needed := range c.needed {
		if _, found := listed[name]; needed && !found {
			doubtful[path.Base(name)] = true
		}
		folders[path.Dir(name)] = true
	}
	for _, f := range x.Files {
		folder, name := path.Dir(f.Path), path.Base(f.Path)
		needed, named := c.needed[f.Path]
		kind := "data files"
		switch {
		case needed || doubtful[name] || f.Modified.After(cutoff) || strings.HasPrefix(f.Path, logFolder+"/"):
			continue
		case !named:
			if !writtenName.MatchString(name) || !folders[folder] && !s.isDataFolder(folder) || !x.Abandoned(f) {
				continue
			}
			kind = format.Abandoned
		case strings.HasPrefix(f.Path, changeFolder+"/"):
			kind = "change files"
		case path.Ext(name) == ".bin":
			kind = "deletion vector files"
		}
		garbage = append(garbage, format.Garbage{Entry: f, Kind: kind})
		if checksum, found := listed[path.Join(folder, "."+name+".crc")]; found {
			garbage = append(garbage, format.Garbage{Entry: checksum, Kind: "checksum files"})
		}
	}
	return garbage
}

// isDataFolder reports whether a folder is named as one of the table's partitions, or their changes.
func (s *schema) isDataFolder(folder string) bool {
	for i, part := range strings.Split(folder, "/") {
		key, _, keyed := strings.Cut(part, "=")
		if (i > 0 || part != changeFolder) && !slices.ContainsFunc(s.columns, func(c column) bool { return keyed && c.partition && c.physical == key }) {
			return false
		}
	}
	return true
}
