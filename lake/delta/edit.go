package delta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/lake/format"
)

// commitAttempts bounds the races for a version that one commit may lose.
const commitAttempts = 100

type editor struct {
	reader
	door format.Door
	// start is the version at which the editor was made.
	start *state
}

// Edit returns the editor of the table behind a door, unless the table asks more of its writers than the editor does.
func Edit(ctx context.Context, door format.Door) (format.Editor, error) {
	e := &editor{reader: reader{folder: door}, door: door}
	if _, err := e.Read(ctx, format.At{}); err != nil {
		return nil, err
	}
	e.start = e.present
	return e, e.start.writeGate()
}

// Candidates implements format.Editor.
func (e *editor) Candidates(context.Context) ([]format.Candidate, error) {
	var candidates []format.Candidate
	for _, f := range e.start.described.Files {
		kin, err := json.Marshal(e.start.files[f.Path].partition())
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, format.Candidate{File: f, Kin: string(kin), Folder: path.Dir(f.Path)})
	}
	slices.SortStableFunc(candidates, func(a, b format.Candidate) int {
		return cmp.Compare(e.start.files[a.Path].ModificationTime, e.start.files[b.Path].ModificationTime)
	})
	return candidates, nil
}

// partition is never nil, since the protocol requires the field.
func (f *dataFile) partition() map[string]nullable {
	values := map[string]nullable{}
	maps.Copy(values, f.PartitionValues)
	return values
}

// Replace implements format.Editor. Before each attempt it catches up with the commits of others.
func (e *editor) Replace(ctx context.Context, rewrites []format.Rewrite) error {
	actions, err := e.fileActions(rewrites)
	if err != nil {
		return err
	}
	for range commitAttempts {
		latest, err := e.Read(ctx, format.At{})
		if err != nil {
			return err
		}
		if what := e.conflict(rewrites); what != "" {
			return fmt.Errorf("%w, which changed %s", format.ErrYielded, what)
		}
		info, err := e.commitInfo(latest.Committed, rewrites)
		if err != nil {
			return err
		}
		name, commit := commitPath(e.present.version+1), slices.Concat(info, actions)
		if err := e.door.Put(ctx, name, commit); !errors.Is(err, fs.ErrExist) {
			return err
		}
		// On a network's file system, a request that was sent twice may lose to itself.
		if winner, err := e.door.ReadFile(ctx, name); err != nil || bytes.Equal(winner, commit) {
			return err
		}
	}
	return fmt.Errorf("%w, which won %d races for the next version", format.ErrYielded, commitAttempts)
}

func commitPath(version int64) string {
	return fmt.Sprintf("%s/%0*d.json", logFolder, versionDigits, version)
}

// conflict says what has changed since the start, of all that some rewrites depend on.
func (e *editor) conflict(rewrites []format.Rewrite) string {
	then, now := e.start, e.present
	switch {
	case !reflect.DeepEqual(then.protocol, now.protocol):
		return "the table's protocol"
	case !then.metadata.equal(now.metadata):
		return "the table's metadata"
	}
	for _, r := range rewrites {
		for _, in := range r.Inputs {
			was, is := then.files[in.Path], now.files[in.Path]
			if is == nil || is.Vector.id() != was.Vector.id() || is.Size != was.Size || is.described.Stamp != in.Stamp {
				return "one of the files"
			}
		}
	}
	return ""
}

func (m *metadata) equal(o *metadata) bool {
	return m.ID == o.ID && m.Schema == o.Schema && slices.Equal(m.PartitionColumns, o.PartitionColumns) && maps.Equal(m.Configuration, o.Configuration)
}

// The actions that an editor writes. Their dataChange is always false.
type (
	fileChange struct {
		Path            string              `json:"path"`
		PartitionValues map[string]nullable `json:"partitionValues"`
		Size            int64               `json:"size"`
		DataChange      bool                `json:"dataChange"`
	}
	newAdd struct {
		fileChange
		Millis int64  `json:"modificationTime"`
		Stats  string `json:"stats"`
	}
	newRemove struct {
		fileChange
		Millis   int64   `json:"deletionTimestamp"`
		Extended bool    `json:"extendedFileMetadata"`
		Vector   *vector `json:"deletionVector,omitempty"`
	}
	newInfo struct {
		InCommit    int64             `json:"inCommitTimestamp,omitempty"`
		Millis      int64             `json:"timestamp"`
		Operation   string            `json:"operation"`
		Parameters  struct{}          `json:"operationParameters"`
		Metrics     map[string]string `json:"operationMetrics"`
		ReadVersion int64             `json:"readVersion"`
		Isolation   string            `json:"isolationLevel"`
		BlindAppend bool              `json:"isBlindAppend"`
		Engine      string            `json:"engineInfo"`
	}
	newAction struct {
		Info   *newInfo   `json:"commitInfo,omitempty"`
		Remove *newRemove `json:"remove,omitempty"`
		Add    *newAdd    `json:"add,omitempty"`
	}
)

func encodeActions(actions ...newAction) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, a := range actions {
		if err := encoder.Encode(a); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

func (e *editor) fileActions(rewrites []format.Rewrite) ([]byte, error) {
	var actions []newAction
	now := time.Now().UnixMilli()
	for _, r := range rewrites {
		var inputs []*dataFile
		for _, in := range r.Inputs {
			old := e.start.files[in.Path]
			inputs = append(inputs, old)
			actions = append(actions, newAction{Remove: &newRemove{
				fileChange: fileChange{Path: old.Path, PartitionValues: old.partition(), Size: old.Size}, Millis: now, Extended: true, Vector: old.Vector,
			}})
		}
		if r.Output == nil {
			continue
		}
		stats, err := json.Marshal(e.start.schema.statisticsOf(r, inputs))
		if err != nil {
			return nil, err
		}
		actions = append(actions, newAction{Add: &newAdd{
			fileChange: fileChange{Path: escapePath(r.Output.Path), PartitionValues: inputs[0].partition(), Size: r.Output.Size}, Millis: now, Stats: string(stats),
		}})
	}
	return encodeActions(actions...)
}

// commitInfo returns the first line of the commit that follows one made at a time.
func (e *editor) commitInfo(previous time.Time, rewrites []format.Rewrite) ([]byte, error) {
	added, removed := 0, 0
	for _, r := range rewrites {
		if removed += len(r.Inputs); r.Output != nil {
			added++
		}
	}
	info := &newInfo{
		Millis: time.Now().UnixMilli(), Operation: "OPTIMIZE", ReadVersion: e.start.version, Isolation: "SnapshotIsolation", Engine: "Dowser",
		Metrics: map[string]string{"numAddedFiles": strconv.Itoa(added), "numRemovedFiles": strconv.Itoa(removed)},
	}
	if e.present.firstTimestamped() <= e.present.version {
		info.InCommit = max(info.Millis, previous.UnixMilli()+1)
	}
	return encodeActions(newAction{Info: info})
}

// escapePath is the inverse of resolvePath, for a file in the table's folder.
func escapePath(name string) string {
	var uri strings.Builder
	for _, c := range []byte(name) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("/=-_.", c) >= 0 {
			uri.WriteByte(c)
		} else {
			fmt.Fprintf(&uri, "%%%02X", c)
		}
	}
	return uri.String()
}
