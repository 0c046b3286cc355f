package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

// recordedAt is where a fixture's metadata says that it lies. It has been copied from there.
const recordedAt = "s3://bucket/t"

// object is a JSON object.
type object = map[string]any

// fixture writes a table by hand, so that a test can choose sequence numbers and break rules.
type fixture struct {
	t   *testing.T
	dir string
	// meta is the metadata file, apart from the lists that follow it.
	meta               object
	schemas, specs     []json.RawMessage
	snapshots, history []object
	// saves counts the metadata files, and names the other files.
	saves, names int
	// version is that of the manifests, and origin starts the paths in them.
	version int
	origin  string
	reader  format.Reader
	folder  *watchedFolder
}

// watchedFolder notes the files that are read.
type watchedFolder struct {
	format.Folder
	mu   sync.Mutex
	read []string
}

func (w *watchedFolder) note(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read = append(w.read, path)
}

func (w *watchedFolder) ReadFile(ctx context.Context, path string) ([]byte, error) {
	w.note(path)
	return w.Folder.ReadFile(ctx, path)
}

func (w *watchedFolder) Open(ctx context.Context, path string) (format.Object, error) {
	w.note(path)
	return w.Folder.Open(ctx, path)
}

// newFixture starts an unpartitioned table with columns as evolve takes them.
func newFixture(t *testing.T, columns ...string) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), version: 3, origin: recordedAt}
	f.meta = object{"format-version": 3, "table-uuid": "one", "location": recordedAt, "current-snapshot-id": -1}
	f.folder = &watchedFolder{Folder: formattest.Folder(f.dir)}
	f.reader = New(f.folder, Options{})
	f.evolve(columns...)
	f.partition()
	return f
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code types.Code, phrase string) {
	t.Helper()
	if types.CodeOf(err) != code || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v (%s), want %q (%s)", err, types.CodeOf(err), phrase, code)
	}
}

// evolve adds a schema. A column is "ID NAME TYPE", and may end in "= DEFAULT". A nested type is JSON.
func (f *fixture) evolve(columns ...string) {
	var fields []string
	for _, column := range columns {
		column, initial, hasDefault := strings.Cut(column, " = ")
		words := strings.SplitN(column, " ", 3)
		if words[2][0] != '{' {
			words[2] = `"` + words[2] + `"`
		}
		if hasDefault {
			words[2] += `, "initial-default": ` + initial
		}
		fields = append(fields, fmt.Sprintf(`{"id": %s, "name": %q, "required": false, "type": %s}`, words[0], words[1], words[2]))
	}
	f.meta["current-schema-id"] = len(f.schemas)
	f.schemas = append(f.schemas, fmt.Appendf(nil, `{"type": "struct", "schema-id": %d, "fields": [%s]}`, len(f.schemas), strings.Join(fields, ",")))
}

// partition adds a spec, and returns its ID. A field is "COLUMN-ID TRANSFORM".
func (f *fixture) partition(parts ...string) int {
	var fields []string
	for i, part := range parts {
		source, transform, _ := strings.Cut(part, " ")
		fields = append(fields, fmt.Sprintf(`{"source-id": %s, "field-id": %d, "name": "p%d", "transform": %q}`, source, 1000+i, i, transform))
	}
	f.specs = append(f.specs, fmt.Appendf(nil, `{"spec-id": %d, "fields": [%s]}`, len(f.specs), strings.Join(fields, ",")))
	return len(f.specs) - 1
}

func (f *fixture) write(path string, content []byte) {
	f.t.Helper()
	path = filepath.Join(f.dir, path)
	check(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(f.t, os.WriteFile(path, content, 0o644))
}

func (f *fixture) newFile(pattern string, content []byte) string {
	f.names++
	path := fmt.Sprintf(pattern, f.names)
	f.write(path, content)
	return path
}

// listed is a file as its manifest will describe it.
type listed struct {
	path       string
	size, rows int64
	content    ice.ManifestEntryContent
	format     ice.FileFormat
	sequence   int64
	spec       int
	partition  []any
	// describe may add to the description.
	describe []func(*ice.DataFileBuilder)
	manifest ice.ManifestFile
}

func (l *listed) in(spec int, partition ...any) *listed {
	l.spec, l.partition = spec, partition
	return l
}

func (l *listed) with(describe func(*ice.DataFileBuilder)) *listed {
	l.describe = append(l.describe, describe)
	return l
}

// data writes a data file, in small row groups.
func data[T any](f *fixture, sequence int64, rows ...T) *listed {
	f.t.Helper()
	var out bytes.Buffer
	check(f.t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(3)))
	path := f.newFile("data/%d.parquet", out.Bytes())
	return &listed{path: path, size: int64(out.Len()), rows: int64(len(rows)), format: ice.ParquetFile, sequence: sequence}
}

func equalityDeletes[T any](f *fixture, sequence int64, keys []int, rows ...T) *listed {
	l := data(f, sequence, rows...)
	l.content = ice.EntryContentEqDeletes
	return l.with(func(b *ice.DataFileBuilder) { b.EqualityFieldIDs(keys) })
}

type position struct {
	Path string `parquet:"file_path,id(2147483546)"`
	Row  int64  `parquet:"pos,id(2147483545)"`
}

func (l *listed) row(n int64) position { return position{recordedAt + "/" + l.path, n} }

func (f *fixture) positionDeletes(sequence int64, rows ...position) *listed {
	l := data(f, sequence, rows...)
	l.content = ice.EntryContentPosDeletes
	return l
}

func (f *fixture) vector(sequence int64, target *listed, rows ...uint64) *listed {
	bitmap := dv.NewRoaringPositionBitmap()
	for _, row := range rows {
		bitmap.Set(row)
	}
	blob, err := dv.SerializeDV(bitmap)
	check(f.t, err)
	const magic = "PFA1"
	l := &listed{
		path: f.newFile("data/%d.puffin", append([]byte(magic), blob...)), size: int64(len(magic) + len(blob)), rows: bitmap.Cardinality(),
		content: ice.EntryContentPosDeletes, format: ice.PuffinFile, sequence: sequence,
	}
	return l.in(target.spec, target.partition...).with(func(b *ice.DataFileBuilder) {
		b.ReferencedDataFile(target.row(0).Path).ContentOffset(int64(len(magic))).ContentSizeInBytes(int64(len(blob)))
	})
}

// manifest writes a manifest of one file, unless it has one.
func (f *fixture) manifest(l *listed, version int) ice.ManifestFile {
	f.t.Helper()
	if l.manifest != nil {
		return l.manifest
	}
	var schema ice.Schema
	var spec ice.PartitionSpec
	check(f.t, json.Unmarshal(f.schemas[len(f.schemas)-1], &schema))
	check(f.t, json.Unmarshal(f.specs[l.spec], &spec))
	partition := map[int]any{}
	for i, v := range l.partition {
		partition[1000+i] = v
	}
	file, err := ice.NewDataFileBuilder(spec, l.content, f.origin+"/"+l.path, l.format, partition, nil, nil, l.rows, l.size)
	check(f.t, err)
	for _, describe := range l.describe {
		describe(file)
	}
	content := ice.ManifestContentData
	if l.content != ice.EntryContentData {
		content = ice.ManifestContentDeletes
	}
	var out bytes.Buffer
	w, err := ice.NewManifestWriter(version, &out, spec, &schema, l.sequence, ice.WithManifestWriterContent(content))
	check(f.t, err)
	check(f.t, w.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &l.sequence, nil, nil, file.Build())))
	check(f.t, w.Close())
	l.manifest = ice.NewManifestFile(version, f.origin+"/"+f.newFile("metadata/%d.avro", out.Bytes()), int64(out.Len()), int32(l.spec), l.sequence).
		SequenceNum(l.sequence, l.sequence).Content(content).AddedFiles(1).AddedRows(l.rows).Build()
	return l.manifest
}

// commit makes a snapshot of just these files the current one. Snapshot N is committed at N seconds past 1970.
func (f *fixture) commit(files ...*listed) object {
	f.t.Helper()
	var manifests []ice.ManifestFile
	for _, l := range files {
		manifests = append(manifests, f.manifest(l, f.version))
	}
	id := int64(len(f.snapshots) + 1)
	var out bytes.Buffer
	check(f.t, ice.WriteManifestList(f.version, &out, id, nil, &id, 0, manifests))
	snapshot := object{
		"snapshot-id": id, "sequence-number": id, "timestamp-ms": id * 1000, "schema-id": f.meta["current-schema-id"],
		"manifest-list": f.origin + "/" + f.newFile("metadata/snap-%d.avro", out.Bytes()),
	}
	if id > 1 {
		snapshot["parent-snapshot-id"] = f.meta["current-snapshot-id"]
	}
	f.snapshots, f.meta["last-sequence-number"] = append(f.snapshots, snapshot), id
	f.makeCurrent(id, id*1000)
	return snapshot
}

func (f *fixture) makeCurrent(id, millis int64) {
	f.meta["current-snapshot-id"] = id
	f.history = append(f.history, object{"snapshot-id": id, "timestamp-ms": millis})
	f.save()
}

func (f *fixture) encode() []byte {
	f.meta["schemas"], f.meta["partition-specs"] = f.schemas, f.specs
	f.meta["snapshots"], f.meta["snapshot-log"] = f.snapshots, f.history
	raw, err := json.Marshal(f.meta)
	check(f.t, err)
	return raw
}

// save writes the next metadata file.
func (f *fixture) save() {
	f.saves++
	f.meta["last-updated-ms"] = f.saves
	f.write(fmt.Sprintf("metadata/v%d.metadata.json", f.saves), f.encode())
}

func (f *fixture) read(at format.At) *format.Version {
	f.t.Helper()
	version, err := f.reader.Read(f.t.Context(), at)
	check(f.t, err)
	return version
}

func (f *fixture) present() *format.Version {
	f.t.Helper()
	return f.read(format.At{})
}

func (f *fixture) wantError(at format.At, code types.Code, phrase string) {
	f.t.Helper()
	_, err := f.reader.Read(f.t.Context(), at)
	wantError(f.t, err, code, phrase)
}

// wantDeleted checks the deleted rows of each of the present version's files.
func (f *fixture) wantDeleted(want ...[]uint64) {
	f.t.Helper()
	if got := deletedRows(f.present()); !slices.EqualFunc(got, want, slices.Equal) {
		f.t.Errorf("deleted rows are %v, want %v", got, want)
	}
}

func deletedRows(version *format.Version) [][]uint64 {
	rows := make([][]uint64, len(version.Files))
	for i, file := range version.Files {
		if file.Deleted != nil {
			rows[i] = file.Deleted.ToArray()
		}
	}
	return rows
}

// littleEndian encodes a bound.
func littleEndian[T int32 | int64 | float32 | float64](v T) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, v)
	return raw
}

// spell returns a value as JSON.
func spell(v types.Value, t types.Type) string {
	return string(types.AppendCompactJSON(nil, v, t, nil))
}
