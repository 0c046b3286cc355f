package iceberg

import (
	"strconv"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// choice is a snapshot, and the schema under which it is read.
type choice struct {
	meta *metadata
	// snapshot is nil before the first commit.
	snapshot *snapshot
	schema   *schemaJSON
}

// lineage is equal for versions in which a path means the same file, and a field ID the same column of it.
type lineage struct{ table, origin, mapping string }

// versionKey is equal for choices that give the same version.
type versionKey struct {
	lineage
	snapshot     int64
	manifestList string
	columns      string
}

func (c choice) key() versionKey {
	key := versionKey{
		lineage: lineage{c.meta.UUID, c.meta.origin(), c.meta.Properties[nameMappingProperty]},
		columns: string(c.schema.Fields),
	}
	if c.snapshot != nil {
		key.snapshot, key.manifestList = c.snapshot.ID, c.snapshot.ManifestList
	}
	return key
}

// choose finds a version. The present and the head of a branch have the table's
// current schema. Any other snapshot has the one that it was written under.
func (m *metadata) choose(at format.At) (choice, error) {
	current := choice{m, m.current(), m.schema(*m.CurrentSchema)}
	if at.Version == "" && at.Time.IsZero() {
		return current, nil
	}
	if at.Version == "" {
		then, err := m.currentAt(at.Time)
		if err != nil {
			return choice{}, err
		}
		return m.asWritten(then)
	}
	if id, err := strconv.ParseInt(at.Version, 10, 64); err == nil && m.snapshotsByID[id] != nil {
		return m.asWritten(m.snapshotsByID[id])
	}
	named, exists := m.Refs[at.Version]
	switch target := m.snapshotsByID[named.Snapshot]; {
	case !exists && at.Version == mainBranch:
		return current, nil
	case !exists:
		return choice{}, types.Errorf(types.UndefinedObject, "the Iceberg table has no snapshot, branch or tag %q", at.Version).
			WithHint("A snapshot that has expired cannot be read.")
	case target == nil:
		return choice{}, damaged("Iceberg %s %q points to snapshot %d, which the table lacks", named.Type, at.Version, named.Snapshot)
	case named.Type == "branch":
		return choice{m, target, current.schema}, nil
	default:
		return m.asWritten(target)
	}
}

func (m *metadata) asWritten(s *snapshot) (choice, error) {
	id := m.CurrentSchema
	if s.Schema != nil {
		id = s.Schema
	}
	schema := m.schema(*id)
	if schema == nil {
		return choice{}, damaged("Iceberg snapshot %d has schema %d, which the table lacks", s.ID, *id)
	}
	return choice{m, s, schema}, nil
}

// currentAt returns the snapshot that was current at a time. Only the snapshot log
// knows: a rollback makes an old snapshot current again, and a branch's never was.
func (m *metadata) currentAt(t time.Time) (*snapshot, error) {
	last := -1
	for i, entry := range m.SnapshotLog {
		if entry.Time <= t.UnixMilli() {
			last = i
		}
	}
	if last < 0 {
		err := types.Errorf(types.SnapshotTooOld, "the Iceberg table has no snapshot as old as %s", clock(t.UnixMilli()))
		if len(m.SnapshotLog) > 0 {
			return nil, err.WithDetail("Its history starts at " + clock(m.SnapshotLog[0].Time) + ".")
		}
		return nil, err
	}
	entry := m.SnapshotLog[last]
	found := m.snapshotsByID[entry.Snapshot]
	if found == nil || entry.Time < t.UnixMilli() && last+1 < len(m.SnapshotLog) && m.lostBetween(found, m.SnapshotLog[last+1]) {
		return nil, types.Errorf(types.SnapshotTooOld, "the Iceberg snapshot that was current at %s may have expired", clock(t.UnixMilli()))
	}
	return found, nil
}

// lostBetween reports whether snapshots may have expired between one and the next
// entry of the log. Some writers close such a gap in the log, as if there had been none.
func (m *metadata) lostBetween(earlier *snapshot, next logEntry) bool {
	s := m.snapshotsByID[next.Snapshot]
	for range m.Snapshots {
		switch {
		case s == nil || s == earlier || s.Time < earlier.Time:
			return false
		case s.Parent == nil:
			// Version 1 has no sequence numbers to show that nothing came between.
			return s.Sequence != earlier.Sequence+1
		case m.snapshotsByID[*s.Parent] == nil:
			return true
		}
		s = m.snapshotsByID[*s.Parent]
	}
	return true
}

func clock(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.999-07")
}
