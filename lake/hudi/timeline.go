package hudi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// instantName gives a timeline file's two times, action and state. An inflight commit's name has no action.
var instantName = regexp.MustCompile(`^(\d{14,})(?:_(\d{14,}))?(?:\.([a-z]+?))??(?:\.(requested|inflight))?$`)

var (
	// writeActions make a version when they complete, the last three under one of the first three names.
	writeActions = []string{"commit", "deltacommit", "replacecommit", "compaction", "logcompaction", "clustering"}
	// otherActions change no record.
	otherActions = []string{"clean", "rollback", "restore", "savepoint", "indexing", "schemacommit"}
)

// instant is a file of the active timeline.
type instant struct {
	format.Entry
	// requested names the action, and completed orders it. They are equal in table version 6.
	requested, completed string
	action               string
	done                 bool
}

func (i instant) writes() bool { return slices.Contains(writeActions, i.action) }

// timeline is the active timeline at one moment.
type timeline struct {
	settings *settings
	// files holds every instant by path.
	files map[string]instant
	// writes are the completed ones, in order.
	writes []instant
	// begun holds the instants of all writes, completed or not.
	begun map[string]bool
	// start is where the unbroken part of the timeline begins. A savepoint keeps its commit active when later ones are archived.
	start string
}

func listTimeline(ctx context.Context, folder format.Folder, known *settings) (*timeline, error) {
	entries, err := folder.List(ctx, metaFolder)
	if err != nil {
		return nil, fmt.Errorf("listing the Hudi timeline: %w", err)
	}
	s, err := readSettings(ctx, folder, entries, known)
	if err != nil {
		return nil, err
	}
	if s.timelineFolder != metaFolder {
		if entries, err = folder.List(ctx, s.timelineFolder); err != nil {
			return nil, fmt.Errorf("listing the Hudi timeline: %w", err)
		}
	}
	t := &timeline{settings: s, files: map[string]instant{}, begun: map[string]bool{}}
	saved := map[string]bool{}
	for _, entry := range entries {
		m := instantName.FindStringSubmatch(path.Base(entry.Path))
		if m == nil || m[3]+m[4] == "" {
			continue
		}
		i := instant{entry, m[1], cmp.Or(m[2], m[1]), cmp.Or(m[3], "commit"), m[4] == ""}
		t.files[entry.Path] = i
		switch {
		case i.writes():
			if t.begun[i.requested] = true; i.done {
				t.writes = append(t.writes, i)
			}
		case i.action == "savepoint":
			saved[i.requested] = true
		case i.done && !slices.Contains(otherActions, i.action):
			return nil, unsupported("the Hudi action %q, of instant %s, is not supported", i.action, i.requested)
		}
	}
	slices.SortFunc(t.writes, func(a, b instant) int {
		return cmp.Or(cmp.Compare(a.completed, b.completed), cmp.Compare(a.requested, b.requested))
	})
	t.start = firstUnsaved(t.writes, saved)
	return t, nil
}

// firstUnsaved returns the earliest of the writes without a savepoint, or else the latest of all.
func firstUnsaved(writes []instant, saved map[string]bool) (start string) {
	for _, w := range slices.SortedFunc(slices.Values(writes), func(a, b instant) int { return cmp.Compare(a.requested, b.requested) }) {
		if start = w.requested; !saved[start] {
			break
		}
	}
	return start
}

// archived reports whether an instant has left the timeline by age. Hudi archives only those that completed.
func (t *timeline) archived(instant string) bool { return instant < t.start && !t.begun[instant] }

func sameFile(a, b format.Entry) bool {
	return a.Path == b.Path && a.Size == b.Size && a.Stamp == b.Stamp
}

func (t *timeline) equal(o *timeline) bool {
	return t.settings == o.settings && maps.EqualFunc(t.files, o.files, func(a, b instant) bool { return sameFile(a.Entry, b.Entry) })
}

// onlyAppendsTo reports whether nothing but later writes has happened since an earlier listing.
func (t *timeline) onlyAppendsTo(earlier *timeline) bool {
	for name, i := range t.files {
		if _, old := earlier.files[name]; !old && !i.writes() {
			return false
		}
	}
	common := t.writes[:min(len(t.writes), len(earlier.writes))]
	return t.settings == earlier.settings && slices.EqualFunc(common, earlier.writes, func(a, b instant) bool { return sameFile(a.Entry, b.Entry) })
}

// writesUpTo returns how many of the writes make up a version.
func (t *timeline) writesUpTo(at format.At) (int, error) {
	var last int
	switch {
	case at.Version != "":
		if !instantName.MatchString(at.Version+".commit") || strings.Contains(at.Version, "_") {
			return 0, types.Errorf(types.InvalidParameterValue, "%q is not an instant of a Hudi table", at.Version).
				WithHint("An instant is spelled yyyyMMddHHmmssSSS.")
		}
		last = slices.IndexFunc(t.writes, func(w instant) bool { return w.requested == at.Version })
		if last < 0 && !t.archived(at.Version) {
			return 0, types.Errorf(types.UndefinedObject, "instant %s is not a completed commit", at.Version)
		}
	case !at.Time.IsZero():
		later := slices.IndexFunc(t.writes, func(w instant) bool { return t.settings.timeOf(w.completed).After(at.Time) })
		if last = later - 1; later < 0 {
			last = len(t.writes) - 1
		}
	default:
		return len(t.writes), nil
	}
	if len(t.writes) == 0 {
		return 0, types.Errorf(types.UndefinedObject, "the Hudi table has no completed commit")
	}
	// A time after a savepoint may belong to a commit that was archived.
	if last < 0 || at.Version == "" && t.writes[last].requested < t.start {
		return 0, types.Errorf(types.SnapshotTooOld, "%s is before the active Hudi timeline, which starts with instant %s",
			cmp.Or(at.Version, at.Time.UTC().Format(time.RFC3339Nano)), t.start)
	}
	return last + 1, nil
}
