package compact

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

const (
	day           = 24 * time.Hour
	plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
)

// deltaTable is the table t, with a column id and a partition column p, whose log a test writes by hand.
type deltaTable struct {
	t    *testing.T
	root string
	lake *lake.Lake
	// held, if set, runs whenever an action asks whether it still has the table's turn.
	held func() error
}

type idRow struct {
	ID int64 `parquet:"id"`
}

func featureProtocol(features ...string) string {
	return `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],"writerFeatures":["` + strings.Join(features, `","`) + `"]}}`
}

// metadataWith takes the entries of a JSON object.
func metadataWith(settings string) string {
	schema := `{"type":"struct","fields":[{"name":"id","type":"long","nullable":true,"metadata":{}},{"name":"p","type":"string","nullable":true,"metadata":{}}]}`
	return fmt.Sprintf(`{"metaData":{"id":"one","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":["p"],"configuration":{%s}}}`, schema, settings)
}

func newDeltaTable(t *testing.T, protocol, settings string) *deltaTable {
	d := &deltaTable{t: t, root: filepath.Join(t.TempDir(), "t")}
	d.commit(protocol, metadataWith(settings))
	var err error
	d.lake, err = lake.Open(filepath.Dir(d.root), lake.Options{})
	d.check(err)
	t.Cleanup(func() { d.check(d.lake.Close()) })
	return d
}

func (d *deltaTable) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *deltaTable) path(name string) string { return filepath.Join(d.root, name) }

func (d *deltaTable) put(name string, data []byte) {
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	d.check(os.WriteFile(d.path(name), data, 0o644))
}

func commitName(version int) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

// version returns the latest, or -1.
func (d *deltaTable) version() int {
	commits, _ := filepath.Glob(d.path("_delta_log/" + strings.Repeat("[0-9]", 20) + ".json"))
	if len(commits) == 0 {
		return -1
	}
	version, _ := strconv.Atoi(filepath.Base(slices.Max(commits))[:20])
	return version
}

func (d *deltaTable) commit(actions ...string) {
	d.put(commitName(d.version()+1), []byte(strings.Join(actions, "\n")))
}

// write makes a file in a folder named p=…, and returns its add action.
func (d *deltaTable) write(name string, ids []int64, options ...parquet.WriterOption) string {
	var rows []idRow
	for _, id := range ids {
		rows = append(rows, idRow{id})
	}
	var file bytes.Buffer
	d.check(parquet.Write(&file, rows, options...))
	d.put(name, file.Bytes())
	partition := map[string]string{"p=null": "null", "p=empty": `""`}[filepath.Dir(name)]
	if partition == "" {
		partition = strconv.Quote(strings.TrimPrefix(filepath.Dir(name), "p="))
	}
	return fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{"p":%s},"size":%d,"modificationTime":%d,"dataChange":true,"stats":%q}}`,
		name, partition, file.Len(), ids[0], fmt.Sprintf(`{"numRecords":%d,"nullCount":{"id":0}}`, len(ids)))
}

// appendFiles commits one file for each ID, in a partition.
func (d *deltaTable) appendFiles(partition string, ids ...int64) {
	for _, id := range ids {
		d.commit(d.write(fmt.Sprintf("p=%s/%d.parquet", partition, id), []int64{id}))
	}
}

func remove(name string) string { return fmt.Sprintf(`{"remove":{"path":%q,"dataChange":true}}`, name) }

// hiding gives an add action an inline deletion vector.
func (d *deltaTable) hiding(add string, rows ...uint64) string {
	bitmap, err := roaring64.BitmapOf(rows...).ToBytes()
	d.check(err)
	data := append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
	var text []byte
	for word := range slices.Chunk(append(data, make([]byte, -len(data)&3)...), 4) {
		for power := uint32(85 * 85 * 85 * 85); power > 0; power /= 85 {
			text = append(text, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"[binary.BigEndian.Uint32(word)/power%85])
		}
	}
	return fmt.Sprintf(`%s,"deletionVector":{"storageType":"i","pathOrInlineDv":%q,"sizeInBytes":%d,"cardinality":%d}}}`, add[:len(add)-2], text, len(data), len(rows))
}

func (d *deltaTable) snapshot(version string) (*lake.Snapshot, error) {
	return d.lake.Now().SnapshotAt(d.t.Context(), lake.TableName{Schema: lake.DefaultSchema, Name: "t"}, format.At{Version: version})
}

func (d *deltaTable) target(options action.Options) action.Target {
	d.t.Helper()
	table, err := d.snapshot("")
	d.check(err)
	return action.Target{Table: table, Options: options, Notice: func(string) {}}
}

func (d *deltaTable) request(options action.Options) action.Request {
	d.t.Helper()
	return action.Request{
		Target: d.target(options), Progress: func(string) {}, Pause: func(context.Context) error { return nil },
		Held: func(context.Context) error {
			if d.held == nil {
				return nil
			}
			return d.held()
		},
	}
}

// run returns an action's steps, each as its partition, verb and count of files.
func (d *deltaTable) run(a action.Action, req action.Request) (told []string) {
	d.t.Helper()
	steps, err := a.Run(d.t.Context(), req)
	if slices.ContainsFunc(steps, func(s action.Step) bool { return s.What == "yield" }) != (types.CodeOf(err) == types.SerializationFailure) {
		d.t.Errorf("steps %v end with %v", steps, err)
	} else if !errors.Is(err, format.ErrYielded) {
		d.check(err)
	}
	for _, s := range steps {
		told = append(told, strings.TrimSpace(fmt.Sprint(s.Partition, " ", s.What, " ", s.Files)))
	}
	return told
}

// ids returns those of a version, sorted.
func (d *deltaTable) ids(version string) (ids []int64) {
	d.t.Helper()
	table, err := d.snapshot(version)
	d.check(err)
	for _, f := range table.Files {
		rows, err := parquet.ReadFile[idRow](table.Path(f))
		d.check(err)
		for i, row := range rows {
			if f.Deleted == nil || !f.Deleted.Contains(uint64(i)) {
				ids = append(ids, row.ID)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// files returns all in the table's folder.
func (d *deltaTable) files() (names []string) {
	d.check(fs.WalkDir(os.DirFS(d.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// age makes every file so much older.
func (d *deltaTable) age(by time.Duration) {
	for _, name := range d.files() {
		info, err := os.Stat(d.path(name))
		d.check(err)
		d.check(os.Chtimes(d.path(name), time.Time{}, info.ModTime().Add(-by)))
	}
}

func expect[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (d *deltaTable) door() *lake.Door {
	door, err := d.target(nil).Table.Door()
	d.check(err)
	return door
}
