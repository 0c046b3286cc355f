package formats

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// rewind makes a version the table's present one, until restore is called.
func (p publicTable) rewind(version string) (restore func()) {
	folder := filepath.Join(p.Root, p.path)
	switch format, _, _ := strings.Cut(p.path, "/"); {
	case version == "":
		return func() {}
	case format == "iceberg":
		return p.rewindMetadata(filepath.Join(folder, p.Metadata), version)
	case format == "hudi":
		return p.hideAfter(filepath.Join(folder, ".hoodie"), version)
	}
	return p.hideAfter(filepath.Join(folder, "_delta_log"), fmt.Sprintf("%020s", version))
}

var commitNumber = regexp.MustCompile(`^\d{17,20}`)

// hideAfter moves away the files of a log whose names start with a later number, and Delta's pointer to its checkpoint.
func (p publicTable) hideAfter(log, last string) (restore func()) {
	away, moved := p.t.TempDir(), []string{}
	p.Check(filepath.WalkDir(log, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || commitNumber.FindString(entry.Name()) <= last && entry.Name() != "_last_checkpoint" || entry.IsDir() {
			return err
		}
		moved = append(moved, path)
		return os.Rename(path, filepath.Join(away, strconv.Itoa(len(moved)-1)))
	}))
	return func() {
		for i, path := range moved {
			p.Check(os.Rename(filepath.Join(away, strconv.Itoa(i)), path))
		}
	}
}

// rewindMetadata makes a snapshot, and its schema, the current ones in an Iceberg metadata file.
func (p publicTable) rewindMetadata(path, id string) (restore func()) {
	original, err := os.ReadFile(path)
	p.Check(err)
	var metadata map[string]json.RawMessage
	var snapshots []map[string]json.RawMessage
	p.Check(json.Unmarshal(original, &metadata))
	p.Check(json.Unmarshal(metadata["snapshots"], &snapshots))
	metadata["current-snapshot-id"] = json.RawMessage(id)
	metadata["refs"] = json.RawMessage(`{"main":{"type":"branch","snapshot-id":` + id + `}}`)
	for _, snapshot := range snapshots {
		if string(snapshot["snapshot-id"]) == id && snapshot["schema-id"] != nil && metadata["schemas"] != nil {
			metadata["current-schema-id"] = snapshot["schema-id"]
		}
	}
	rewound, err := json.Marshal(metadata)
	p.Check(err)
	replace := func(data []byte) {
		p.Check(os.Remove(path))
		p.Check(os.WriteFile(path, data, 0o644))
	}
	replace(rewound)
	return func() { replace(original) }
}
