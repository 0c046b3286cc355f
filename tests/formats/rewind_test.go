package formats

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// rewind makes a version the table's present one, until restore is called.
func (p publicTable) rewind(version string) (restore func()) {
	switch format, _, _ := strings.Cut(p.path, "/"); {
	case version == "":
		return func() {}
	case format == "iceberg":
		return p.editMetadata(func(m metadata) { p.makeCurrent(m, version) })
	case format == "hudi":
		return p.hideAfter(p.path+"/.hoodie", version)
	}
	return p.hideAfter(p.path+"/_delta_log", fmt.Sprintf("%020s", version))
}

var commitNumber = regexp.MustCompile(`^\d{17,20}`)

// hideAfter moves away the files of a log whose names start with a later number, and Delta's pointer to its checkpoint.
func (p publicTable) hideAfter(log, last string) (restore func()) {
	later := slices.DeleteFunc(p.Files(log), func(file string) bool {
		return commitNumber.FindString(path.Base(file)) <= last && path.Base(file) != "_last_checkpoint"
	})
	for _, file := range later {
		p.Move(file, "_away/"+file)
	}
	return func() {
		for _, file := range later {
			p.Move("_away/"+file, file)
		}
	}
}

// metadata is an object in an Iceberg metadata file.
type metadata map[string]json.RawMessage

// editMetadata changes an Iceberg table's newest metadata file.
func (p publicTable) editMetadata(edit func(metadata)) (restore func()) {
	original, err := os.ReadFile(filepath.Join(p.Local(p.path+"/metadata"), path.Base(p.Metadata)))
	p.Check(err)
	var m metadata
	p.Check(json.Unmarshal(original, &m))
	edit(m)
	edited, err := json.Marshal(m)
	p.Check(err)
	p.Put(p.path+"/"+p.Metadata, edited)
	return func() { p.Put(p.path+"/"+p.Metadata, original) }
}

// makeCurrent makes a snapshot, and its schema, the current ones.
func (p publicTable) makeCurrent(m metadata, id string) {
	var snapshots []metadata
	p.Check(json.Unmarshal(m["snapshots"], &snapshots))
	m["current-snapshot-id"] = json.RawMessage(id)
	m["refs"] = json.RawMessage(`{"main":{"type":"branch","snapshot-id":` + id + `}}`)
	for _, snapshot := range snapshots {
		if string(snapshot["snapshot-id"]) == id && snapshot["schema-id"] != nil && m["schemas"] != nil {
			m["current-schema-id"] = snapshot["schema-id"]
		}
	}
}
