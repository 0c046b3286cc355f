package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dowser/dowser/lake/format"
)

// action is a line of a commit, or a row of a checkpoint. The protocol tells readers to ignore the kinds that they do not know.
type action struct {
	Add        *dataFile       `json:"add"`
	Remove     *removal        `json:"remove"`
	Change     *changeFile     `json:"cdc"`
	Metadata   *metadata       `json:"metaData"`
	Protocol   *protocol       `json:"protocol"`
	Sidecar    *sidecar        `json:"sidecar"`
	Checkpoint *checkpointMark `json:"checkpointMetadata"`
}

// dataFile is an add action.
type dataFile struct {
	Path             string              `json:"path"`
	PartitionValues  map[string]nullable `json:"partitionValues"`
	Size             int64               `json:"size"`
	ModificationTime int64               `json:"modificationTime"`
	Stats            string              `json:"stats"`
	Vector           *vector             `json:"deletionVector"`

	// described is the file as it is under describedBy. States share it.
	described   *format.File
	describedBy *schema
}

// nullable is a partition value. The protocol reads the empty string as NULL too, but some engines do not, so the two are kept apart.
type nullable struct {
	text  string
	valid bool
}

func (n nullable) String() string { return n.text }

// UnmarshalJSON implements json.Unmarshaler.
func (n *nullable) UnmarshalJSON(data []byte) error {
	n.valid = string(data) != "null"
	return json.Unmarshal(data, &n.text)
}

// MarshalJSON implements json.Marshaler.
func (n nullable) MarshalJSON() ([]byte, error) {
	if !n.valid {
		return []byte("null"), nil
	}
	return json.Marshal(n.text)
}

type changeFile struct {
	Path string `json:"path"`
}

type removal struct {
	Millis int64   `json:"deletionTimestamp"`
	Path   string  `json:"path"`
	Vector *vector `json:"deletionVector"`
}

type metadata struct {
	ID     string `json:"id"`
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

type sidecar struct {
	Path string `json:"path"`
	Size int64  `json:"sizeInBytes"`
}

type checkpointMark struct {
	Version int64 `json:"version"`
}

// parseActions reads a file that has an action on each line.
func parseActions(data []byte) ([]action, error) {
	var actions []action
	line := 0
	for text := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if line++; len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var a action
		if err := json.Unmarshal(text, &a); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		actions = append(actions, a)
	}
	if len(actions) == 0 {
		return nil, errors.New("it is empty")
	}
	return actions, nil
}
