package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	mainBranch       = "main"
	dataFolder       = "data"
	dataPathProperty = "write.data.path"
)

// editor changes a table.
//
//	Replace ─▶ manifests ─▶ read back ─┐                     ┌─ the next vN.metadata.json
//	                                   ├─▶ update ─▶ keeper ─┼─ the metastore's metadata_location
//	Expire ──▶ retention ──▶ note ─────┘                     └─ a REST catalog's commit
type editor struct {
	door      format.Door
	metastore Metastore
	keeper    keeper
	// first is the table as it was when the editor was made, and start its present version then, once it is read.
	first *base
	start *state
	// mark is in the name of each file that Dowser writes for this table, and in no other.
	mark string
}

// Edit returns the editor of the table in a folder. The options, or else the metastore, may say that a catalog keeps it.
func Edit(ctx context.Context, door format.Door, options Options, metastore Metastore) (format.Editor, error) {
	e := &editor{door: door, metastore: metastore}
	registered, err := metastore.MetadataFile(ctx)
	switch {
	case err != nil:
		return nil, err
	case options.Catalog != "":
		e.keeper = &catalogKeeper{door, &catalogSource{options: options, timeout: catalogTimeout}}
	case registered != "":
		e.keeper = &metastoreKeeper{e}
	case options.MetadataFile != "":
		return nil, unowned("it is declared at one fixed metadata file").WithHint("Declare it by its folder or its catalog.")
	default:
		e.keeper = &folderKeeper{e}
	}
	if e.first, err = e.load(ctx); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte("dowser " + cmp.Or(e.first.UUID, e.first.Location)))
	e.mark = fmt.Sprintf("%x-%x-", digest[:4], digest[4:6])
	return e, nil
}

// load returns the table as it is now, or refuses it.
func (e *editor) load(ctx context.Context) (*base, error) {
	b, err := e.keeper.load(ctx)
	switch {
	case err != nil:
		return nil, err
	case e.first != nil && (b.UUID != e.first.UUID || b.Location != e.first.Location):
		return nil, yielded("the table was replaced or moved")
	case len(b.EncryptionKeys) > 0 || b.Properties["encryption.key-id"] != "":
		return nil, unsupported("Iceberg encryption is not supported")
	}
	if elsewhere, set := b.Properties[metadataPathProperty]; set && canonicalFolder(elsewhere) != canonicalFolder(b.Location)+metadataFolder+"/" {
		return nil, unsupported("cannot change an Iceberg table whose %s is not its own metadata folder", metadataPathProperty)
	}
	return b, nil
}

// unowned refuses a table whose next version is not for Dowser to choose.
func unowned(why string, args ...any) *types.Error {
	return types.Errorf(types.ObjectNotInPrerequisiteState, "cannot commit to the Iceberg table: "+why, args...)
}

func yielded(why string, args ...any) error {
	return types.Errorf(types.SerializationFailure, "%w: %s", format.ErrYielded, fmt.Sprintf(why, args...))
}

// newID returns a UUID that starts with the mark.
func (e *editor) newID() string { return e.mark + uuid.NewString()[len(e.mark):] }

// recorded returns a path in the folder as the table's metadata has it.
func (e *editor) recorded(name string) string {
	return strings.TrimRight(e.first.Location, "/") + "/" + name
}

// checkRewritable refuses a table whose snapshots cannot be written exactly.
func checkRewritable(m *metadata) error {
	elsewhere, set := m.Properties[dataPathProperty]
	switch current := m.current(); {
	case m.FormatVersion > 2:
		return unsupported("cannot compact an Iceberg table of format version %d: row lineage is not supported", m.FormatVersion)
	case current != nil && current.ManifestList == "":
		return unsupported("cannot compact an Iceberg snapshot that has no manifest list")
	case set && !strings.HasPrefix(canonicalFolder(elsewhere), canonicalFolder(m.Location)):
		return unsupported("cannot compact an Iceberg table whose %s is outside its folder", dataPathProperty)
	}
	return nil
}

// present works out the files of a table's current snapshot, starting from some other versions.
func (e *editor) present(ctx context.Context, m *metadata, known ...*state) (*state, error) {
	chosen, err := m.choose(format.At{})
	if err != nil {
		return nil, err
	}
	return build(ctx, e.door, chosen, known)
}

// Candidates implements format.Editor.
func (e *editor) Candidates(ctx context.Context) (_ []format.Candidate, err error) {
	if err := checkRewritable(e.first.metadata); err != nil {
		return nil, err
	}
	if e.start, err = e.present(ctx, e.first.metadata); err != nil {
		return nil, err
	}
	var all []format.Candidate
	writable := map[int32]bool{}
	for _, file := range slices.Backward(e.start.version.Files) { // Writers list the newest first.
		d := e.start.files[file.Path]
		if !writable[d.spec] {
			if _, _, err := e.first.partitioning(d.spec); err != nil {
				return nil, err
			}
			writable[d.spec] = true
		}
		all = append(all, format.Candidate{File: file, Kin: d.partition(), Folder: e.folderFor(file.Path), Mark: e.mark})
	}
	slices.SortStableFunc(all, func(a, b format.Candidate) int {
		return cmp.Compare(e.start.files[a.Path].sequence, e.start.files[b.Path].sequence)
	})
	return all, nil
}

// folderFor returns where the file goes that replaces one. A file outside the data folder was taken over
// from a plain table, which may still be read, and would have its rows twice with the new one beside it.
func (e *editor) folderFor(name string) string {
	data := dataFolder + "/"
	if chosen, set := e.first.Properties[dataPathProperty]; set {
		data = strings.TrimPrefix(canonicalFolder(chosen), canonicalFolder(e.first.Location))
	}
	return path.Join(data, path.Dir(strings.TrimPrefix(name, data)))
}

// partition is equal for files of the same spec and values.
func (e *entry) partition() string { return fmt.Sprint(e.spec, " ", e.scope) }

// current returns nil before the first commit.
func (m *metadata) current() *snapshot {
	if m.CurrentSnapshot == nil {
		return nil
	}
	return m.snapshotsByID[*m.CurrentSnapshot]
}
