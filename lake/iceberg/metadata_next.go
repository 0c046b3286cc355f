package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	codecProperty       = "write.metadata.compression-codec"
	loggedFilesProperty = "write.metadata.previous-versions-max"
	deleteOldProperty   = "write.metadata.delete-after-commit.enabled"
	defaultLoggedFiles  = 100
)

// newSnapshot is a snapshot as it is written.
type newSnapshot struct {
	ID     int64 `json:"snapshot-id"`
	Parent int64 `json:"parent-snapshot-id"`
	// Sequence is zero in format version 1.
	Sequence     int64             `json:"sequence-number,omitempty"`
	Time         int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list"`
	Summary      map[string]string `json:"summary"`
	Schema       int               `json:"schema-id"`
}

// loggedFile is an entry of the metadata log.
type loggedFile struct {
	File string `json:"metadata-file"`
	Time int64  `json:"timestamp-ms"`
}

// nextFile is the metadata file that follows another.
type nextFile struct {
	raw []byte
	// suffix ends its name.
	suffix string
	// unlogged are the earlier files that the table wants deleted once this one is committed.
	unlogged []loggedFile
}

// document is a JSON object, whose members stay as they were written until they are set.
type document map[string]json.RawMessage

// encode is for values that hold only text, numbers and valid JSON.
func encode[T any](v T) json.RawMessage {
	raw, _ := json.Marshal(v)
	return raw
}

// amend changes one member of a document, which starts as its zero value if it is missing.
func amend[T any](d document, key string, change func(T) T) error {
	var v T
	if raw, present := d[key]; present {
		if err := json.Unmarshal(raw, &v); err != nil {
			return damaged("the member %q of Iceberg metadata is damaged: %w", key, err)
		}
	}
	d[key] = encode(change(v))
	return nil
}

func appendTo[T any](d document, key string, item T) error {
	return amend(d, key, func(items []json.RawMessage) []json.RawMessage { return append(items, encode(item)) })
}

// next applies an update to the file's own JSON, and so keeps all that Dowser does not understand. It logs the file under a location.
func (b *base) next(u *update, location string) (*nextFile, error) {
	var d document
	in, err := unzipped(b.raw)
	if err == nil {
		err = json.NewDecoder(in).Decode(&d)
	}
	if err != nil {
		return nil, err
	}
	limit, err := b.count(loggedFilesProperty, defaultLoggedFiles)
	if err != nil {
		return nil, err
	}
	if u.add != nil {
		err = d.addSnapshot(u.add)
	} else {
		d["last-updated-ms"] = encode(b.nextTime())
		err = d.remove(b.metadata, u)
	}
	next := &nextFile{suffix: ".metadata.json"}
	err = errors.Join(err, amend(d, "metadata-log", func(log []json.RawMessage) []json.RawMessage {
		excess := max(0, len(log)+1-int(max(1, limit)))
		if strings.EqualFold(b.Properties[deleteOldProperty], "true") {
			next.unlogged = b.MetadataLog[:excess]
		}
		return append(log[excess:], encode(loggedFile{location, b.Updated}))
	}))
	if next.raw = encode(d); strings.EqualFold(b.Properties[codecProperty], "gzip") {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(next.raw) // Close reports any failure.
		err = errors.Join(err, w.Close())
		next.raw, next.suffix = zipped.Bytes(), ".gz"+next.suffix
	}
	return next, err
}

func (d document) addSnapshot(s *newSnapshot) error {
	d["current-snapshot-id"], d["last-updated-ms"] = encode(s.ID), encode(s.Time)
	if s.Sequence != 0 {
		d["last-sequence-number"] = encode(s.Sequence)
	}
	return errors.Join(appendTo(d, "snapshots", s), appendTo(d, "snapshot-log", logEntry{s.ID, s.Time}),
		amend(d, "refs", func(old map[string]document) map[string]document {
			refs := map[string]document{}
			maps.Copy(refs, old)
			head := document{"type": encode("branch")}
			maps.Copy(head, refs[mainBranch])
			head["snapshot-id"], refs[mainBranch] = encode(s.ID), head
			return refs
		}))
}

// remove takes snapshots and refs out of the document that m was read from.
func (d document) remove(m *metadata, u *update) (err error) {
	removed := make(map[int64]bool, len(u.removeSnapshots))
	for _, id := range u.removeSnapshots {
		removed[id] = true
	}
	// The log may have no gap, since a time in it would find the wrong snapshot.
	lastGone := -1
	for i, entry := range m.SnapshotLog {
		if removed[entry.Snapshot] || m.snapshotsByID[entry.Snapshot] == nil {
			lastGone = i
		}
	}
	for key, goes := range map[string]func(i int) bool{
		"snapshots":            func(i int) bool { return removed[m.Snapshots[i].ID] },
		"snapshot-log":         func(i int) bool { return i <= lastGone },
		"statistics":           func(i int) bool { return removed[m.Statistics[i].Snapshot] },
		"partition-statistics": func(i int) bool { return removed[m.PartitionStatistics[i].Snapshot] },
	} {
		if d[key] == nil {
			continue
		}
		err = errors.Join(err, amend(d, key, func(items []json.RawMessage) []json.RawMessage {
			kept := []json.RawMessage{}
			for i, item := range items {
				if !goes(i) {
					kept = append(kept, item)
				}
			}
			return kept
		}))
	}
	if len(u.removeRefs) == 0 {
		return err
	}
	return errors.Join(err, amend(d, "refs", func(refs document) document {
		maps.DeleteFunc(refs, func(name string, _ json.RawMessage) bool { return slices.Contains(u.removeRefs, name) })
		return refs
	}))
}

// obsolete returns the paths of the unlogged files that are metadata files of the table's own folder.
func (n *nextFile) obsolete(r roots) (paths []string) {
	for _, old := range n.unlogged {
		if name := r.resolve(old.File); path.Dir(name) == metadataFolder && metadataSuffix.MatchString(name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// nextTime is the present, unless another writer's clock is ahead.
func (m *metadata) nextTime() int64 { return max(time.Now().UnixMilli(), m.Updated+1) }

// count reads a property that is a number.
func (m *metadata) count(property string, otherwise int64) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(m.Properties[property], strconv.FormatInt(otherwise, 10)), 10, 64)
	if err != nil || n < 0 {
		return 0, damaged("the Iceberg property %s is %q, which is not a count", property, m.Properties[property])
	}
	return n, nil
}

// refs returns the branches and tags, with the main branch that early tables leave out.
func (m *metadata) refs() map[string]ref {
	refs := map[string]ref{}
	maps.Copy(refs, m.Refs)
	if _, named := refs[mainBranch]; !named && m.CurrentSnapshot != nil {
		refs[mainBranch] = ref{Snapshot: *m.CurrentSnapshot, Type: "branch"}
	}
	return refs
}
