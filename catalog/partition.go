package catalog

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// NullPartition is how a partition's value spells NULL.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// Partition is a folder of a table's files, in whose rows the columns of PartitionBy have the same values.
type Partition struct {
	// Values has one for each of PartitionBy. Their spelling identifies the partition: 01 and 1 are two, though both equal 1.
	Values     []string          `json:"values"`
	Location   string            `json:"location,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Created    time.Time         `json:"created,omitzero"`
	// Storage is nil if it is the table's.
	Storage *HiveStorage `json:"storage,omitempty"`
}

// partitionSummary is what a State knows of a table's partitions.
type partitionSummary struct{ revision, count int64 }

// PartitionsRevision returns a number that changes whenever a table's partitions do.
func (s *State) PartitionsRevision(t *Table) int64 { return s.partitions.get(t.ID).revision }

// PartitionCount returns how many partitions a table has.
func (s *State) PartitionCount(t *Table) int64 { return s.partitions.get(t.ID).count }

// pack returns the stored form: see docs/store.md. JSON would take most of a listing's time.
func (p *Partition) pack() []byte {
	text := func(buf []byte, s string) []byte { return append(append(buf, s...), 0) }
	buf := binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(p.Created.UnixMicro()))
	for _, value := range p.Values {
		buf = text(buf, value)
	}
	buf = text(buf, p.Location)
	var storage []byte
	if p.Storage != nil {
		storage, _ = json.Marshal(p.Storage) // It holds only text and numbers.
	}
	buf = text(buf, string(storage))
	for _, name := range slices.Sorted(maps.Keys(p.Properties)) {
		buf = text(text(buf, name), p.Properties[name])
	}
	return buf
}

// unpack reads the stored form of a partition with so many values.
func unpack(body []byte, values int) (Partition, error) {
	const timeSize = 8
	var texts []string
	if len(body) > timeSize && body[len(body)-1] == 0 {
		texts = strings.Split(string(body[timeSize:len(body)-1]), "\x00")
	}
	if len(texts) < values+2 || (len(texts)-values)%2 != 0 {
		return Partition{}, types.Errorf(types.DataCorrupted, "the catalog holds a damaged partition")
	}
	p := Partition{Values: texts[:values:values], Location: texts[values], Created: time.UnixMicro(int64(binary.BigEndian.Uint64(body))).UTC()}
	if pairs := texts[values+2:]; len(pairs) > 0 {
		p.Properties = make(map[string]string, len(pairs)/2)
		for pair := range slices.Chunk(pairs, 2) {
			p.Properties[pair[0]] = pair[1]
		}
	}
	if storage := texts[values+1]; storage != "" {
		p.Storage = new(HiveStorage)
		return p, json.Unmarshal([]byte(storage), p.Storage)
	}
	return p, nil
}
