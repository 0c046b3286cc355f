package delta

import (
	"slices"
	"strings"
)

// writerFeaturesVersion is the writer version that lists features by name. All that the earlier ones bring are in writeFeatures.
const writerFeaturesVersion = 7

// writeFeatures are the writer features that a change which keeps every row, with its physical columns, satisfies.
var writeFeatures = []string{
	// These bind only those who change rows.
	"appendOnly", "invariants", "checkConstraints", "changeDataFeed", "generatedColumns", "identityColumns", "allowColumnDefaults",
	// A merged file has the schema of those that it replaces. The preview of type widening would take it for a widened one.
	"columnMapping", "timestampNtz", "typeWidening",
	"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
	// These bind those who write checkpoints.
	"v2Checkpoint", "domainMetadata",
	"deletionVectors", "inCommitTimestamp", "vacuumProtocolCheck",
}

// mirrorSettings turn on a second description of the table's files, which a writer must keep up.
var mirrorSettings = []string{"delta.universalFormat.enabledFormats", "delta.compatibility.symlinkFormatManifest.enabled"}

// writeGate refuses a version to which it is not known to be safe to commit, or from which to delete.
func (s *state) writeGate() error {
	if err := s.gate(); err != nil {
		return err
	}
	p := s.protocol
	switch {
	case p.WriterVersion < 1:
		return damaged("the Delta log's protocol action has no minWriterVersion")
	case p.WriterVersion > writerFeaturesVersion:
		return unsupported("Delta writer version %d is not supported", p.WriterVersion)
	}
	unknown := slices.DeleteFunc(slices.Clone(p.WriterFeatures), func(name string) bool { return slices.Contains(writeFeatures, name) })
	for _, name := range mirrorSettings {
		if value := s.metadata.Configuration[name]; value != "" && !strings.EqualFold(value, "false") {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		return unsupported("writing the Delta table needs features that are not supported: %s", strings.Join(unknown, ", ")).
			WithHint("Compact and vacuum it with the engine that writes it.")
	}
	return nil
}
