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
	Metadata   *metadata       `json:"metaData"`
	Protocol   *protocol       `json:"protocol"`
	Sidecar    *sidecar        `json:"sidecar"`
	Checkpoint *checkpointMark `json:"checkpointMetadata"`
}

// dataFile is an add action.
type dataFile struct {
	Path string `json:"path"`
	// PartitionValues has the empty string for NULL.
	PartitionValues  map[string]string `json:"partitionValues"`
	Size             int64             `json:"size"`
	ModificationTime int64             `json:"modificationTime"`
	Stats            string            `json:"stats"`
	Vector           *vector           `json:"deletionVector"`

	// described is the file as it is under describedBy. States share it.
	described   *format.File
	describedBy *schema
}

type removal struct {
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
