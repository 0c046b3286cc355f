package iceberg

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	expiryProperty      = "history.expire."
	snapshotAgeProperty = expiryProperty + "max-snapshot-age-ms"
)

// Retention implements format.Retainer.
func (e *editor) Retention() (time.Duration, error) {
	age, err := e.first.snapshotAge()
	return time.Duration(min(age, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, err
}

// snapshotAge returns the table's own retention in milliseconds, or refuses a table whose snapshots may not expire.
func (m *metadata) snapshotAge() (int64, error) {
	if enabled, set := m.Properties["gc.enabled"]; set && !strings.EqualFold(enabled, "true") {
		return 0, types.Errorf(types.ObjectNotInPrerequisiteState, "cannot expire the snapshots of an Iceberg table whose gc.enabled is not true").
			WithDetail("Its files may be shared with other tables.")
	}
	return m.count(snapshotAgeProperty, 0)
}

// expiring returns the update that removes what has outlived its retention, or nil.
//
// It follows the specification, but keeps a snapshot for as long as it was the head of its branch within
// the period, however long before that it was written. A reader may have begun with it a moment ago.
func (m *metadata) expiring(x format.Expiry) (*update, error) {
	age, ageErr := m.snapshotAge()
	least, leastErr := m.count(expiryProperty+"min-snapshots-to-keep", 1)
	refAge, refAgeErr := m.count(expiryProperty+"max-ref-age-ms", math.MaxInt64)
	if err := cmp.Or(ageErr, leastErr, refAgeErr); err != nil {
		return nil, err
	}
	if x.Force {
		age = 0
	}
	now, u := x.Now.UnixMilli(), new(update)
	since := func(age int64) int64 { return now - max(age, x.Retain.Milliseconds()) }
	// referenced has the snapshots in the history of a ref, which decides for them.
	kept, referenced := map[int64]bool{}, map[int64]bool{}
	for name, r := range m.refs() {
		head := m.snapshotsByID[r.Snapshot]
		if head == nil {
			return nil, damaged("Iceberg %s %q points to snapshot %d, which the table lacks", r.Type, name, r.Snapshot)
		}
		if name != mainBranch && head.Time < since(*cmp.Or(r.MaxAge, &refAge)) {
			u.removeRefs = append(u.removeRefs, name)
			continue
		}
		if kept[head.ID] = true; r.Type == "tag" {
			continue
		}
		line := m.ancestry(head)
		for i, s := range line {
			referenced[s.ID] = true
			if i > 0 && (int64(i) < *cmp.Or(r.MinSnapshots, &least) || line[i-1].Time > since(*cmp.Or(r.MaxSnapshotAge, &age))) {
				kept[s.ID] = true
			}
		}
	}
	for i := 1; i < len(m.SnapshotLog); i++ { // A rollback ends a snapshot's time too.
		if id := m.SnapshotLog[i-1].Snapshot; m.SnapshotLog[i].Time > since(*cmp.Or(m.Refs[mainBranch].MaxSnapshotAge, &age)) {
			kept[id] = true
		}
	}
	for i, s := range m.Snapshots {
		if !kept[s.ID] && &m.Snapshots[i] != m.current() && (referenced[s.ID] || s.Time <= since(age)) {
			u.removeSnapshots = append(u.removeSnapshots, s.ID)
		}
	}
	if slices.Sort(u.removeRefs); u.removeRefs == nil && u.removeSnapshots == nil {
		return nil, nil
	}
	return u, nil
}

// ancestry returns a snapshot and those of its ancestors that the table has, newest first.
func (m *metadata) ancestry(s *snapshot) (line []*snapshot) {
	for s != nil && len(line) < len(m.Snapshots) {
		if line = append(line, s); s.Parent == nil {
			break
		}
		s = m.snapshotsByID[*s.Parent]
	}
	return line
}
